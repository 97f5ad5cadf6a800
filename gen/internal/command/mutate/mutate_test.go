package mutate

import (
	"errors"
	"go/token"
	"slices"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/authored"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/derive"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutation"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
)

func widget(t *testing.T) Subject {
	t.Helper()
	return derived(t, fixture.Widget(`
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
// +kubebuilder:validation:XValidation:rule="!has(self.high) || has(self.low) && self.low < self.high",message="is out of order",fieldPath=".high"
// +kubebuilder:validation:XValidation:rule="has(self.low) == has(oldSelf.low)"
type Range struct {
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:XValidation:rule="!(self in ['all', 'none'])",messageExpression="self + ' is reserved'"
	Name string ´json:"name"´
	Low *int ´json:"low,omitempty"´
	// +kubebuilder:validation:XValidation:rule="self != 7",message="is out of luck"
	High *int ´json:"high,omitempty"´
}`))
}

// derived returns the first kind of an archive, with the suite that generate would write.
func derived(t *testing.T, archive string) Subject {
	t.Helper()
	_, _, api := fixture.API(t, fixture.Module(t, archive))
	book, err := casebook.New(api.Kinds[0])
	if err != nil {
		t.Fatal(err)
	}
	if problems := slices.Concat(authored.Collect(book), derive.Cases(book)); len(problems) > 0 {
		t.Fatal(problems)
	}
	suite, _ := book.Suite(func(*model.Node, token.Position) (_, _ string) { return "", "" })
	return Subject{Kind: api.Kinds[0], Suite: suite, File: "table_test.go"}
}

func run(t *testing.T, s Subject, options Options) *Report {
	t.Helper()
	result, err := Run(t.Context(), []Subject{s}, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func entryOf(entries []Entry, path, mutation string) (Entry, bool) {
	i := slices.IndexFunc(entries, func(e Entry) bool { return e.Path == path && strings.Contains(e.Mutation, mutation) })
	if i < 0 {
		return Entry{}, false
	}
	return entries[i], true
}

func TestHardeningLeavesNoSurvivor(t *testing.T) {
	archive := fixture.Widget(`
	// +kubebuilder:validation:XValidation:rule="duration(self) != duration('7m')"
	Interval *metav1.Duration ´json:"interval,omitempty"´
	Replicas *int32 ´json:"replicas,omitempty"´`, "")
	const root = "// +kubebuilder:object:root=true\n"
	archive = strings.Replace(archive, root, root+"// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas\n", 1)
	if result := run(t, derived(t, archive), Options{}); len(result.Survivors) > 0 || result.Killed < 20 {
		t.Errorf("%d killed, and these survive: %+v", result.Killed, result.Survivors)
	}
}

func TestMutate(t *testing.T) {
	subject := widget(t)

	t.Run("the derived cases leave no survivor", func(t *testing.T) {
		result := run(t, subject, Options{})
		if len(result.Survivors) > 0 || result.Killed < 40 || result.Killed+len(result.Equivalent) != result.Mutants {
			t.Errorf("got %+v", result)
		}
		for _, want := range []Entry{
			{Path: "spec.mode", Mutation: "drop required", Reason: "has a default"},
			{Path: "spec.after", Mutation: "drop the branch `h`", Reason: "equal automata"},
			{Path: "spec.after", Mutation: "move maxLength 8 to 7", Reason: "equal automata"},
			{Path: "spec.step", Mutation: "move minimum 12 to 13", Reason: "equal ranges"},
		} {
			if got, _ := entryOf(result.Equivalent, want.Path, want.Mutation); !strings.Contains(got.Reason, want.Reason) {
				t.Errorf("want %+v among the equivalent, got %+v", want, got)
			}
		}
	})

	t.Run("the examples alone leave survivors, at their markers", func(t *testing.T) {
		result := run(t, subject, Options{ExamplesOnly: true})
		if got, ok := entryOf(result.Survivors, "spec.size", "move maximum 9 to 8"); !ok || got.Pos.Line != fixture.SpecLine {
			t.Errorf("got %+v", got)
		}
		if got, ok := entryOf(result.Survivors, "spec.size", "move maximum 9 to 10"); ok {
			t.Errorf("the example did not kill %+v", got)
		}
		for _, operator := range []string{"drop default", "add \"Mutant\"", "drop the anchor", "negate", "`self.low <= self.high`", "drop `has(self.low)`"} {
			if !slices.ContainsFunc(result.Survivors, func(e Entry) bool { return strings.Contains(e.Mutation, operator) }) {
				t.Errorf("no survivor has %s", operator)
			}
		}
	})

	// Half of the cases leaves a mix of killed and surviving mutants.
	t.Run("the shortcuts agree with running every case on every whole mutant", func(t *testing.T) {
		half := *subject.Suite
		half.Fields = nil
		for i, field := range subject.Suite.Fields {
			var kept []table.Case
			for j := i % 2; j < len(field.Cases); j += 2 {
				kept = append(kept, field.Cases[j])
			}
			field.Cases = kept
			half.Fields = append(half.Fields, field)
		}
		for _, suite := range []*table.Suite{subject.Suite, &half} {
			agree(t, Subject{Kind: subject.Kind, Suite: suite})
		}
	})

	t.Run("a table that fails as it is gets no score", func(t *testing.T) {
		stale := *subject.Suite
		stale.Fields = []table.Field{{Path: "spec.size", Cases: []table.Case{{Name: "old bound", Value: "10"}}}}
		_, err := Run(t.Context(), []Subject{{Kind: subject.Kind, Suite: &stale, File: subject.File}}, Options{})
		if list, ok := errors.AsType[report.List](err); !ok || !strings.Contains(list.Error(), `"old bound" at spec.size`) {
			t.Errorf("got %v", err)
		}
	})
}

func agree(t *testing.T, s Subject) {
	t.Helper()
	b, _, err := newBench(s, false)
	if err != nil {
		t.Fatal(err)
	}
	for n := range s.Kind.Root.All() {
		for _, c := range mutation.Constraints(n) {
			for _, m := range c.Mutants() {
				whole, err := b.compile(m, m.Schema(), true)
				if err != nil {
					t.Fatal(err)
				}
				killed := false
				for _, field := range s.Suite.Fields {
					for _, c := range field.Cases {
						write, want, _ := cases.Build(s.Suite, &field, &c)
						killed = killed || (&row{write: write, want: want}).fails(whole)
					}
				}
				if got, err := b.try(m); err != nil || got.killed != killed {
					t.Errorf("%s: %s: got %+v, %v; want killed: %t", n.Path, m.Description, got, err, killed)
				}
			}
		}
	}
}
