package generate_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/gen/internal/command/generate"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/testing/blind"
)

// TestBlindTypes composes random Go types. Each that cannot be supported must get one error, at its own line. With
// those taken out, the code must compile, a copy must share no memory, an apply configuration must keep the JSON,
// and a real server must install the CRDs and store a full object as Go wrote it.
//
// The check is off, so that it is not what stops bad code.
func TestBlindTypes(t *testing.T) {
	g := gomega.NewWithT(t)
	log.SetLogger(logr.Discard())
	server, err := crdtest.Start()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { _ = server.Stop() })
	dir := shapesModule(t, "-- crdsmith.yaml --\npackages: [./api/...]\ncheck: \"off\"\noutput: {tests: false}\n")

	for seed := range blind.Seeds(t, 1) {
		r := rand.New(rand.NewPCG(seed, 0))
		shapes, wrappers := slices.Concat(plainShapes, otherShapes), slices.Concat(plainWrappers, otherWrappers)
		packages := []*randomPackage{newRandomPackage(r, "v1", 120, shapes, wrappers)}
		// A Template that no kind holds would be a kind itself.
		packages[0].fields = append(packages[0].fields, shapeField{goType: "Template"})
		// One field that controller-gen cannot copy takes its whole package from it, so these are small.
		for i := range 4 {
			packages = append(packages, newRandomPackage(r, fmt.Sprintf("v%d", i+2), 4, plainShapes, plainWrappers))
		}
		generateWithoutRefused(t, dir, packages)
		fixture.Write(t, dir, "main.go", tryingProgram(packages))
		fixture.Go(t, dir, "build", "./generated/...", "./crds")
		storeAll(t, server, dir, fixture.Go(t, dir, "run", "-ldflags=-s -w", "."))
	}
}

// randomPackage is one version of a group, with one kind of its own.
type randomPackage struct {
	version string
	fields  []shapeField
}

func newRandomPackage(r *rand.Rand, version string, fields int, shapes, wrappers []string) *randomPackage {
	p := &randomPackage{version: version}
	for range fields {
		p.fields = append(p.fields, randomField(r, shapes, wrappers))
	}
	return p
}

func (p *randomPackage) kind() string { return "Shape" + strings.ToUpper(p.version) }

// plainDecls are those of the first package that plainShapes name.
const plainDecls = `
type (
	Name string
	Blob []byte
	Word = string
	Items []*Item
	Item struct { Parts []string ` + "`json:\"parts\"`" + ` }
)
`

// source returns the file of the kind, and the line of its first field.
func (p *randomPackage) source() (text string, firstLine int) {
	var fields []string
	for i, field := range p.fields {
		fields = append(fields, fmt.Sprintf("F%d %s ´json:\"f%[1]d,omitempty\"´", i, field.goType))
	}
	text = "// +groupName=example.com\n// +kubebuilder:object:generate=true\npackage " + p.version + "\n" + shapeImports
	if p.version != "v1" {
		text += plainDecls
		if slices.ContainsFunc(p.fields, func(field shapeField) bool { return field.refused }) {
			text += "type Option func()\ntype Validator interface{ Validate() }\n"
		}
	}
	text += kindSource(p.kind(), strings.Join(fields, "\n"))
	return text, strings.Count(text, "\n") - len(fields)
}

// generateWithoutRefused generates, and deletes each field that gets an error, until none does.
func generateWithoutRefused(t *testing.T, dir string, packages []*randomPackage) {
	t.Helper()
	g := gomega.NewWithT(t)
	cfg, err := config.Find(dir)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for {
		fieldAt := map[string]*shapeField{}
		for _, p := range packages {
			text, firstLine := p.source()
			name := filepath.Join("api", p.version, "kind.go")
			fixture.Write(t, dir, name, text)
			for i := range p.fields {
				fieldAt[fmt.Sprintf("%s:%d", filepath.Join(dir, name), firstLine+i)] = &p.fields[i]
			}
		}
		_, err := generate.Run(t.Context(), cfg, generate.Options{NoCache: true})
		problems, isAboutTheSource := errors.AsType[report.List](err)
		if !isAboutTheSource {
			g.Expect(err).NotTo(gomega.HaveOccurred())
			break
		}
		for _, f := range problems.Sorted() {
			field := fieldAt[fmt.Sprintf("%s:%d", f.Pos.Filename, f.Pos.Line)]
			g.Expect(field).NotTo(gomega.BeNil(), "not at a field: %s", f)
			g.Expect(field.refused).To(gomega.BeTrue(), "a needless or a second error for %s: %s", field.goType, f)
			*field = shapeField{goType: "string"}
		}
	}
	for _, p := range packages {
		g.Expect(p.fields).NotTo(gomega.ContainElement(gomega.Satisfy(func(f shapeField) bool { return f.refused })))
	}
}

// tryingProgram prints one object of each kind.
func tryingProgram(packages []*randomPackage) string {
	var imports, calls string
	for _, p := range packages {
		imports += fmt.Sprintf("import %s %q\n", p.version, fixture.ModulePath+"/api/"+p.version)
		imports += fmt.Sprintf("import apply%s %q\n",
			p.version, fixture.ModulePath+"/generated/applyconfiguration/api/"+p.version)
		const call = "try.Kind(&%[1]s.%[2]s{}, &apply%[1]s.%[2]sApplyConfiguration{})"
		calls += fmt.Sprintf("println(%q, %q, string("+call+"))\n", p.version, p.kind())
	}
	return fmt.Sprintf("package main\nimport %q\n%sfunc main() {\n%s}\n", fixture.ModulePath+"/try", imports, calls)
}

// storeAll installs the CRDs, and wants the objects that tryingProgram printed to be stored unchanged.
func storeAll(t *testing.T, server *crdtest.Server, dir, printed string) {
	t.Helper()
	g := gomega.NewWithT(t)
	g.Expect(os.Remove(filepath.Join(dir, "crds", "kustomization.yaml"))).To(gomega.Succeed())
	crds := envtest.CRDInstallOptions{Paths: []string{filepath.Join(dir, "crds")}, MaxTime: time.Minute}
	installed, err := envtest.InstallCRDs(server.Config, crds)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(installed).To(gomega.HaveLen(strings.Count(printed, "\n")))

	client := dynamic.NewForConfigOrDie(server.Config)
	for line := range strings.Lines(printed) {
		parts := strings.SplitN(line, " ", 3)
		object := &unstructured.Unstructured{}
		g.Expect(json.Unmarshal([]byte(parts[2]), &object.Object)).To(gomega.Succeed())
		gvk := schema.GroupVersionKind{Group: "example.com", Version: parts[0], Kind: parts[1]}
		object.SetGroupVersionKind(gvk)
		resource := gvk.GroupVersion().WithResource(strings.ToLower(gvk.Kind) + "s")
		objects := client.Resource(resource).Namespace("default")
		options := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: "Strict"}
		// After the first round, the server takes a moment to drop the old schema.
		g.Eventually(func(g gomega.Gomega) {
			stored, err := objects.Create(t.Context(), object, options)
			g.Expect(err).NotTo(gomega.HaveOccurred())
			g.Expect(stored.Object["spec"]).To(gomega.BeComparableTo(object.Object["spec"]))
		}, "10s", "200ms").Should(gomega.Succeed())
	}
}
