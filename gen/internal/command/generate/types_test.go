package generate_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/command/generate"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// gadgetModule returns the module of testdata/shapes.txtar with a kind Gadget, and further files.
func gadgetModule(t *testing.T, specFields, archive string) *config.Config {
	t.Helper()
	source := "-- api/v1/kind.go --\npackage v1\n" + shapeImports + kindSource("Gadget", specFields)
	cfg, err := config.Find(shapesModule(t, source+archive))
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return cfg
}

const gadgetFields = `
	corev1.LocalObjectReference ´json:",inline"´
	// +kubebuilder:default={"a.example.com"}
	Mirrors  []string         ´json:"mirrors,omitzero"´
	Rules    []string         ´json:"rules"´
	Weights  map[Word]*int32  ´json:"weights,omitzero"´
	Allow    *[]Item          ´json:"allow,omitempty"´
	Deny     *[]Item          ´json:"deny,omitempty"´
	Size     Range[int32]     ´json:"size"´
	Names    List[Resource]   ´json:"names,omitempty"´
	Conf     *lib.Conf        ´json:"conf,omitempty"´
	Mixed    *Mixed           ´json:"mixed,omitempty"´
	Keys     *Selectors       ´json:"keys,omitempty"´
	IP       net.IP           ´json:"ip,omitempty"´
	Addr     netip.Addr       ´json:"addr,omitempty"´
	Prefixes []netip.Prefix   ´json:"prefixes,omitempty"´
	Peer     *netip.AddrPort  ´json:"peer,omitempty"´
	Raw      json.RawMessage  ´json:"raw,omitempty"´
	Mode     uint32           ´json:"mode,omitempty"´
	// +kubebuilder:validation:Minimum=-5
	// +kubebuilder:validation:Maximum=120
	// +kubebuilder:default=7
	Offset   *int32           ´json:"offset,string,omitempty"´
	Anything any              ´json:"anything,omitempty"´
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Values   map[string]any   ´json:"values,omitempty"´
	Ports    []corev1.ContainerPort ´json:"ports,omitempty"´
	// +crdsmith:admit:value=´{"metadata":{"labels":{"app":"a"}}}´
	Template *Template        ´json:"template,omitempty"´`

func TestGoTypesWorkWithDefaultSettings(t *testing.T) {
	g := gomega.NewWithT(t)
	cfg := gadgetModule(t, gadgetFields, "")
	done, err := generate.Run(t.Context(), cfg, generate.Options{NoCache: true})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(done.Warnings).To(gomega.BeEmpty())
	g.Expect(fixture.Tree(t, cfg.Dir+"/crds")).NotTo(gomega.HaveKey(gomega.MatchRegexp("template|wrapper")))

	fixture.Write(t, cfg.Dir, "validation-tests/apply_test.go", fixture.Read(t, "testdata", "apply_test.go.txt"))
	g.Expect(fixture.Go(t, cfg.Dir, "test", "-vet=off", "-ldflags=-s -w", "-v", "./validation-tests")).
		To(gomega.ContainSubstring("PASS: TestExtractThenApplyChangesNothing"))
}

const workloadFields = `
	Pod   *corev1.PodTemplateSpec        ´json:"pod,omitempty"´
	Steps []batchv1.JobTemplateSpec      ´json:"steps,omitempty"´
	Job   *batchv1.JobSpec               ´json:"job,omitempty"´
	Claim *corev1.PersistentVolumeClaim  ´json:"claim,omitempty"´`

func TestKubernetesTypesNeedNoMarkers(t *testing.T) {
	g := gomega.NewWithT(t)
	const settings = "packages: [./api/...]\ncrd: {maxDescLen: 0}\noutput: {tests: false}\n"
	cfg := gadgetModule(t, workloadFields, "-- crdsmith.yaml --\n"+settings)
	rendered, err := generate.Render(t.Context(), cfg, nil)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(rendered.Warnings).To(gomega.BeEmpty())
	root := rendered.Project.Kinds[0].Root
	for _, path := range []string{
		"pod.metadata.labels", "steps[*].spec.template.metadata.annotations", "claim.metadata.name",
	} {
		g.Expect(root.Find(model.ParsePath("spec."+path))).NotTo(gomega.BeNil(), path)
	}
}

func TestAnUnsupportedTypeGetsOneErrorWithARemedy(t *testing.T) {
	remedies := [][2]string{
		{"*url.URL", "use a string"},
		{"[]time.Time", "use a metav1.Time"},
		{"big.Int", "use a string"},
		{"apiextv1.JSONSchemaProps", "apiextensionsv1.JSON"},
		{"Range[float64]", "crd.allowDangerousTypes"},
		{"float32", "crd.allowDangerousTypes in crdsmith.yaml"},
		{"lib.Tree", "lib.Tree contains itself"},
		{"lib.Mismarked", "must apply maxitem"},
		{"Nested", "v1.Nested contains itself"},
		{"int32 //", "has no json tag; add one"},
		{"Sealed", "+kubebuilder:validation:Type=string"},
		{"Validator", `json:"-"`},
		{"map[int32]string", "use strings"},
	}
	var fields []string
	for i, remedy := range remedies {
		name := string(rune('A' + i))
		fields = append(fields, name+" "+remedy[0]+` ´json:"`+name+`"´`)
	}
	cfg := gadgetModule(t, strings.Join(fields, "\n"), "")
	_, err := generate.Render(t.Context(), cfg, nil)
	problems, _ := errors.AsType[report.List](err)
	g := gomega.NewWithT(t)
	g.Expect(problems).To(gomega.HaveLen(len(remedies)), "%v", err)
	lines := strings.Split(fixture.Read(t, cfg.Dir, "api/v1/kind.go"), "\n")
	for i, f := range problems.Sorted() {
		g.Expect(f.Pos.Filename).To(gomega.HaveSuffix("kind.go"))
		g.Expect(lines[f.Pos.Line-1]).To(gomega.ContainSubstring(remedies[i][0]))
		g.Expect(f.Message).To(gomega.ContainSubstring(remedies[i][1]))
	}
}

func TestWithoutHardeningATemplateKeepsItsCRDAndGetsAWarning(t *testing.T) {
	cfg := gadgetModule(t, `Template Template ´json:"template"´`, "")
	cfg.Harden = false
	p, err := project.Load(cfg)
	g := gomega.NewWithT(t)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(p.API.CRDs).To(gomega.HaveLen(2))
	g.Expect(p.Findings).To(gomega.MatchError(gomega.ContainSubstring("warning: Template is a part of Gadget")))
}

func TestDeepCopyCodeAvoidsTheNamesOfItsPackage(t *testing.T) {
	for _, decl := range []string{"var runtime = 1", "func copy() {}"} {
		const settings = "-- crdsmith.yaml --\npackages: [./api/...]\ncheck: \"off\"\n" +
			"output: {tests: false, clients: false}\n"
		dir := fixture.Module(t, fixture.Widget(`Names []string ´json:"names"´`, decl)+settings)
		g := gomega.NewWithT(t)
		cfg, err := config.Find(dir)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		_, err = generate.Run(t.Context(), cfg, generate.Options{NoCache: true})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		fixture.Go(t, dir, "build", "./api/...")
	}
}

func TestATypeArgumentThatCannotBeCopiedIsReportedWhereItIsGiven(t *testing.T) {
	cfg := gadgetModule(t, `Span Range[lib.Sealed] ´json:"span"´`, "")
	_, err := generate.Render(t.Context(), cfg, nil)
	problems, _ := errors.AsType[report.List](err)
	gomega.NewWithT(t).Expect(problems.Sorted()).
		To(gomega.ConsistOf(gomega.HaveField("Message", gomega.HavePrefix("Span cannot be copied"))))
}
