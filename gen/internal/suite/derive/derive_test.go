package derive

import (
	"go/token"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/authored"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutation"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func derived(t *testing.T, kind *model.Kind, withExamples bool) (*casebook.Book, report.List) {
	t.Helper()
	book, err := casebook.New(kind)
	if err != nil {
		t.Fatal(err)
	}
	if withExamples {
		if problems := authored.Collect(book); len(problems) > 0 {
			t.Fatal(problems)
		}
	}
	return book, Cases(book)
}

func widget(t *testing.T, fields string) *model.Kind {
	t.Helper()
	_, _, api := fixture.API(t, fixture.Module(t, fixture.Widget(fields, "")))
	return api.Kinds[0]
}

func TestEveryConstraintOfOurKindsIsCoveredWithoutExamples(t *testing.T) {
	_, _, api := fixture.API(t, fixture.Root())
	for _, kind := range api.Kinds {
		book, warnings := derived(t, kind, false)
		if len(warnings) > 0 {
			t.Error(warnings)
		}
		for n := range kind.Root.All() {
			entries, gaps := book.Entries(n), strings.Join(book.Gaps(n), "\n")
			// That nothing was found is no reason why nothing exists.
			if strings.Contains(gaps, "search") || strings.Contains(gaps, "tried") || strings.Contains(gaps, shadowed) {
				t.Errorf("%s: %s", book.Where(n), gaps)
			}
			for _, c := range mutation.Constraints(n) {
				covered := slices.ContainsFunc(entries, func(e *entry) bool {
					if c.Keyword == mutation.Default {
						return e.Missing && e.Stored != ""
					}
					blamed := *e
					return refused(e) && blame(c, &blamed) && blamed.Refusal == e.Refusal
				})
				if !slices.ContainsFunc(entries, admitted) || !covered && !strings.Contains(gaps, c.String()+" has no refused case: ") {
					t.Errorf("%s: %s lacks a case, and no reason is given", book.Where(n), c)
				}
			}
		}
	}
}

func TestWhatEachConstraintGets(t *testing.T) {
	book, warnings := derived(t, widget(t, `
	// +kubebuilder:validation:Minimum=2
	// +kubebuilder:validation:Maximum=5
	// +kubebuilder:validation:ExclusiveMaximum=true
	// +kubebuilder:validation:XValidation:rule="self >= oldSelf",message="cannot shrink"
	Size int ´json:"size"´
	// +kubebuilder:validation:Enum=Fast;Safe
	// +kubebuilder:default=Safe
	Mode string ´json:"mode,omitempty"´
	// +listType=set
	// +kubebuilder:validation:MaxItems=1000
	Zones []string ´json:"zones,omitempty"´
	// +kubebuilder:validation:Pattern=´^([0-9]+(h|m)|Never)$´
	After string ´json:"after,omitempty"´
	Memory *resource.Quantity ´json:"memory,omitempty"´
	// +nullable
	Note *string ´json:"note,omitempty"´`), false)
	if len(warnings) > 0 {
		t.Error(warnings)
	}
	for field, want := range map[string][]string{
		"size": {
			"minimum admits 2", "minimum refuses 1", "maximum admits 4", "maximum refuses 5", "required refuses missing",
			"type refuses a string", "rule cannot shrink: admits keeping 2", "rule cannot shrink: refuses a change from 3 to 2",
		},
		"mode":   {"enum admits Fast", "enum admits Safe", "enum refuses Stranger", "default is applied"},
		"zones":  {"maxItems admits 1000 items", "maxItems refuses 1001 items", "listType refuses a duplicate"},
		"after":  {"admits 1h", "pattern admits 1m", "pattern admits Never", "pattern refuses 1hr", "pattern refuses x1h"},
		"memory": {"unsafe for Quantity: refuses 1e1.5", "unsafe for Quantity: refuses 2E6024865272343"},
		"note":   {"nullable admits null"},
	} {
		var names []string
		for _, e := range book.Entries(book.Kind().Root.Find(model.Path{"spec", field})) {
			names = append(names, e.Name)
		}
		for _, name := range want {
			if !slices.Contains(names, name) {
				t.Errorf("%s has no case %q among %q", field, name, names)
			}
		}
	}
}

func TestAKeyedListWithAnotherUniqueFieldReachesItsBounds(t *testing.T) {
	_, _, api := fixture.API(t, fixture.Module(t, fixture.Widget(`
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=2
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.port == b.port))"
	Ports []Port ´json:"ports"´`, `type Port struct {
	Name string ´json:"name"´
	Port int64 ´json:"port"´
}`)))
	book, _ := derived(t, api.Kinds[0], false)
	if gaps := book.Gaps(book.Kind().Root.Find(model.Path{"spec", "ports"})); len(gaps) > 0 {
		t.Error(gaps)
	}
}

func TestAFailedSearchAsksForAnExample(t *testing.T) {
	const hard = `
	// +kubebuilder:validation:XValidation:rule="self * self != 1369",message="is taken"
	// TICKET
	Ticket int ´json:"ticket,omitempty"´
	// +kubebuilder:validation:XValidation:rule="self * self == 1369",message="must be the root"
	// ROOT
	Root int ´json:"root,omitempty"´`
	_, warnings := derived(t, widget(t, hard), true)
	warnings = warnings.Sorted()
	if len(warnings) != 2 || warnings.HasErrors() ||
		warnings[0].Pos.Line != fixture.SpecLine || !strings.Contains(warnings[0].Message, "breaks the rule `self * self != 1369`; add an example") ||
		!strings.Contains(warnings[1].Message, "no valid value for Widget.spec.root") {
		t.Errorf("got:\n%s", warnings)
	}

	helped := strings.NewReplacer("TICKET", `+crdsmith:refuse:value="37",message="taken"`, "ROOT", `+crdsmith:admit:value="37"`).Replace(hard)
	book, warnings := derived(t, widget(t, helped), true)
	root := book.Entries(book.Kind().Root.Find(model.Path{"spec", "root"}))
	if len(warnings) > 0 || !slices.ContainsFunc(root, func(e *entry) bool { return e.Refusal == "must be the root" }) {
		t.Errorf("the examples did not help the search: %s", warnings)
	}
}

func TestChangingAFieldChangesOnlyItsCases(t *testing.T) {
	fields := func(edit func(*mutation.Schema)) []table.Field {
		_, _, api := fixture.API(t, fixture.Root())
		kind := api.Kinds[slices.IndexFunc(api.Kinds, func(k *model.Kind) bool { return k.Name == "NodeOverlay" })]
		spec := kind.CRD.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
		weight := spec.Properties["weight"]
		edit(&weight)
		spec.Properties["weight"] = weight
		book, _ := derived(t, model.FromCRDs(kind.CRD).Kinds[0], false)
		suite, _ := book.Suite(func(*model.Node, token.Position) (_, _ string) { return "", "" })
		return suite.Fields
	}
	before := fields(func(*mutation.Schema) {})
	after := fields(func(s *mutation.Schema) { s.Minimum, s.MultipleOf = new(10.0), new(5.0) })
	if len(before) != len(after) {
		t.Fatalf("%d fields became %d", len(before), len(after))
	}
	for i, field := range before {
		if reflect.DeepEqual(field, after[i]) == (field.Path == "spec.weight") {
			t.Errorf("%s: want a change to spec.weight alone, got:\n%s", field.Path, cmp.Diff(field, after[i]))
		}
	}
}
