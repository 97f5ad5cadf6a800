package rules

import (
	"cmp"
	"context"
	"errors"
	"go/token"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

var errNoProbe = errors.New("these tests compile nothing")

// input returns an API of two groups. Each kind has a served v1, and a v2 that is not served.
func input(t *testing.T) Input {
	t.Helper()
	var crds []*apiextv1.CustomResourceDefinition
	for _, name := range []string{"Gadget.a.io", "Widget.a.io", "Other.b.io"} {
		kind, group, _ := strings.Cut(name, ".")
		crd := &apiextv1.CustomResourceDefinition{}
		err := yaml.Unmarshal([]byte(`
spec:
  group: `+group+`
  names: {kind: `+kind+`}
  versions:
  - name: v1
    served: true
    schema: &schema
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties: {size: {type: integer}, tags: {type: array, items: {type: string}}}
  - {name: v2, schema: *schema}`), crd)
		if err != nil {
			t.Fatal(err)
		}
		crds = append(crds, crd)
	}
	api := model.FromCRDs(crds...)
	for _, kind := range api.Kinds {
		kind.Package = &model.Package{}
	}
	return Input{
		API: api, Kinds: api.Kinds, Release: release.Oldest, Progress: func(string) {},
		Owns:  func(token.Position) bool { return true },
		Probe: func(context.Context, ...probe.Symbol) (*probe.Probe, error) { return nil, errNoProbe },
	}
}

// leaves returns a rule that reports each leaf of Widget v1.
func leaves(name string) *Rule {
	return &Rule{Name: name, Run: func(pass *Pass) {
		for v, n := range pass.Nodes() {
			if v.Name == "Widget" && v.Version == "v1" && n.IsLeaf() {
				v.Report(n, report.Finding{Message: "a leaf"})
			}
		}
	}}
}

func brief(findings report.List) (lines []string) {
	for _, f := range findings {
		lines = append(lines, f.Rule+" "+f.Path)
	}
	return lines
}

func TestPassSeesAllVersionsAndTheGroup(t *testing.T) {
	for needs, wantVersions := range map[Needs]int{NeedsModel: 2, NeedsManifests: 1} {
		g := gomega.NewWithT(t)
		in := input(t)
		in.Kinds = in.API.Resources[1].Versions
		var passes []*Pass
		rule := &Rule{Needs: needs, Run: func(pass *Pass) { passes = append(passes, pass) }}
		r, err := NewChecker(in).Report(t.Context(), []*Rule{rule})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(r.Skipped).To(gomega.ConsistOf("Widget a.io/v2: it is not served"))

		g.Expect(passes).To(gomega.HaveLen(1))
		g.Expect(passes[0].Resource.Versions).To(gomega.HaveLen(2))
		g.Expect(passes[0].Group).To(gomega.HaveLen(2))
		g.Expect(passes[0].Versions).To(gomega.HaveLen(wantVersions))
		g.Expect(passes[0].Versions[0].Builder != nil).To(gomega.Equal(needs == NeedsManifests))
	}
}

func TestOnlyARuleThatNeedsDecodersCompilesThem(t *testing.T) {
	g := gomega.NewWithT(t)
	c, rule := NewChecker(input(t)), leaves("runs-go")
	rule.Needs = NeedsDecoders
	g.Expect(c.Find(t.Context(), leaves("lint"))).To(gomega.HaveLen(2))
	g.Expect(c.Find(t.Context(), rule)).Error().To(gomega.MatchError(errNoProbe))
}

func TestEachRuleRunsOnceAndSortsByItsPlaceInTheList(t *testing.T) {
	g := gomega.NewWithT(t)
	c, first, second := NewChecker(input(t)), leaves("z"), leaves("a")
	g.Expect(c.Find(t.Context(), second)).To(gomega.HaveLen(2))
	r, err := c.Report(t.Context(), []*Rule{first, second})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(brief(r.Findings)).To(gomega.HaveExactElements(
		"z spec.size", "z spec.tags[*]", "a spec.size", "a spec.tags[*]"))
}

func TestCancelledCheckGivesNoReport(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rule := &Rule{Run: func(*Pass) { cancel() }}
	_, err := NewChecker(input(t)).Report(ctx, []*Rule{rule})
	gomega.NewWithT(t).Expect(err).To(gomega.MatchError(context.Canceled))
}

func TestTheWorstVerdictStands(t *testing.T) {
	proved, unsafe := report.Field{Verdict: report.Proved}, report.Field{Verdict: report.Unsafe}
	tested := func(n int) report.Field { return report.Field{Verdict: report.Tested, Tried: n} }
	for _, test := range []struct{ first, second, want report.Field }{
		{proved, tested(2), tested(2)},
		{tested(2), proved, tested(2)},
		{tested(2), tested(3), tested(5)},
		{tested(2), unsafe, unsafe},
		{unsafe, tested(2), unsafe},
	} {
		v := NewChecker(input(t)).versions[0]
		v.Judge(v.Root.Fields[0].Fields[0], test.first)
		v.Judge(v.Root.Fields[0].Fields[0], test.second)
		test.want.Place = report.Place{Group: "a.io", Kind: "Gadget", Version: "v1", Path: "spec.size"}
		gomega.NewWithT(t).Expect(v.fields()).To(gomega.ConsistOf(test.want))
	}
}

func TestAWaiverNamesTheGroupOnlyOfKindsThatShareAName(t *testing.T) {
	g := gomega.NewWithT(t)
	ours := report.Finding{Rule: "leaf", Place: report.Place{Group: "a.io", Kind: "Widget", Version: "v1"}}
	theirs := ours
	theirs.Group = "b.io"

	ws := Waivers{Kinds: []*model.Kind{{Group: "a.io", Name: "Widget"}}}
	g.Expect(ws.For(ours, "known").Group).To(gomega.BeEmpty())

	ws.Kinds = append(ws.Kinds, &model.Kind{Group: "b.io", Name: "Widget"})
	ws.List = []config.Waiver{ws.For(ours, "known")}
	root := &model.Node{}
	g.Expect(ws.covering(finding{Finding: ours, node: root})).To(gomega.HaveLen(1))
	g.Expect(ws.covering(finding{Finding: theirs, node: root})).To(gomega.BeEmpty())
}

func TestWaivers(t *testing.T) {
	const size, tags = "leaf spec.size", "leaf spec.tags[*]"
	for name, test := range map[string]struct {
		waiver         config.Waiver
		partial, masks bool
		waived         []string
		unused         string
	}{
		"a path":             {waiver: config.Waiver{Path: "spec.size"}, waived: []string{size}},
		"a list":             {waiver: config.Waiver{Path: "spec.tags"}, waived: []string{tags}},
		"a subtree":          {waiver: config.Waiver{Path: "spec.**"}, waived: []string{size, tags}},
		"a cause":            {waiver: config.Waiver{Path: "spec.size", Cause: "a leaf"}, waived: []string{size}},
		"another cause":      {waiver: config.Waiver{Path: "spec.size", Cause: "a root"}, unused: "no longer"},
		"a list's cause":     {waiver: config.Waiver{Path: "spec.tags", Cause: "a leaf"}, unused: "no longer"},
		"a parent":           {waiver: config.Waiver{Path: "spec"}, unused: "no longer"},
		"another version":    {waiver: config.Waiver{Version: "v2", Path: "spec.size"}, unused: "no longer"},
		"a misspelt rule":    {waiver: config.Waiver{Rule: "leef"}, unused: `did you mean "leaf"?`},
		"the rule waiver":    {waiver: config.Waiver{Rule: "waiver"}, unused: "unknown rule"},
		"a kind not checked": {waiver: config.Waiver{Kind: "Elsewhere"}, partial: true},
		"a masked kind":      {waiver: config.Waiver{Path: "spec.gone"}, masks: true},
	} {
		t.Run(name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			in, rule, w := input(t), leaves("leaf"), test.waiver
			w.Rule, w.Kind, w.Reason = cmp.Or(w.Rule, rule.Name), cmp.Or(w.Kind, "Widget"), "on purpose"
			in.Waivers.List, in.Partial, rule.Masks = []config.Waiver{w}, test.partial, test.masks
			r, err := NewChecker(in).Report(t.Context(), []*Rule{rule, UnusedWaiver})
			g.Expect(err).NotTo(gomega.HaveOccurred())
			g.Expect(brief(r.Waived)).To(gomega.Equal(test.waived))
			warnings := r.Findings[r.Findings.Count(report.Error):]
			if test.unused == "" {
				g.Expect(warnings).To(gomega.BeEmpty())
			} else {
				g.Expect(warnings).To(gomega.HaveLen(1))
				g.Expect(warnings[0].Message).To(gomega.ContainSubstring(test.unused))
			}
		})
	}
}
