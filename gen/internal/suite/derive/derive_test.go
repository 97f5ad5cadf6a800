package derive

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

func newBook(t *testing.T, kind *model.Kind) *casebook.Book {
	t.Helper()
	book, err := casebook.New(kind)
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	return book
}

// fromGo returns the book of a Widget whose spec has these Go fields, with their examples.
func fromGo(t *testing.T, fields string) *casebook.Book {
	t.Helper()
	_, _, api := fixture.API(t, fixture.Module(t, fixture.Widget(fields, "")))
	book := newBook(t, api.Kinds[0])
	gomega.NewWithT(t).Expect(book.AddExamples()).To(gomega.BeEmpty())
	return book
}

// ofSpec derives the cases of a Widget whose spec has this schema, and returns those of the spec, and its gaps.
func ofSpec(t *testing.T, schema string) ([]*casebook.Case, []string) {
	t.Helper()
	book := newBook(t, model.FromCRDs(widget.Spec(schema)).Kinds[0])
	gomega.NewWithT(t).Expect(Cases(book)).To(gomega.BeEmpty())
	n := book.Kind().Root.Child("spec")
	return book.Cases[n], book.Gaps[n]
}

func casesOf(book *casebook.Book, field string) []*casebook.Case {
	return book.Cases[book.Kind().Root.Find(model.Path{"spec", field})]
}

func names(all []*casebook.Case) (names []string) {
	for _, tc := range all {
		names = append(names, tc.Name)
	}
	return names
}

func TestWhatEachConstraintGets(t *testing.T) {
	g := gomega.NewWithT(t)
	book := fromGo(t, `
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
	Note *string ´json:"note,omitempty"´`)
	g.Expect(Cases(book)).To(gomega.BeEmpty())
	for field, want := range map[string][]string{
		"size": {
			"minimum admits 2", "minimum refuses 1", "maximum admits 4", "maximum refuses 5",
			"required refuses missing", "type refuses a string",
			"rule cannot shrink: admits keeping 2", "rule cannot shrink: refuses a change from 3 to 2",
		},
		"mode":  {"enum admits Fast", "enum admits Safe", "enum refuses Stranger", "default is applied"},
		"zones": {"maxItems admits 1000 items", "maxItems refuses 1001 items", "listType refuses a duplicate"},
		"after": {
			"admits 1h", "pattern admits 1m", "pattern admits Never", "pattern refuses 1hr", "pattern refuses x1h",
		},
		"memory": {"unsafe for Quantity: refuses 1e1.5", "unsafe for Quantity: refuses 2E6024865272343"},
		"note":   {"nullable admits null"},
	} {
		g.Expect(names(casesOf(book, field))).To(gomega.ContainElements(want), field)
	}
}

func TestAKeyedListWithAnotherUniqueFieldReachesItsBounds(t *testing.T) {
	_, gaps := ofSpec(t, `{type: array, minItems: 2, maxItems: 16,
		x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
		x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a.port == b.port))"}],
		items: {type: object, required: [name, port], properties: {name: {type: string}, port: {type: integer}}}}`)
	gomega.NewWithT(t).Expect(gaps).To(gomega.BeEmpty())
}

func TestARefusalIsExpectedAtTheRulesFieldPath(t *testing.T) {
	got, _ := ofSpec(t, `{type: object,
		properties: {limits: {type: object, additionalProperties: {type: integer}}},
		x-kubernetes-validations: [{rule: "has(self.limits)", fieldPath: ".limits['example.com/gpu']"}]}`)
	gomega.NewWithT(t).Expect(got).To(gomega.ContainElement(gomega.HaveField("At", "limits[example.com/gpu]")))
}

// This is the example in docs/suite.md.
func TestARuleGetsACaseForEachMutant(t *testing.T) {
	got, _ := ofSpec(t, `{type: object, properties: {max: {type: integer}},
		x-kubernetes-validations: [{rule: "!has(self.max) || self.max < 5", message: small}]}`)
	gomega.NewWithT(t).Expect(names(got)).To(gomega.ContainElements(
		"admits a minimal value", "rule small: admits max=4", "rule small: refuses max=5"))
}

func TestRulesOnThePartsOfATextAreEachBrokenAlone(t *testing.T) {
	got, gaps := ofSpec(t, `{type: object, required: [image], properties: {image: {type: string, maxLength: 100}},
		x-kubernetes-validations: [
			{rule: "size(self.image) <= 30", message: long},
			{rule: "size(self.image.split('@')) == 2", message: parts},
			{rule: "size(self.image.split('@')[1]) > 0", message: digest},
			{rule: "self.image.split('@')[0] != 'none'", message: name}]}`)
	var alone []string
	for _, tc := range got {
		if len(tc.Reply.Causes) == 1 {
			alone = append(alone, tc.Refusal)
		}
	}
	gomega.NewWithT(t).Expect(gaps).To(gomega.BeEmpty())
	gomega.NewWithT(t).Expect(alone).To(gomega.ContainElements("long", "parts", "digest", "name"))
}

// This is the example in the package comment.
func TestLargePatternsShareCases(t *testing.T) {
	g := gomega.NewWithT(t)
	branches := func(letter string) string {
		var all []string
		for i := range 45 {
			all = append(all, fmt.Sprintf("%s%02d", letter, i))
		}
		return "(" + strings.Join(all, "|") + ")"
	}
	got, _ := ofSpec(t, `{type: string, pattern: "^`+branches("a")+`-", allOf: [{pattern: "-`+branches("b")+`$"}]}`)
	var sent []any
	for _, tc := range got {
		if isAdmitted(tc) {
			sent = append(sent, tc.Value)
		}
	}
	for i := range 45 {
		g.Expect(sent).To(gomega.ContainElement(gomega.HavePrefix("a%02d", i)))
		g.Expect(sent).To(gomega.ContainElement(gomega.HaveSuffix("b%02d", i)))
	}
	g.Expect(names(got)).To(gomega.ContainElement("patterns admit a01-b01"))
	g.Expect(sent).To(gomega.HaveLen(45))
}

func TestAFailedSearchAsksForAnExample(t *testing.T) {
	g := gomega.NewWithT(t)
	const hard = `
	// +kubebuilder:validation:XValidation:rule="self * self != 1369",message="is taken"
	// TICKET
	Ticket int ´json:"ticket,omitempty"´
	// +kubebuilder:validation:XValidation:rule="self * self == 1369",message="must be the root"
	// ROOT
	Root int ´json:"root,omitempty"´`
	warnings := Cases(fromGo(t, hard)).Sorted()
	g.Expect(warnings).To(gomega.HaveLen(2))
	g.Expect(warnings.HasErrors()).To(gomega.BeFalse())
	g.Expect(warnings[0].Pos.Line).To(gomega.Equal(fixture.SpecLine))
	g.Expect(warnings[0].Message).To(gomega.ContainSubstring("breaks the rule `self * self != 1369`; add an example"))
	g.Expect(warnings[1].Message).To(gomega.ContainSubstring("no valid value for Widget.spec.root"))

	helped := fromGo(t, strings.NewReplacer(
		"TICKET", `+crdsmith:refuse:value="37",message="taken"`,
		"ROOT", `+crdsmith:admit:value="37"`,
	).Replace(hard))
	g.Expect(Cases(helped)).To(gomega.BeEmpty())
	g.Expect(casesOf(helped, "root")).To(gomega.ContainElement(gomega.HaveField("Refusal", "must be the root")))
}
