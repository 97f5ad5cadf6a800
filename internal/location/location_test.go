package location_test

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/crdsmith/crdsmith/internal/location"
)

func TestAnyNameSurvivesWritingAndParsing(t *testing.T) {
	names := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("a.[]\"\\/\né")), 0, 4, -1), 1, 4)
	for seed := range 500 {
		var l location.Location
		for i, name := range names.Example(seed) {
			l = append(l, location.Step{Name: name, Element: (seed+i)%2 == 0})
		}
		parsed, err := location.Parse(l.String())
		if got, _ := parsed.Get(l.Set(nil, "found")); err != nil || got != "found" {
			t.Fatalf("%#v is written %s and read as %#v: %v", l, l, parsed, err)
		}
	}
}

func TestSetAndDeleteLeaveTheOriginal(t *testing.T) {
	doc := func() any { return map[string]any{"list": []any{map[string]any{"a": "x"}}} }
	original := doc()
	for _, c := range []struct {
		path        string
		set, delete any
	}{
		{"list[0].a", []any{map[string]any{"a": "y"}}, []any{map[string]any{}}},
		{"list[0]", []any{"y"}, []any{}},
		{"list[1]", []any{map[string]any{"a": "x"}, "y"}, []any{map[string]any{"a": "x"}}},
	} {
		l, err := location.Parse(c.path)
		if err != nil {
			t.Fatal(err)
		}
		set, deleted := l.Set(original, "y").(map[string]any), l.Delete(original).(map[string]any)
		if !reflect.DeepEqual(set["list"], c.set) || !reflect.DeepEqual(deleted["list"], c.delete) || !reflect.DeepEqual(original, doc()) {
			t.Errorf("%s: set gives %v, delete %v, and the original is now %v", c.path, set, deleted, original)
		}
	}
}
