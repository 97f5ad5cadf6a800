package check

import (
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/poison"
	"github.com/crdsmith/crdsmith/gen/internal/rules/unparsable"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// TestRules runs every rule on the fixtures of all rules. See the type fixtures for how to write one.
func TestRules(t *testing.T) {
	fx := newFixtures(t)
	before := fixture.Tree(t, fx.dir)
	p, r := loadAndCheck(t, project.Request{Dir: fx.dir})
	r = fx.judged(r)
	gomega.NewWithT(t).Expect(fixture.Tree(t, fx.dir)).To(gomega.Equal(before), "the check changed the module")

	t.Run("findings", func(t *testing.T) {
		g := gomega.NewWithT(t)
		got := entries(r, fx.line)
		for _, f := range r.Fields {
			if f.Verdict == report.Tested {
				n := kindOf(p, f.Place).Root.Find(model.ParsePath(f.Path))
				g.Expect(f.Tried > 0 || n.NotInlined != nil).To(gomega.BeTrue(), "no value was tried for %s", f.Label())
				got = append(got, fx.line(n.Pos)+"tested "+f.Path+" "+f.Reason)
			}
		}
		expectSame(g, got, fx.want)
		for _, f := range r.Findings {
			g.Expect(f.Fix).NotTo(gomega.BeEmpty(), f.String())
		}
	})
	t.Run("verdicts", func(t *testing.T) {
		var unsafe, witnessed []string
		for _, f := range r.Fields {
			if f.Verdict == report.Unsafe {
				unsafe = append(unsafe, f.Label())
			}
		}
		for _, f := range slices.Concat(r.Findings, r.Waived) {
			if f.Rule == poison.Rule.Name || f.Rule == unparsable.Rule.Name {
				witnessed = append(witnessed, f.Label())
			}
		}
		expectSame(gomega.NewWithT(t), unsafe, witnessed)
	})
	t.Run("text", func(t *testing.T) {
		g := gomega.NewWithT(t)
		var out strings.Builder
		g.Expect(r.WriteText(&out, false)).To(gomega.Succeed())
		for _, want := range []string{
			"| Amount *resource.Quantity", `amount: "1e1.5"`, "quantities must match the regular expression",
			"does not return within 1s", "panic: runtime error: index out of range",
			"is admitted before Kubernetes 1.36", "[] is admitted, from 1.35 on,",
			" proved, ", "first update:", "second update:",
		} {
			g.Expect(out.String()).To(gomega.ContainSubstring(want))
		}
		g.Expect(strings.Count(out.String(), `"1e1.5" is admitted`)).To(gomega.Equal(1), "one cause, described once")
	})
	t.Run("server", func(t *testing.T) { confirm(t, p, r) })
	t.Run("fixes", func(t *testing.T) { testFixes(t, fx, p, r) })
}

// expectSame is ConsistOf for long lists: a failure shows only the differences.
func expectSame(g gomega.Gomega, got, want []string) {
	var differences []string
	missing := slices.Clone(want)
	for _, entry := range got {
		if i := slices.Index(missing, entry); i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		} else {
			differences = append(differences, "surplus: "+entry)
		}
	}
	for _, entry := range missing {
		differences = append(differences, "missing: "+entry)
	}
	g.Expect(strings.Join(differences, "\n")).To(gomega.BeEmpty())
}

func kindOf(p *project.Project, place report.Place) *model.Kind {
	isNamed := func(k *model.Kind) bool { return k.Name == place.Kind && k.Version == place.Version }
	return p.Kinds[slices.IndexFunc(p.Kinds, isNamed)]
}
