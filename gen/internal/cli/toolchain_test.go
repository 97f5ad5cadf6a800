package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/rbac"
	"sigs.k8s.io/controller-tools/pkg/webhook"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

const controllerCode = `-- control/control.go --
package control

// +kubebuilder:rbac:groups=example.com,resources=widgets,verbs=get;list
// +kubebuilder:rbac:groups=core,resources=secrets,verbs=get,namespace=own

func Reconcile() {}

// +kubebuilder:webhook:path=/v,mutating=false,failurePolicy=fail,sideEffects=None,groups=example.com,resources=widgets,verbs=create,versions=v1,name=v.example.com,admissionReviewVersions=v1

type Validator struct{}
-- control/control_test.go --
package control

// +kubebuilder:rbac:groups=tests,resources=all,verbs=*
-- control/off.go --
//go:build off

package control

// +kubebuilder:rbac:groups=off,resources=all,verbs=*
`

func TestRolesAndWebhooksAreControllerGens(t *testing.T) {
	g := gomega.NewWithT(t)
	t.Setenv("GOCACHE", strings.TrimSpace(fixture.Go(t, ".", "env", "GOCACHE")))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir := repository(t, fixture.Widget(sizeField, "")+controllerCode, ".")
	var roles, webhooks genall.Generator = rbac.Generator{RoleName: "manager-role"}, webhook.Generator{}
	stock, err := genall.Generators{&roles, &webhooks}.ForRoots("./...")
	g.Expect(err).To(gomega.Succeed())
	stock.OutputRules.Default = genall.OutputToDirectory("deploy")
	g.Expect(stock.Run()).To(gomega.BeFalse())
	role, manifests := fixture.Read(t, dir, "deploy/role.yaml"), fixture.Read(t, dir, "deploy/manifests.yaml")

	fixture.Write(t, dir, config.FileName, `packages: [./api/...]
check: "off"
output:
  rbac: deploy
  webhooks: {dir: deploy, header: "# Ours.\n#\n", packages: [example.com/fixture/control]}
  clients: false
  tests: false
`)
	crdsmith := commandOf(t)
	fixture.Write(t, dir, "deploy/role.yaml", role+"# Written by hand.\n")
	g.Expect(crdsmith(exitFindings, "generate")).To(gomega.ContainSubstring("role.yaml:1:1: crdsmith did not write"))
	fixture.Write(t, dir, "deploy/role.yaml", role)
	crdsmith(exitClean, "generate")
	g.Expect(fixture.Read(t, dir, "deploy/role.yaml")).To(gomega.Equal(output.YAMLStamp + role))
	g.Expect(fixture.Read(t, dir, "deploy/manifests.yaml")).
		To(gomega.Equal("# Ours.\n#\n\n" + output.YAMLStamp + manifests))
	g.Expect(crdsmith(exitClean, "generate")).To(gomega.ContainSubstring("(cached)"))

	// The code may be in a new module, and need not compile.
	const more = "package more\nimport _ \"example.org/missing\"\n" +
		"// +kubebuilder:rbac:groups=more,resources=a,verbs=get\n"
	fixture.Write(t, dir, "more/go.mod", "module example.com/more")
	fixture.Write(t, dir, "more/more.go", more)
	crdsmith(exitClean, "generate")
	g.Expect(fixture.Read(t, dir, "deploy/role.yaml")).To(gomega.ContainSubstring("- more"))

	fixture.Write(t, dir, "more/more.go", strings.Replace(more, "verbs", "verb", 1))
	source := fixture.Read(t, dir, "control/control.go")
	fixture.Write(t, dir, "control/control.go", strings.Replace(source, "=None", "=Some", 1))
	g.Expect(crdsmith(exitFindings, "generate")).To(gomega.And(
		gomega.ContainSubstring("more.go:3:1: +kubebuilder:rbac"), gomega.MatchRegexp("control.go:8:1: .*SideEffects")))
}

func TestInitKeepsWhatAScriptAddsToACRD(t *testing.T) {
	g := gomega.NewWithT(t)
	const manifest = "crds/example.com_widgets.yaml"
	stored := strings.Replace(fixture.Widget(sizeField, ""), "type Widget struct",
		"// +kubebuilder:storageversion\ntype Widget struct", 1)
	dir := repository(t, stored+otherAPI("api/v2", "example.com", "package v1", "package v2"), ".")
	const settings = "packages: [./api/...]\nharden: false\ncheck: \"off\"\n"
	fixture.Write(t, dir, config.FileName, settings+`output: {clients: false, tests: false}
patches:
  - target: {name: widgets.example.com}
    patch: |
      - {op: move, from: /spec/versions/1, path: /spec/versions/0}
      - {op: add, path: /metadata/labels, value: {a/b: c}}
      - {op: add, path: /metadata/annotations/a~1b, value: c}
      - {op: add, path: /spec/conversion, value: {strategy: None}}
      - {op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/size/maximum, value: 7}
`)
	crdsmith := commandOf(t)
	crdsmith(exitClean, "generate", "--no-cache")
	patched := fixture.Read(t, dir, manifest)

	// A script that reads and writes YAML drops the stamp.
	rewritten, err := yaml.YAMLToJSON([]byte(patched))
	g.Expect(err).To(gomega.Succeed())
	fixture.Write(t, dir, manifest, string(rewritten))
	g.Expect(crdsmith(exitFindings, "generate", "--verify")).To(gomega.ContainSubstring("is out of date"))
	crdsmith(exitClean, "generate", "--no-cache")
	g.Expect(fixture.Read(t, dir, manifest)).To(gomega.Equal(patched))

	g.Expect(os.Remove(config.FileName)).To(gomega.Succeed())
	g.Expect(crdsmith(exitClean, "init")).To(gomega.ContainSubstring("its markers give, at v2 spec.size; if a script"))
	_, proposed, _ := strings.Cut(fixture.Read(t, dir, config.FileName), "check: error\n")
	fixture.Write(t, dir, config.FileName, settings+proposed)
	crdsmith(exitClean, "generate", "--no-cache")
	g.Expect(fixture.Read(t, dir, manifest)).
		To(gomega.Equal(strings.Replace(patched, "                maximum: 7\n", "", 1)))
}

func TestAPatchComesBeforeTheCheckAndTheSuite(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := repository(t, fixture.Widget(`Level metav1.Duration ´json:"level"´`, ""), ".")
	const (
		settings = "packages: [./api/...]\nharden: false\noutput: {clients: false}\n"
		level    = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/level"
	)
	fixture.Write(t, dir, config.FileName, settings)
	crdsmith := commandOf(t)
	g.Expect(crdsmith(exitFindings, "check")).To(gomega.ContainSubstring("spec.level"))

	fixture.Write(t, dir, "level.yaml", "- {op: add, path: "+level+"/enum, value: [1s, 47s]}")
	fixture.Write(t, dir, config.FileName, settings+"patches: [{path: level.yaml, target: {name: widgets.*}}]")
	crdsmith(exitClean, "generate", "--no-cache")
	g.Expect(fixture.Read(t, dir, "validation-tests/zz_generated.widgets.v1.example.com_test.go")).
		To(gomega.ContainSubstring("47s"))

	// Every output copes with a field that Go does not have.
	fixture.Write(t, dir, "level.yaml", "- {op: add, path: "+level+"Count, value: {type: integer}}")
	fixture.Write(t, dir, config.FileName,
		"packages: [./api/...]\ncheck: warn\npatches: [{path: level.yaml, target: {name: widgets.*}}]")
	g.Expect(crdsmith(exitClean, "generate", "--no-cache")).To(gomega.ContainSubstring("spec.levelCount"))
}

func TestApplyConfigurationsAlone(t *testing.T) {
	g := gomega.NewWithT(t)
	const others = `// +kubebuilder:object:root=true
type Gadget struct {
	metav1.TypeMeta   ´json:",inline"´
	metav1.ObjectMeta ´json:"metadata,omitempty"´
}`
	api := strings.Replace(fixture.Widget(sizeField, others), "type Widget struct",
		"// +kubebuilder:resource:scope=Cluster\ntype Widget struct", 1)
	dir := repository(t, api+`-- use/use.go --
package use

import apply "example.com/fixture/api/v1/applyconfiguration/api/v1"

var _ = apply.Widget("name").WithSpec(apply.WidgetSpec().WithSize(1))
-- crdsmith.next --
packages: [./api/v1]
check: "off"
output:
  tests: false
  clients: {dir: api/v1, taggedOnly: true, clientsetName: false, listersName: false, informersName: false}
`, ".")
	g.Expect(os.Rename("crdsmith.next", config.FileName)).To(gomega.Succeed())
	commandOf(t)(exitClean, "generate", "--no-cache")
	fixture.Go(t, dir, "build", "./use")
	g.Expect(fixture.Read(t, dir, output.ListName)).NotTo(gomega.MatchRegexp(`gadget\.go|clientset`))
}
