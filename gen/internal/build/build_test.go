package build_test

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/build"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// loadProject builds a module, and returns it with the reasons why its CRDs would not install.
func loadProject(t *testing.T, dir string) (*project.Project, report.List) {
	t.Helper()
	g := gomega.NewWithT(t)
	cfg, err := config.Find(dir)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	p, err := project.Load(cfg)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	installs, err := p.Install(t.Context())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	return p, installs
}

// judge builds a Widget and returns a function that gives the causes for which a spec is refused.
func judge(t *testing.T, archive string) func(spec string) []string {
	p, installs := loadProject(t, fixture.Module(t, archive))
	g := gomega.NewWithT(t)
	g.Expect(p.Findings.Err()).To(gomega.Succeed())
	g.Expect(installs).To(gomega.BeEmpty())
	v, err := admit.New(p.API.CRDs[0], "v1", release.Newest)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	return func(spec string) (causes []string) {
		var object request.Object
		manifest := "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec: {" + spec + "}"
		g.Expect(yaml.Unmarshal([]byte(manifest), &object)).To(gomega.Succeed())
		for _, cause := range v.Store(object, false).Causes {
			causes = append(causes, cause.String())
		}
		return causes
	}
}

func TestHardening(t *testing.T) {
	archive := fixture.Widget(`
	Wait    *metav1.Duration             ´json:"wait,omitempty"´
	Waits   []metav1.Duration            ´json:"waits,omitempty"´
	// +kubebuilder:validation:Format=duration
	Formatted *metav1.Duration           ´json:"formatted,omitempty"´
	Amounts map[string]resource.Quantity ´json:"amounts,omitempty"´
	At      *metav1.Time                 ´json:"at,omitempty"´
	Micro   *metav1.MicroTime            ´json:"micro,omitempty"´
	Port    *intstr.IntOrString          ´json:"port,omitempty"´
	Small   int8                         ´json:"small,omitempty"´
	Address uintptr                      ´json:"address,omitempty"´
	Count   Count                        ´json:"count,omitempty"´`, "type Count uint")
	hardened := judge(t, archive)
	stock := judge(t, archive+"-- crdsmith.yaml --\npackages: [./api/...]\nharden: false\n")

	g := gomega.NewWithT(t)
	for _, poison := range []string{
		"wait: 1d", "wait: 2562048h", "waits: [1hr]", "formatted: 1d", `amounts: {a: "1e1.5"}`,
		`at: "2024-01-01t00:00:00z"`, `micro: "2024-01-01T00:00:00Z"`, "port: 2147483648", "small: 128",
		"count: -1", "address: -1",
	} {
		g.Expect(stock(poison)).To(gomega.BeEmpty(), poison)
		g.Expect(hardened(poison)).NotTo(gomega.BeEmpty(), poison)
	}
	g.Expect(hardened(`wait: 1.5h, waits: [4h0m0s], formatted: 1h, amounts: {a: 1.5Gi, b: 2},
  at: "2024-01-01T00:00:00Z", micro: "2024-01-01T00:00:00.000000Z",
  port: http, small: -128, count: 0`)).To(gomega.BeEmpty())
}

func TestMarkersReachKeysValuesAndThirdPartyFields(t *testing.T) {
	refusals := judge(t, fixture.Widget(`
	// +kubebuilder:validation:MaxProperties=8
	// +crdsmith:keys:pattern="^[a-z']+$",message="must be lower case",maxLength=4
	// +crdsmith:at=[*] +kubebuilder:validation:MaxLength=3
	// +crdsmith:at=[*] +crdsmith:matches:pattern=´^\d+$´,message="must be digits"
	Codes map[string]string ´json:"codes,omitempty"´
	// +crdsmith:at=matchExpressions[*].operator +kubebuilder:validation:Enum=In
	// +crdsmith:at=matchExpressions[*].values +required
	Strict *metav1.LabelSelector ´json:"strict,omitempty"´
	Loose  *metav1.LabelSelector ´json:"loose,omitempty"´`, ""))

	g := gomega.NewWithT(t)
	for spec, want := range map[string]string{
		`codes: {A: "1"}`:     "each key must be lower case",
		`codes: {abcde: "1"}`: "each key must be at most 4 characters",
		`codes: {a: x}`:       "must be digits",
		`strict: {matchExpressions: [{key: k, operator: Exists, values: []}]}`: `supported values: "In"`,
		`strict: {matchExpressions: [{key: k, operator: In}]}`:                 "values: Required value",
	} {
		g.Expect(refusals(spec)).To(gomega.ContainElement(gomega.ContainSubstring(want)))
	}
	g.Expect(refusals(`codes: {"a'b": "12"}, loose: {matchExpressions: [{key: k, operator: Exists}]}`)).
		To(gomega.BeEmpty())
}

func TestEmbeddedPointerToUnexportedStruct(t *testing.T) {
	g := gomega.NewWithT(t)
	archive := fixture.Widget(`*hidden ´json:",inline"´`, `type hidden struct { Size int64 ´json:"size"´ }`)
	prog, err := load.Packages(fixture.Module(t, archive), "./api/...")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	_, problems := build.Stock(prog, config.CRDOptions{})
	g.Expect(problems).To(gomega.ConsistOf(gomega.And(
		gomega.HaveField("Pos.Line", fixture.SpecLine),
		gomega.HaveField("Message", gomega.ContainSubstring("export hidden")))))
}

func TestConstraintsKnowTheirMarkers(t *testing.T) {
	_, _, api := fixture.API(t, fixture.Module(t, fixture.Widget(`
	// +kubebuilder:validation:MaxItems=2
	// +kubebuilder:validation:items:MaxLength=9
	// +crdsmith:at=[*] +kubebuilder:validation:XValidation:rule="self != ''"
	Names []string ´json:"names"´
	Inline ´json:",inline"´`, `type Inline struct {
	Depth *int64 ´json:"depth,omitempty"´
}`)))

	g := gomega.NewWithT(t)
	names := api.Kinds[0].Root.Find(model.ParsePath("spec.names"))
	lineOf := func(n *model.Node, setting model.Setting) int {
		pos, _ := n.Origin(setting)
		return pos.Line - fixture.SpecLine
	}
	g.Expect(lineOf(names, model.Setting{Keyword: "maxItems"})).To(gomega.Equal(0))
	g.Expect(lineOf(names.Elem, model.Setting{Keyword: "maxLength"})).To(gomega.Equal(1))
	g.Expect(lineOf(names.Elem, model.Setting{Rule: "self != ''"})).To(gomega.Equal(2))
	g.Expect(lineOf(names, model.Setting{Keyword: "type"})).To(gomega.Equal(3), "no marker sets it")
	depth := names.Parent.Child("depth").Go
	g.Expect(depth.Selector).To(gomega.Equal([]string{"Inline", "Depth"}))
	g.Expect(depth.Name()).To(gomega.Equal("int64"))
}

func TestSchemasThatCannotBeBuiltAreExplainedAtTheField(t *testing.T) {
	dir := fixture.Module(t, fixture.Widget(`
	// +kubebuilder:validation:Type=string
	Count Count ´json:"count"´
	Wait Wait ´json:"wait"´
	Tree *Tree ´json:"tree,omitempty"´`, `type Count int32
type Wait struct {
	metav1.Duration ´json:",inline"´
}
type Tree struct {
	Children []Tree ´json:"children,omitempty"´
}`))
	g := gomega.NewWithT(t)
	p, installs := loadProject(t, dir)
	g.Expect(p.Findings).To(gomega.HaveLen(2))

	lines := strings.Split(fixture.Read(t, dir, "api/v1/types.go"), "\n")
	var got []string
	for _, f := range append(installs, p.Findings...) {
		message := report.Finding{Place: f.Place, Message: f.Message}.String()
		got = append(got, strings.Fields(lines[f.Pos.Line-1])[0]+": "+message)
	}
	g.Expect(got).To(gomega.ContainElements(
		gomega.HavePrefix("Count: the field's Type marker says string, but Count has the schema type integer"),
		gomega.HavePrefix("metav1.Duration: Duration has the schema type string, but is inlined in Wait"),
		gomega.HavePrefix("Children: Widget spec.tree.children[*]: v1.Tree contains itself"),
	))
	g.Expect(got).NotTo(gomega.ContainElement(gomega.ContainSubstring("allOf")))
}

func TestDescriptionsOfDependenciesAloneAreCut(t *testing.T) {
	g := gomega.NewWithT(t)
	_, _, api := fixture.API(t, fixture.Module(t, fixture.Widget(`
	// Selector picks the pods.
	Selector *metav1.LabelSelector ´json:"selector,omitempty"´`, "")+
		"-- crdsmith.yaml --\npackages: [./api/...]\ncrd: {maxDependencyDescLen: 0}\n"))
	selector := api.CRDs[0].Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["selector"]
	g.Expect(selector.Description).To(gomega.Equal("Selector picks the pods."))
	g.Expect(selector.Properties["matchLabels"].Description).To(gomega.BeEmpty())
	g.Expect(selector.Properties["matchExpressions"].Items.Schema.Description).To(gomega.BeEmpty())
	g.Expect(api.Kinds[0].Root.Find(model.ParsePath("spec.selector.matchLabels")).Comment()).NotTo(gomega.BeEmpty())
}
