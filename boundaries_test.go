package tools

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/packages"
)

const module = "github.com/crdsmith/crdsmith/"

// layers are the folders of gen/internal, from the top. Each imports only those after it.
var layers = []string{
	"testing", "cli", "command", "project", "emit", "rules", "suite", "build", "gotype", "schema", "spec", "report",
}

// load returns the packages that match patterns, without their tests, and all that they import.
func load(t *testing.T, patterns ...string) []*packages.Package {
	t.Helper()
	mode := packages.NeedName | packages.NeedImports | packages.NeedDeps
	found, err := packages.Load(&packages.Config{Context: t.Context(), Mode: mode}, patterns...)
	if err != nil || len(found) == 0 || packages.PrintErrors(found) > 0 {
		t.Fatalf("cannot load %s: %v", patterns, err)
	}
	return found
}

// within reports whether an import path is folder or lies below it.
func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, folder+"/")
}

func TestLayersImportOnlyDownwards(t *testing.T) {
	g := gomega.NewWithT(t)
	var folders []string
	entries, err := os.ReadDir("gen/internal")
	g.Expect(err).To(gomega.Succeed())
	for _, entry := range entries {
		folders = append(folders, entry.Name())
	}
	g.Expect(folders).To(gomega.ConsistOf(layers), "each folder of gen/internal is a layer")

	depth := func(path string) int {
		return slices.IndexFunc(layers, func(layer string) bool { return within(path, module+"gen/internal/"+layer) })
	}
	var upwards []string
	for _, pkg := range load(t, "./gen/internal/...") {
		for imported := range pkg.Imports {
			if d := depth(imported); d >= 0 && d < depth(pkg.PkgPath) {
				upwards = append(upwards, pkg.PkgPath+" imports "+imported)
			}
		}
	}
	g.Expect(upwards).To(gomega.BeEmpty())
}

func TestImportBoundaries(t *testing.T) {
	generators := []string{
		"sigs.k8s.io/controller-tools", "k8s.io/code-generator", "k8s.io/gengo", "github.com/dave/jennifer",
	}
	product := []string{module + "apis", module + "generated", module + "crds", module + "internal/nodeoverlay"}
	boundaries := []struct {
		name         string
		from, banned []string
	}{
		{
			name: "importing the API is cheap",
			from: []string{
				"./apis/...", "./crds", "./generated/clientset/...", "./generated/listers/...",
				"./generated/informers/...",
			},
			banned: slices.Concat(generators, []string{"github.com/google/cel-go", "sigs.k8s.io/controller-runtime"}),
		},
		{
			name:   "the toolkit builds with all output deleted",
			from:   []string{"./cmd/crdsmith"},
			banned: product,
		},
		{
			name:   "the overlay engine has no Kubernetes client",
			from:   []string{"./overlay"},
			banned: []string{"k8s.io/client-go", "sigs.k8s.io/controller-runtime"},
		},
		{
			name: "the runtime packages serve any API",
			from: []string{
				"./overlay/...", "./crdtest/...", "./tolerant/...", "./internal/apiserver/...",
				"./crdfake", "./validator", "./conversion/...",
			},
			banned: slices.Concat(generators, product),
		},
		{
			name:   "a webhook is cheap to compile",
			from:   []string{"./conversion/..."},
			banned: []string{"github.com/google/cel-go", "sigs.k8s.io/controller-runtime", "k8s.io/apiserver"},
		},
		{
			name:   "no command holds test helpers",
			from:   []string{"./cmd/..."},
			banned: []string{module + "internal/testing", module + "gen/internal/testing"},
		},
	}

	everything := slices.Collect(packages.Postorder(load(t, "./...")))
	for _, boundary := range boundaries {
		t.Run(boundary.name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			reached := slices.Collect(packages.Postorder(load(t, boundary.from...)))
			for _, folder := range boundary.banned {
				inFolder := func(pkg *packages.Package) bool { return within(pkg.PkgPath, folder) }
				// After a rename, a ban on the old name would pass and check nothing.
				g.Expect(slices.ContainsFunc(everything, inFolder)).To(gomega.BeTrue(), "%s names no package", folder)
				g.Expect(slices.ContainsFunc(reached, inFolder)).
					To(gomega.BeFalse(), "%s import %s", boundary.from, folder)
			}
		})
	}
}

func TestModuleIsInstallable(t *testing.T) {
	g := gomega.NewWithT(t)
	content, err := os.ReadFile("go.mod")
	g.Expect(err).To(gomega.Succeed())
	mod, err := modfile.Parse("go.mod", content, nil)
	g.Expect(err).To(gomega.Succeed())

	g.Expect(mod.Replace).To(gomega.BeEmpty(), "go install refuses a module with a replace directive")
	for _, r := range mod.Require {
		g.Expect(r.Mod.Path).NotTo(gomega.BeElementOf("sigs.k8s.io/karpenter", "k8s.io/kubernetes"))
	}
}
