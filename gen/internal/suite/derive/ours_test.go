package derive

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutant"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func TestOurKinds(t *testing.T) {
	_, _, api := fixture.API(t, fixture.Root())

	t.Run("every constraint is covered without examples", func(t *testing.T) {
		g := gomega.NewWithT(t)
		for _, kind := range api.Kinds {
			book := newBook(t, kind)
			g.Expect(Cases(book)).To(gomega.BeEmpty())
			for n := range kind.Root.All() {
				expectCovered(g, &deriver{book: book, node: n})
			}
		}
	})

	t.Run("changing a field changes only its cases", func(t *testing.T) {
		g := gomega.NewWithT(t)
		i := slices.IndexFunc(api.Kinds, func(k *model.Kind) bool { return k.Name == "NodeOverlay" })
		crd := api.Kinds[i].CRD.DeepCopy()
		before := fieldsOf(t, crd)

		properties := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties
		weight := properties["weight"]
		weight.Minimum = new(10.0)
		weight.MultipleOf = new(5.0)
		properties["weight"] = weight
		after := fieldsOf(t, crd)

		g.Expect(after).To(gomega.HaveLen(len(before)))
		var changed []string
		for i, field := range before {
			if !reflect.DeepEqual(field, after[i]) {
				changed = append(changed, field.Path)
			}
		}
		g.Expect(changed).To(gomega.HaveExactElements("spec.weight"))
	})
}

// expectCovered wants, for each constraint of a node, cases on both sides or a reason why there can be none.
func expectCovered(g gomega.Gomega, d *deriver) {
	where := d.book.Where(d.node)
	all, gaps := d.book.Cases[d.node], strings.Join(d.book.Gaps[d.node], "\n")
	// That nothing was found is no reason why nothing exists.
	g.Expect(gaps).NotTo(gomega.MatchRegexp("search|tried|"+shadowed), where)
	for _, c := range mutant.Constraints(d.node) {
		covers := func(tc *casebook.Case) bool {
			if c.Keyword == constraint.Default {
				return tc.Missing && tc.Stored != ""
			}
			scratch := *tc
			return isRefused(tc) && d.expectRefusal(c, &scratch) && scratch.Refusal == tc.Refusal
		}
		g.Expect(slices.ContainsFunc(all, isAdmitted)).To(gomega.BeTrue(), "%s has no admitted case", where)
		if !slices.ContainsFunc(all, covers) {
			g.Expect(gaps).To(gomega.ContainSubstring(c.String()+" has no refused case: "), where)
		}
	}
}

func fieldsOf(t *testing.T, crd *apiextv1.CustomResourceDefinition) []table.Field {
	t.Helper()
	book := newBook(t, model.FromCRDs(crd).Kinds[0])
	_ = Cases(book) // Callers compare the cases alone.
	got, err := book.Table(casebook.NewSources(t.TempDir()))
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	return got.Fields
}
