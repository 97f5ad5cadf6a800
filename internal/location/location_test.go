package location_test

import (
	"testing"

	"github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/crdsmith/crdsmith/internal/location"
)

func parse(t *testing.T, text string) location.Location {
	t.Helper()
	l, err := location.Parse(text)
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	return l
}

func TestAnyNameSurvivesWritingAndParsing(t *testing.T) {
	names := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("a.[]\"\\/\né")), 0, 4, -1), 1, 4)
	for seed := range 500 {
		var l location.Location
		for i, name := range names.Example(seed) {
			l = append(l, location.Step{Name: name, Element: (seed+i)%2 == 0})
		}
		got, _ := parse(t, l.String()).Get(l.Set(nil, "found"))
		gomega.NewWithT(t).Expect(got).To(gomega.Equal("found"), "%#v is written %s", l, l)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "a.b[0].c", "a[b.c/d]", `a["]"]`, `["\x"]`, "a[", "a..b", `a[""]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if l, err := location.Parse(text); err == nil {
			gomega.NewWithT(t).Expect(parse(t, l.String())).To(gomega.Equal(l))
		}
	})
}

func TestHasPrefix(t *testing.T) {
	l := parse(t, "spec.limits[cpu]")
	for prefix, want := range map[string]bool{
		"": true, "spec": true, "spec.limits.cpu": true, "spec.limit": false, "spec.limits[cpu].x": false,
	} {
		gomega.NewWithT(t).Expect(l.HasPrefix(parse(t, prefix))).To(gomega.Equal(want), prefix)
	}
}

func TestSetAndDeleteLeaveTheOriginal(t *testing.T) {
	g := gomega.NewWithT(t)
	doc := func() any { return map[string]any{"list": []any{map[string]any{"a": "x"}}} }
	original := doc()
	for _, c := range []struct {
		at          string
		set, delete any
	}{
		{"list[0].a", []any{map[string]any{"a": "y"}}, []any{map[string]any{}}},
		{"list[0]", []any{"y"}, []any{}},
		{"list[1]", []any{map[string]any{"a": "x"}, "y"}, []any{map[string]any{"a": "x"}}},
	} {
		l := parse(t, c.at)
		g.Expect(l.Set(original, "y")).To(gomega.HaveKeyWithValue("list", c.set), c.at)
		g.Expect(l.Delete(original)).To(gomega.HaveKeyWithValue("list", c.delete), c.at)
		g.Expect(original).To(gomega.Equal(doc()), c.at)
	}
}
