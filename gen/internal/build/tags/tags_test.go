package tags_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/build"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func buildAPI(t *testing.T, dir string) (*model.API, report.List) {
	t.Helper()
	g := gomega.NewWithT(t)
	cfg, err := config.Find(dir)
	g.Expect(err).To(gomega.Succeed())
	prog, err := load.Packages(cfg.Dir, cfg.Packages...)
	g.Expect(err).To(gomega.Succeed())
	return build.API(prog, cfg)
}

// expectFindings builds a Widget in which a line "// want SEVERITY TEXT" expects a finding on the next.
func expectFindings(t *testing.T, archive string) *model.Node {
	t.Helper()
	dir := fixture.Module(t, archive)
	api, problems := buildAPI(t, dir)
	var got []string
	for _, f := range problems {
		got = append(got, fmt.Sprintf("%d %s %s", f.Pos.Line, f.Severity, f.Message))
	}
	var want []gomega.OmegaMatcher
	for i, line := range strings.Split(fixture.Read(t, dir, "api/v1/types.go"), "\n") {
		if _, expectation, ok := strings.Cut(line, "// want "); ok {
			severity, part, _ := strings.Cut(expectation, " ")
			want = append(want, gomega.And(gomega.HavePrefix("%d %s ", i+2, severity), gomega.ContainSubstring(part)))
		}
	}
	gomega.NewWithT(t).Expect(got).To(gomega.ConsistOf(want))
	return api.Kinds[0].Root.Child("spec")
}

func TestAMarkerThatCannotActSaysWhy(t *testing.T) {
	expectFindings(t, fixture.Widget(`
	// want error did you mean +k8s:maxLength?
	// +k8s:maxLenght=3
	// want warning unknown marker +k8s:somethingElse
	// +k8s:somethingElse
	// want error needs a value of type int
	// +k8s:minLength=few
	// want error applies to type array, not to string
	// +k8s:minItems=1
	// want error did you mean k8s-uuid?
	// +k8s:format=k8s-uid
	// want warning a CRD has no options
	// +k8s:ifEnabled(Gate)=+k8s:required
	// want warning runs no Go code
	// +k8s:customValidation
	// want error has no constant Missing
	// +default=ref(Missing)
	// want error did you mean "tone"?
	// +k8s:dependentRequired(tome)
	// want warning a plus sign right before its name
	// kubebuilder:validation:MaxLength=3
	// want warning a plus sign right before its name
	// + optional
	// +k8s:conversion-gen=false
	Name string ´json:"name,omitempty"´
	// want error lists "Loud", which the enum of the type refuses
	// +kubebuilder:validation:Enum=Low;Loud
	Tone Tone ´json:"tone,omitempty"´
	// want warning has no effect without +kubebuilder:validation:Maximum
	// +kubebuilder:validation:ExclusiveMaximum=true
	Count int64 ´json:"count,omitempty"´
	// want warning the tag json:"-"
	// +k8s:maxLength=3
	Cache string ´json:"-"´
	Parts []Part ´json:"parts,omitempty"´
	Choice *Choice ´json:"choice,omitempty"´
	Empty Empty ´json:"empty,omitempty"´`, `
// +kubebuilder:validation:Enum=Low;High
// want warning it belongs above a field
// +kubebuilder:validation:Required
type Tone string

// want error the type has no constants
// +k8s:enum
type Empty string

// want warning Part is no kind
// +kubebuilder:subresource:status
type Part struct {
	// want error cannot pair the old and new items of spec.parts
	// +k8s:immutable
	ID string ´json:"id"´
	// want warning is always set
	// +unionMember
	Size *int64 ´json:"size"´
}

type Choice struct {
	// +k8s:unionDiscriminator
	Tone Tone ´json:"tone"´
	// want error tone cannot be "Hihg"; did you mean "High"?
	// +k8s:unionMember
	Hihg *string ´json:"high,omitempty"´
	// want error no field beside it has +k8s:modeDiscriminator
	// +k8s:ifMode("Low")=+k8s:required
	Low *string ´json:"low,omitempty"´
	// want error CEL cannot see spec.choice.raw
	// +k8s:immutable
	// want error CEL cannot see spec.choice.raw
	// +k8s:unionMember(memberName: "Low")
	Raw any ´json:"raw,omitempty"´
}`))
}

func TestAMarkerThatMissesTheSchemaSaysWhy(t *testing.T) {
	archive := fixture.Widget(`
	// want warning did you mean +unionMember?
	// +unionmember
	// want warning did you mean +default=VALUE?
	// +default:"a"
	// +deprecated
	// want warning start its line with //
	/* +kubebuilder:validation:MaxLength=3 */
	Name string ´json:"name,omitempty"´
	// want warning the struct is inlined
	// +required
	Inlined ´json:",inline"´
	ByTone map[Tone]string ´json:"byTone,omitempty"´
	// +kubebuilder:validation:XValidation:rule="self.all(k, size(k) < 4)"
	ByWord map[Word]string ´json:"byWord,omitempty"´
	// +kubebuilder:validation:Schemaless
	Loose []Loose ´json:"loose,omitempty"´
	Tree Tree ´json:"tree"´`, `
// want warning on the keys of spec.byTone
// +kubebuilder:validation:Enum=Low;High
type Tone string

// +kubebuilder:validation:MaxLength=3
type Word string

type Inlined struct {
	Note string ´json:"note,omitempty"´
}

type Loose struct {
	// want warning the schema of spec.loose does not describe
	// +kubebuilder:validation:MaxLength=3
	Text string ´json:"text"´
}

type Tree struct {
	// +kubebuilder:validation:MaxLength=3
	Text string ´json:"text"´
	// +kubebuilder:validation:Schemaless
	Next *Tree ´json:"next,omitempty"´
}`)
	const onMetadata = `// want warning does not describe the metadata
	// +kubebuilder:validation:XValidation:rule="size(self.name) < 9"
	metav1.ObjectMeta`
	spec := expectFindings(t, strings.Replace(archive, "metav1.ObjectMeta", onMetadata, 1))
	gomega.NewWithT(t).Expect(spec.Schema.Required).To(gomega.ConsistOf("tree"))
}

func TestWithoutHardeningATagOnlyWarns(t *testing.T) {
	spec := expectFindings(t, fixture.Widget(`
	// want warning controller-gen ignores it
	// +k8s:maxLength=3
	// want warning controller-gen ignores it
	// +default=ref(Low)
	// want warning did you mean +k8s:minLength?
	// +k8s:minLenght=1
	// want warning reads only those on one line
	// +kubebuilder:validation:XValidation:rule="self != 'a'",
	// message="is taken"
	// +k8s:immutable
	Name string ´json:"name"´
	// want warning keeps the enum of the type
	// +kubebuilder:validation:Enum=Low
	Tone Tone ´json:"tone"´
	// +crdsmith:at=[*] +k8s:maxLength=5
	Aimed []string ´json:"aimed"´
	Short Short ´json:"short"´`, `
// want warning ignores the markers of an alias
// +kubebuilder:validation:MaxLength=3
type Short = Tone

// +kubebuilder:validation:Enum=Low;High
type Tone string

const Low = "Low"`)+"-- crdsmith.yaml --\npackages: [./api/...]\nharden: false\n")

	g := gomega.NewWithT(t)
	name := spec.Child("name").Schema
	g.Expect(name.MaxLength).To(gomega.BeNil())
	g.Expect(name.Default).To(gomega.BeNil())
	g.Expect(name.XValidations).To(gomega.ConsistOf(gomega.HaveField("Rule", "self == oldSelf")))
	g.Expect(spec.Child("tone").Schema.Enum).To(gomega.HaveLen(2))
	g.Expect(spec.Child("aimed").Elem.Schema.MaxLength).To(gomega.HaveValue(gomega.BeEquivalentTo(5)))
}

func TestAUnionWithAGatedMemberMayHaveNoOther(t *testing.T) {
	spec := expectFindings(t, fixture.Widget(`
	// +k8s:unionMember
	A *string ´json:"a,omitempty"´
	// +k8s:unionMember
	B *string ´json:"b,omitempty"´
	// want warning a CRD has no options
	// +k8s:ifEnabled(Gate)=+k8s:unionMember
	C *string ´json:"c,omitempty"´`, ""))
	gomega.NewWithT(t).Expect(spec.Schema.XValidations).
		To(gomega.ConsistOf(gomega.HaveField("Message", "at most one of these may be set: a, b")))
}

func TestMaxDescLenCutsOnlyBelowItsField(t *testing.T) {
	spec := expectFindings(t, fixture.Widget(`
	// Selector picks the pods.
	// +crdsmith:maxDescLen=0
	Selector *metav1.LabelSelector ´json:"selector,omitempty"´`, ""))
	g := gomega.NewWithT(t)
	g.Expect(spec.Child("selector").Schema.Description).To(gomega.Equal("Selector picks the pods."))
	g.Expect(spec.Child("selector").Child("matchLabels").Schema.Description).To(gomega.BeEmpty())
}
