package narrowing

import (
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

// judge returns the verdict on the last constraint of the new spec.
func judge(t *testing.T, old, next string, oldest release.Release) (Witness, Verdict) {
	side := func(spec string) *Side {
		s, err := NewSide(model.FromCRDs(widget.Spec(spec)).Kinds[0])
		gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
		return s
	}
	change := Change{Old: side(old), Next: side(next), Oldest: oldest}
	p := Pair{change.Old.Kind().Root.Child("spec"), change.Next.Kind().Root.Child("spec")}
	all := constraint.Of(p.Next)
	return change.Constraint(p, all[len(all)-1])
}

func TestAFormatIsNoBoundOnReleasesThatIgnoreIt(t *testing.T) {
	const int32s = "{type: integer, format: int32"
	since := release.NumberFormats.Since()
	for _, c := range []struct{ old, next, value string }{
		{int32s + "}", int32s + ", maximum: 2147483647}", "2147483648"},
		{int32s + "}", int32s + ", minimum: -2147483648}", "-2147483649"},
		{int32s + "}", "{type: integer, format: int64, maximum: 2147483647}", "2147483648"},
		{int32s + ", minimum: 2147483647}", "{type: integer, enum: [2147483647]}", "2147483648"},
		{
			int32s + ", minimum: 2147483647}", "{type: integer, x-kubernetes-validations: [{rule: self < 2147483648}]}",
			"2147483648",
		},
	} {
		g := gomega.NewWithT(t)
		w, verdict := judge(t, c.old, c.next, since-1)
		g.Expect(verdict).To(gomega.Equal(Breaks), c.next)
		g.Expect(w.Value).To(gomega.Equal(c.value), c.next)
		g.Expect(w.AdmittedBefore).To(gomega.Equal(since.String()), c.next)

		_, verdict = judge(t, c.old, c.next, since)
		g.Expect(verdict).To(gomega.Equal(Harmless), c.next)
	}
}

func TestVerdictsThatHoldOnEveryRelease(t *testing.T) {
	const positive = "{type: integer, x-kubernetes-validations: [{rule: self > 0}]}"
	for _, c := range []struct {
		old, next string
		want      Verdict
	}{
		{positive, "{type: integer, minimum: 1}", Harmless},
		{positive, "{type: integer, minimum: 2}", Breaks},
		{positive, "{type: integer, x-kubernetes-validations: [{rule: self + 1 > 1}]}", Undecided},
		{"{type: integer, minimum: 0, maximum: 5000}", "{type: integer, format: int32}", Harmless},
		{"{type: integer, minimum: 0}", "{type: integer, format: int32}", Breaks},
		{"{type: number, minimum: 0, maximum: 1}", "{type: number, format: float}", Harmless},
		{"{type: number}", "{type: number, format: float}", Breaks},
		{"{type: number, minimum: 0.5}", "{type: number, minimum: 0.1}", Harmless},
		// The server holds an integer against the bound without its fraction, and so refuses 0.
		{"{type: number, maximum: 0.5}", "{type: number, maximum: 0.9, exclusiveMaximum: true}", Breaks},
	} {
		g := gomega.NewWithT(t)
		w, verdict := judge(t, c.old, c.next, release.Oldest)
		g.Expect(verdict).To(gomega.Equal(c.want), "%s to %s", c.old, c.next)
		g.Expect(w.AdmittedBefore).To(gomega.BeEmpty())
	}
}
