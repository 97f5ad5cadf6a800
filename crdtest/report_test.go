package crdtest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
)

// sizeRow is a case for spec.size, whose Go source is on disk.
func sizeRow(t *testing.T, c table.Case) row {
	t.Helper()
	const source = "package v1\n\n// +onType\ntype Spec struct {\n\t// +onField\n\tSize int\n}\n"
	suite := &table.Suite{Kind: "Widget", Root: t.TempDir(), Minimal: `{"kind": "Widget", "spec": {"size": 1}}`}
	err := os.WriteFile(filepath.Join(suite.Root, "types.go"), []byte(source), 0o600)
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	return row{suite, &table.Field{Path: "spec.size", Source: "types.go#Spec.Size"}, &c}
}

func TestACasePointsAtItsMarker(t *testing.T) {
	for marker, want := range map[string]string{
		"":                "types.go:6:2",
		"-1":              "types.go:5:5",
		"#Spec-1":         "types.go:3:4",
		"types.go#Spec-1": "types.go:3:4",
		"#Renamed-1":      "types.go#Renamed-1",
		"moved.go#Spec-1": "moved.go#Spec-1",
	} {
		gomega.NewWithT(t).Expect(sizeRow(t, table.Case{Marker: marker}).position()).To(gomega.Equal(want))
	}
}

func TestAFailureShowsTheWriteAndTheReply(t *testing.T) {
	g := gomega.NewWithT(t)
	r := sizeRow(t, table.Case{Value: "3", Old: "2", Refusal: "is too large", Marker: "-1"})
	write, want, err := cases.Build(r.suite, r.field, r.Case)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	reply := request.Reply{Causes: []refusal.Cause{{Field: "spec.size", Message: "is \x1b[1modd"}}}
	matcher := &answered{row: r, test: "TestWidget/spec.size", want: want}

	g.Expect(matcher.Match(exchange{write, reply, nil})).To(gomega.BeFalse())
	g.Expect(matcher.FailureMessage(exchange{write, reply, nil})).To(gomega.Equal(
		`types.go:5:5: want spec.size refused with "is too large"
stored before:
  kind: Widget
  spec:
    size: 2
manifest:
  kind: Widget
  spec:
    size: 3
reply:
  spec.size: is \x1b[1modd
to run it alone:
  go test -run '^TestWidget$/^spec\.size$'`))
}

func TestNamesOfSubtests(t *testing.T) {
	for path, want := range map[string]string{
		"": "object", "spec.a[0].b": "spec.a.b", "spec.a[x.y]": "spec.a.element",
	} {
		gomega.NewWithT(t).Expect(testName(path)).To(gomega.Equal(want))
	}
}

func TestTheTripThroughGoIsStrict(t *testing.T) {
	type typed struct {
		Size int       `json:"size"`
		Seen time.Time `json:"seen,omitzero"`
	}
	g := gomega.NewWithT(t)
	g.Expect(through[typed](request.Object{})).To(gomega.Equal(request.Object{"size": int64(0)}))
	for field, want := range map[string]string{"Size": `unknown field "Size"`, "seen": "parsing time"} {
		_, err := through[typed](request.Object{field: "x"})
		g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring(want)))
	}
}
