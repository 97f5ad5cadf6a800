package score

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/derive"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutant"
	"github.com/crdsmith/crdsmith/gen/internal/suite/tablefile"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

var mixed = fixture.Widget(`
	// +kubebuilder:validation:Maximum=9
	// +crdsmith:refuse:value="10",message="less than"
	Size int ´json:"size,omitempty"´
	// +kubebuilder:validation:Enum=Fast;Safe
	// +kubebuilder:default=Safe
	Mode string ´json:"mode"´
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:Pattern=´^([0-9]{1,3}(h|m|h)|Never)$´
	After string ´json:"after,omitempty"´
	// +kubebuilder:validation:MultipleOf=5
	// +kubebuilder:validation:Minimum=12
	Step int ´json:"step,omitempty"´
	// +kubebuilder:validation:MaxItems=3
	// +listType=map
	// +listMapKey=name
	Ranges []Range ´json:"ranges,omitempty"´`, `
// +kubebuilder:validation:XValidation:rule="!has(self.high) || has(self.low) && self.low < self.high",`+
	`message="is out of order",fieldPath=".high"
// +kubebuilder:validation:XValidation:rule="has(self.low) == has(oldSelf.low)"
type Range struct {
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:XValidation:rule="!(self in ['all', 'none'])",messageExpression="self + ' is reserved'"
	Name string ´json:"name"´
	Low *int ´json:"low,omitempty"´
	// +kubebuilder:validation:XValidation:rule="self != 7",message="is out of luck"
	High *int ´json:"high,omitempty"´
}`)

// derived returns the first kind of an archive, with the table that generate would write.
func derived(t *testing.T, archive string) Subject {
	t.Helper()
	cfg, _, api := fixture.API(t, fixture.Module(t, archive))
	book, err := casebook.New(api.Kinds[0])
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	gomega.NewWithT(t).Expect(slices.Concat(book.AddExamples(), derive.Cases(book))).To(gomega.BeEmpty())
	written, err := book.Table(casebook.NewSources(cfg.Dir))
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	return Subject{Kind: api.Kinds[0], Suite: &written.Suite, File: "table_test.go"}
}

// bare returns a Widget whose spec has this schema, with a table of these rows for the spec.
func bare(schema string, rows ...table.Case) Subject {
	fields := []table.Field{{Path: "spec", Cases: rows}}
	return Subject{
		Kind:  model.FromCRDs(widget.Spec(schema)).Kinds[0],
		Suite: &table.Suite{Minimal: tablefile.JSON(widget.Object("")), Fields: fields},
	}
}

// sorted has results by their path and description, as in "spec.size: drop maximum 9".
type sorted struct{ killed, equivalent, survivors map[string]Result }

func measure(t *testing.T, s Subject, options Options) sorted {
	t.Helper()
	results, err := Run(t.Context(), []Subject{s}, options)
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	got := sorted{map[string]Result{}, map[string]Result{}, map[string]Result{}}
	for _, r := range results {
		switch name := r.Node.Path.String() + ": " + r.Description; {
		case r.Killed:
			got.killed[name] = r
		case r.Equivalence != "":
			got.equivalent[name] = r
		default:
			got.survivors[name] = r
		}
	}
	return got
}

func names(results map[string]Result) []string { return slices.Sorted(maps.Keys(results)) }

func TestHardeningLeavesNoSurvivor(t *testing.T) {
	g := gomega.NewWithT(t)
	archive := fixture.Widget(`
	// +kubebuilder:validation:XValidation:rule="duration(self) != duration('7m')"
	Interval *metav1.Duration ´json:"interval,omitempty"´
	Replicas *int32 ´json:"replicas,omitempty"´`, "")
	const root = "// +kubebuilder:object:root=true\n"
	const scale = "// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas\n"
	got := measure(t, derived(t, strings.Replace(archive, root, root+scale, 1)), Options{})
	g.Expect(names(got.survivors)).To(gomega.BeEmpty())
	g.Expect(len(got.killed)).To(gomega.BeNumerically(">=", 20))
}

func TestAKindWithEachSortOfConstraint(t *testing.T) {
	subject := derived(t, mixed)

	t.Run("the derived cases leave no survivor", func(t *testing.T) {
		g := gomega.NewWithT(t)
		got := measure(t, subject, Options{})
		g.Expect(names(got.survivors)).To(gomega.BeEmpty())
		g.Expect(len(got.killed)).To(gomega.BeNumerically(">=", 40))
		for name, reason := range map[string]string{
			"spec.mode: drop required":                              "has a default",
			"spec.after: pattern: drop the branch `h` at offset 13": "equal automata",
			"spec.after: move maxLength 8 to 7":                     "equal automata",
			"spec.step: move minimum 12 to 13":                      "equal ranges",
		} {
			g.Expect(got.equivalent[name].Equivalence).To(gomega.ContainSubstring(reason), name)
		}
	})

	t.Run("the examples alone leave survivors, at their markers", func(t *testing.T) {
		g := gomega.NewWithT(t)
		got := measure(t, subject, Options{ExamplesOnly: true})
		g.Expect(names(got.killed)).To(gomega.ContainElement("spec.size: move maximum 9 to 10"))
		g.Expect(names(got.survivors)).To(gomega.ContainElement("spec.size: move maximum 9 to 8"))
		g.Expect(got.survivors["spec.size: move maximum 9 to 8"].Pos().Line).To(gomega.Equal(fixture.SpecLine))
		for _, change := range []string{
			"drop default", `add "Mutant"`, "drop the anchor", "negate", "`self.low <= self.high`",
			"drop `has(self.low)`",
		} {
			g.Expect(names(got.survivors)).To(gomega.ContainElement(gomega.ContainSubstring(change)))
		}
	})

	t.Run("the shortcuts agree with sending every row to every whole mutant", func(t *testing.T) {
		// Half of the rows leave a mix of killed and surviving mutants.
		half := subject
		half.Suite = everyOtherRow(subject.Suite)
		expectThePlainWay(t, subject, half)
	})
}

func everyOtherRow(suite *table.Suite) *table.Suite {
	half := *suite
	half.Fields = slices.Clone(suite.Fields)
	for i, field := range suite.Fields {
		half.Fields[i].Cases = nil
		for j := i % 2; j < len(field.Cases); j += 2 {
			half.Fields[i].Cases = append(half.Fields[i].Cases, field.Cases[j])
		}
	}
	return &half
}

// expectThePlainWay takes tables of one kind, and compiles each whole mutant once for all of them.
func expectThePlainWay(t *testing.T, subjects ...Subject) {
	g := gomega.NewWithT(t)
	var results [][]Result
	for _, s := range subjects {
		got, err := Run(t.Context(), []Subject{s}, Options{})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		results = append(results, got)
	}
	compiler := &runner{kind: subjects[0].Kind}
	for i, m := range mutantsOf(Subject{Kind: compiler.kind}) {
		whole, err := compiler.compile(change(m), noEdit)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		for j, s := range subjects {
			g.Expect(results[j][i].Killed).To(gomega.Equal(anyRowFails(s, whole)), "%s: %s", m.Node.Path, m.Description)
		}
	}
}

func anyRowFails(s Subject, v *admit.Validator) bool {
	for _, field := range s.Suite.Fields {
		for _, c := range field.Cases {
			if _, passes := newRow(s, &field, &c, v); !passes {
				return true
			}
		}
	}
	return false
}

// This is the example in the package comment.
func TestARuleWithTheSameWordsCanHideAMutant(t *testing.T) {
	for rule, wantKilled := range map[string]bool{"self != 7": true, "self != 10": false} {
		subject := bare(`{type: integer, maximum: 9,
			x-kubernetes-validations: [{rule: `+rule+`, message: should be less than lucky}]}`,
			table.Case{Value: "9"}, table.Case{Value: "10", Refusal: "should be less than"})
		got := measure(t, subject, Options{})
		_, killed := got.killed["spec: move maximum 9 to 10"]
		g := gomega.NewWithT(t)
		g.Expect(killed).To(gomega.Equal(wantKilled), rule)
		g.Expect(names(got.killed)).To(gomega.ContainElement("spec: move maximum 9 to 8"))
	}
}

func TestARowThatATypeGuardRefusesKillsNothing(t *testing.T) {
	subject := bare(`{type: string, format: date, maxLength: 10, minItems: 1, maxItems: 0}`,
		table.Case{Value: "[]", Refusal: "should have at least 1 items"})
	gomega.NewWithT(t).Expect(names(measure(t, subject, Options{}).survivors)).To(
		gomega.ContainElement("spec: move maxLength 10 to 9"))
}

func TestEqualRanges(t *testing.T) {
	for schema, want := range map[string]bool{
		`{type: integer, minimum: 2, allOf: [{minimum: 3}]}`: true,
		`{type: integer, minimum: 2, enum: [3, 4]}`:          true,
		`{type: integer, minimum: 2, enum: [2, 4]}`:          false,
		// These admit 2.5, which the mutant refuses.
		`{type: number, minimum: 2, allOf: [{minimum: 2, exclusiveMinimum: true}]}`: false,
		`{minimum: 2, allOf: [{minimum: 2, exclusiveMinimum: true}]}`:               false,
	} {
		n := bare(schema).Kind.Root.Child("spec")
		isMinimum := func(c constraint.Constraint) bool { return c.Keyword == constraint.Minimum }
		all := mutant.Constraints(n)
		movedTo3 := mutant.Of(all[slices.IndexFunc(all, isMinimum)])[2]
		gomega.NewWithT(t).Expect(equivalence(movedTo3) != "").To(gomega.Equal(want), schema)
	}
}

func TestATableThatFailsAsItIsGetsNoScore(t *testing.T) {
	g := gomega.NewWithT(t)
	stale := bare(`{type: integer, maximum: 9}`, table.Case{Name: "old bound", Value: "10"})
	_, err := Run(t.Context(), []Subject{stale}, Options{})
	g.Expect(err).To(gomega.BeAssignableToTypeOf(report.List{}))
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring(`"old bound" at spec`)))
}
