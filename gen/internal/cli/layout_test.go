package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

const sizeField = "Size *int32 ´json:\"size,omitempty\"´"

// repository returns a tree with no crdsmith.yaml, in which only the given folders are modules. It is the
// working directory.
func repository(t *testing.T, archive string, modules ...string) string {
	t.Helper()
	dir := fixture.Module(t, archive+"-- .git/HEAD --\n")
	goMod, goSum := fixture.Read(t, dir, "go.mod"), fixture.Read(t, dir, "go.sum")
	for _, name := range []string{"go.mod", "go.sum", config.FileName} {
		gomega.NewWithT(t).Expect(os.Remove(filepath.Join(dir, name))).To(gomega.Succeed())
	}
	for _, folder := range modules {
		modulePath := filepath.ToSlash(filepath.Join(fixture.ModulePath, folder))
		fixture.Write(t, dir, folder+"/go.mod", strings.Replace(goMod, fixture.ModulePath, modulePath, 1))
		fixture.Write(t, dir, folder+"/go.sum", goSum)
	}
	t.Chdir(dir)
	return dir
}

// otherAPI is a package of another group, in a folder.
func otherAPI(folder, group string, replacements ...string) string {
	replacements = append(replacements, "api/v1/", folder+"/", "example.com", group)
	return strings.NewReplacer(replacements...).Replace(fixture.Widget(sizeField, ""))
}

func TestAnAPIModuleWritesAboveItself(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := repository(t, fixture.Widget(sizeField, "")+`-- hack/licence.txt --
// Ours.
-- Makefile --
all:
	cd api && $(GEN) object:headerFile=../hack/licence.txt crd paths=./... output:crd:dir=../deploy
`, ".", "api")
	t.Chdir("api")
	crdsmith := commandOf(t)
	crdsmith(exitClean, "init")
	crdsmith(exitClean, "generate", "--no-cache")
	g.Expect(fixture.Read(t, dir, "api/v1/zz_generated.deepcopy.go")).To(gomega.ContainSubstring("// Ours."))
	g.Expect(fixture.Read(t, dir, "api/validation-tests/zz_generated.main_test.go")).
		To(gomega.ContainSubstring(`"../../deploy"`))

	settings := fixture.Read(t, dir, "api/"+config.FileName)
	fixture.Write(t, dir, "api/"+config.FileName, strings.Replace(settings, "../deploy", "../chart", 1))
	g.Expect(crdsmith(exitClean, "generate", "--no-cache")).
		To(gomega.ContainSubstring("removed ../deploy/example.com_widgets.yaml"))
	g.Expect("../chart/example.com_widgets.yaml").To(gomega.BeARegularFile())
}

func TestModulesBelowTheTop(t *testing.T) {
	const work = "-- go.work --\ngo 1.26.0\nuse ./api\n"
	for name, c := range map[string]struct {
		archive string
		modules []string
	}{
		"nested":                    {"", []string{".", "api"}},
		"workspace":                 {work + "use .\n", []string{".", "api"}},
		"workspace, no root module": {work, []string{"api"}},
		"beside a workspace":        {"-- go.work --\ngo 1.26.0\nuse .\n", []string{".", "api"}},
	} {
		t.Run(name, func(t *testing.T) {
			api := fixture.Widget("Level Level ´json:\"level\"´", pickyDecoder)
			repository(t, api+c.archive, c.modules...)
			for _, args := range [][]string{{"check"}, {"check", "./api/..."}} {
				gomega.NewWithT(t).Expect(commandOf(t)(exitFindings, args...)).To(gomega.And(
					gomega.ContainSubstring(filepath.FromSlash("api/v1/types.go:11")),
					gomega.ContainSubstring("[poison]")))
			}
		})
	}
}

func TestOneFileServesSeveralModules(t *testing.T) {
	g := gomega.NewWithT(t)
	t.Setenv("GOCACHE", strings.TrimSpace(fixture.Go(t, ".", "env", "GOCACHE")))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir := repository(t, fixture.Widget(sizeField, "")+otherAPI("extra/v1", "extra.example.com"), "api", "extra")
	fixture.Write(t, dir, config.FileName, "packages: [./...]\noutput: {embed: false, testsModule: true}")
	crdsmith := commandOf(t)
	g.Expect(crdsmith(exitFindings, "generate")).To(gomega.ContainSubstring("Go code cannot be written to generated"))

	fixture.Write(t, dir, config.FileName, `packages: [./api/..., ./extra/...]
output: {embed: false, testsModule: true, clients: {dir: extra/client, packages: [./extra/...]}}`)
	g.Expect(crdsmith(exitClean, "generate")).To(gomega.ContainSubstring("go -C validation-tests mod tidy"))
	g.Expect(filepath.Glob("crds/*widgets.yaml")).To(gomega.HaveLen(2))
	g.Expect(filepath.Glob("*/v1/zz_generated.deepcopy.go")).To(gomega.HaveLen(2))
	g.Expect(fixture.Read(t, dir, "extra/client/clientset/versioned/clientset.go")).
		To(gomega.ContainSubstring(fixture.ModulePath + "/extra/client/clientset/versioned/typed/extra/v1"))
	g.Expect(fixture.Read(t, dir, "validation-tests/go.mod")).To(gomega.And(
		gomega.ContainSubstring("/api => ../api\n"), gomega.ContainSubstring("/extra => ../extra\n")))

	g.Expect(crdsmith(exitClean, "generate")).To(gomega.ContainSubstring("(cached)"))
	fixture.Write(t, dir, "extra/v2/doc.go", "package v2")
	t.Chdir("extra")
	g.Expect(crdsmith(exitClean, "generate")).NotTo(gomega.ContainSubstring("(cached)"))
}

func TestTheSuiteAsAModule(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := repository(t, fixture.Widget(sizeField, ""), ".")
	fixture.Write(t, dir, config.FileName,
		"packages: [./api/...]\ncheck: \"off\"\noutput: {clients: false, testsModule: true}")
	crdsmith := commandOf(t)
	fixture.Write(t, dir, "validation-tests/utils/utils.go", "package utils\n")
	g.Expect(crdsmith(exitCannotRun, "generate", "--no-cache")).To(gomega.ContainSubstring("utils.go out of"))
	g.Expect("validation-tests/go.mod").NotTo(gomega.BeAnExistingFile())
	g.Expect(os.RemoveAll("validation-tests/utils")).To(gomega.Succeed())
	crdsmith(exitClean, "generate", "--no-cache")

	// The go command adds requirements, which are no drift.
	fixture.Write(t, dir, "validation-tests/go.sum", fixture.Read(t, dir, "go.sum"))
	fixture.Go(t, "validation-tests", "test", "-mod=mod")
	goMod := fixture.Read(t, dir, "validation-tests/go.mod")
	g.Expect(goMod).To(gomega.ContainSubstring("k8s.io/apimachinery"))
	g.Expect(crdsmith(exitClean, "generate", "--no-cache")).To(gomega.HavePrefix("generated files: 0 written"))

	fixture.Write(t, dir, "validation-tests/go.mod", strings.Replace(goMod, "fixture => ..", "fixture => ../old", 1))
	source := fixture.Read(t, dir, "api/v1/types.go")
	fixture.Write(t, dir, "api/v1/types.go", strings.ReplaceAll(source, "Widget", "Cog"))
	g.Expect(crdsmith(exitFindings, "generate", "--verify")).To(gomega.And(
		gomega.MatchRegexp(`go.mod:\d+:1: generated file is out of date`),
		gomega.ContainSubstring("zz_generated.widgets.v1.example.com_test.go:1:1: generated file is left over")))
	crdsmith(exitClean, "generate", "--no-cache")
	g.Expect(fixture.Read(t, dir, "validation-tests/go.mod")).To(gomega.Equal(goMod))
	g.Expect(filepath.Glob("validation-tests/*widgets*")).To(gomega.BeEmpty())
}

func TestBuildTags(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := repository(t, fixture.Widget("Paid ´json:\",inline\"´", "")+`-- api/v1/paid.go --
//go:build paid && large

package v1

type Paid struct {
	Seats *int32 `+"`json:\"seats,omitempty\"`"+`
}
`, ".")
	fixture.Write(t, dir, config.FileName, "packages: [./api/...]\nbuildTags: [paid]\noutput: {clients: false}")
	t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -tags=large")
	commandOf(t)(exitClean, "generate", "--no-cache")
	g.Expect(fixture.Read(t, dir, "crds/example.com_widgets.yaml")).To(gomega.ContainSubstring("seats:"))
}

func TestSeveralFoldersAndClientsets(t *testing.T) {
	g := gomega.NewWithT(t)
	const untagged = `// +kubebuilder:object:root=true
type Gadget struct {
	metav1.TypeMeta   ´json:",inline"´
	metav1.ObjectMeta ´json:"metadata,omitempty"´
}`
	tag := []string{"type Widget struct", "// +genclient\ntype Widget struct"}
	own := strings.NewReplacer(tag...).Replace(fixture.Widget("// How large.\n"+sizeField, untagged))
	dir := repository(t, own+otherAPI("api/extra/v1", "extra.example.com")+
		otherAPI("api/served/v1", "served.example.com", tag...)+`-- api/served/v1beta1/doc.go --
// +groupName=served.example.com
package v1beta1

//+genclient
-- use/use.go --
package use

import (
	"example.com/fixture/one/informers/externalversions"
	"example.com/fixture/one/sets/kube"
	"example.com/fixture/two/clientset/versioned/fake"
	_ "example.com/fixture/two/patches"
	_ "example.com/fixture/two/readers/extra/v1"
)

var _, _, _ = kube.Interface.ServedV1, fake.NewClientset().ServedV1().Widgets, fake.NewClientset().ExtraV1
var _, _ = kube.Interface.ServedV1beta1, externalversions.NewSharedInformerFactory(nil, 0).Example().V1().Widgetry
`, ".")
	const settings = `packages: [./api/...]
check: "off"
output:
  crds:
    - {dir: crds, packages: [./api/v1, example.com/fixture/api/extra/...]}
    - {dir: lean, packages: [./api/v1], maxDescLen: 0}
  clients:
    - dir: one
      packages: [./api/v1, ./api/served/...]
      taggedOnly: true
      codeGenerator: v0.35
      clientsetName: sets
      versionedName: kube
      applyConfigName: false
      pluralExceptions: {Widget: Widgetry}
    - dir: two
      packages: [./api/extra/v1, ./api/served/v1]
      applyConfigName: patches
      listersName: readers
      informersName: false
`
	fixture.Write(t, dir, config.FileName, settings)
	crdsmith := commandOf(t)
	crdsmith(exitClean, "generate", "--no-cache")
	fixture.Go(t, dir, "build", "./use")
	g.Expect(filepath.Glob("*/*_widgets.yaml")).To(gomega.HaveExactElements(
		gomega.HavePrefix("crds"), gomega.ContainSubstring("extra"), gomega.HavePrefix("lean")))
	g.Expect(fixture.Read(t, dir, "crds/example.com_widgets.yaml")).To(gomega.ContainSubstring("How large."))
	g.Expect(fixture.Read(t, dir, "lean/example.com_widgets.yaml")).NotTo(gomega.ContainSubstring("How large."))
	g.Expect(fixture.Read(t, dir, "one/informers/externalversions/factory.go")).
		NotTo(gomega.ContainSubstring("StartWithContext"))
	g.Expect(filepath.Glob("one/apply*")).To(gomega.BeEmpty())
	g.Expect(filepath.Glob("two/informers")).To(gomega.BeEmpty())
	g.Expect(filepath.Glob("one/sets/kube/typed/api/v1/gadget.go")).To(gomega.BeEmpty())
	g.Expect(fixture.Read(t, dir, "one/sets/kube/typed/api/v1/widget.go")).NotTo(gomega.ContainSubstring("Apply"))

	fixture.Write(t, dir, config.FileName, strings.Replace(settings, "served/v1]", "served/v2]", 1))
	g.Expect(crdsmith(exitFindings, "generate", "--no-cache")).
		To(gomega.HavePrefix("crdsmith.yaml:17:34: ./api/served/v2 matches none"))
}
