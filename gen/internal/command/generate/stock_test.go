package generate_test

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/command/generate"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/testing/stockgen"
)

const stockCRDs = "config/crd/stock"

func controllerGen(t *testing.T) stockgen.Tools {
	t.Helper()
	tools := stockgen.Tools(t.TempDir())
	gomega.NewWithT(t).Expect(tools.Build(t.Context(), stockgen.ControllerGen...)).To(gomega.Succeed())
	return tools
}

// crdsAndDeepCopy reads the files that both generators write.
func crdsAndDeepCopy(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if path.Dir(name) == stockCRDs || path.Base(name) == "zz_generated.deepcopy.go" {
			files[name] = fixture.Read(t, dir, name)
		}
		return err
	})
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	return files
}

// takeOver runs controller-gen and then crdsmith in the same tree, and wants
// every file of the first taken over by the second, changed only in its stamp.
func takeOver(t *testing.T, tools stockgen.Tools, project stockgen.Project, adjust func(*config.Config)) {
	t.Helper()
	g := gomega.NewWithT(t)
	for name := range crdsAndDeepCopy(t, project.Dir) {
		g.Expect(os.Remove(filepath.Join(project.Dir, name))).To(gomega.Succeed())
	}
	project.CRDs = stockCRDs
	g.Expect(tools.CRDsAndDeepCopy(t.Context(), project)).To(gomega.Succeed())
	theirs := crdsAndDeepCopy(t, project.Dir)
	g.Expect(theirs).To(gomega.HaveKey(gomega.HaveSuffix(".yaml")))
	g.Expect(theirs).To(gomega.HaveKey(gomega.HaveSuffix(".go")))

	cfg := config.Default(project.Dir)
	cfg.Packages, cfg.Header = project.Packages, config.Header(project.Header)
	cfg.Harden, cfg.Check = false, config.CheckOff
	cfg.Output = config.Output{CRDs: config.CRDFolders{{Dir: stockCRDs}}, DeepCopy: true}
	adjust(cfg)
	_, err := generate.Run(t.Context(), cfg, generate.Options{NoCache: true})
	g.Expect(err).To(gomega.Succeed())
	ours := crdsAndDeepCopy(t, project.Dir)
	g.Expect(slices.Sorted(maps.Keys(ours))).To(gomega.Equal(slices.Sorted(maps.Keys(theirs))))
	for name, text := range ours {
		g.Expect(output.Stamped([]byte(text))).To(gomega.BeTrue(), name)
		g.Expect(stockgen.WithoutStamps(text)).To(gomega.BeComparableTo(stockgen.WithoutStamps(theirs[name])), name)
	}
}

func TestEqualsControllerGen(t *testing.T) {
	tools := controllerGen(t)
	t.Run("example operator", func(t *testing.T) {
		example := filepath.Join(fixture.Root(), "examples", "operator")
		dir := fixture.Module(t, "")
		const header = "hack/boilerplate.go.txt"
		for _, name := range []string{"api/v1/backup_types.go", "api/v1/groupversion_info.go", header} {
			fixture.Write(t, dir, name, fixture.Read(t, example, name))
		}
		project := stockgen.Project{Dir: dir, Packages: []string{"./api/..."}, Header: header}
		takeOver(t, tools, project, func(*config.Config) {})
	})
	t.Run("groups and versions", func(t *testing.T) {
		dir := fixture.Module(t, fixture.Read(t, "../../emit/clients/testdata", "untagged.txtar"))
		takeOver(t, tools, stockgen.Project{Dir: dir, Packages: []string{"./api/..."}}, func(*config.Config) {})
	})
	t.Run("options", func(t *testing.T) {
		dir := fixture.Module(t, fixture.Widget(`
			// Ratio has a description of more than twenty letters.
			Ratio    float64           ´json:"ratio"´
			// +kubebuilder:validation:Maximum=9007199254740991
			// +kubebuilder:default=9007199254740991
			Large    int64             ´json:"large"´
			Metadata metav1.ObjectMeta ´json:"metadata"´
			hidden   bool`, ""))
		takeOver(t, tools, stockgen.Project{
			Dir: dir, Packages: []string{"./api/..."},
			CRDOptions: ":allowDangerousTypes=true,generateEmbeddedObjectMeta=true," +
				"ignoreUnexportedFields=true,maxDescLen=20",
		}, func(cfg *config.Config) {
			cfg.CRD = config.CRDOptions{
				AllowDangerousTypes: true, GenerateEmbeddedObjectMeta: true,
				IgnoreUnexportedFields: true, MaxDescLen: new(20),
			}
		})
	})
}

func TestEachOutputCanBeSwitchedOff(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := fixture.Module(t, fixture.Widget("Size int32 ´json:\"size\"´", ""))
	render := func(outputs string) []string {
		fixture.Write(t, dir, config.FileName, "packages: [./api/...]\ncheck: \"off\"\noutput: {"+outputs+"}\n")
		cfg, err := config.Find(dir)
		g.Expect(err).To(gomega.Succeed())
		rendered, err := generate.Render(t.Context(), cfg, nil)
		g.Expect(err).To(gomega.Succeed(), outputs)
		return rendered.Files.Paths()
	}
	all := render("")
	for off, files := range map[string]string{
		"crds: false, tests: false": "crds/|validation-tests/", // The suite installs the CRD files.
		"kustomization: false":      "crds/kustomization",
		"embed: false":              "crds/zz_",
		"deepcopy: false":           "api/",
		"clients: false":            "generated/",
		"tests: false":              "validation-tests/",
		"docs: false":               "docs/",
	} {
		rest := slices.DeleteFunc(slices.Clone(all), regexp.MustCompile("^("+files+")").MatchString)
		g.Expect(len(rest)).To(gomega.BeNumerically("<", len(all)), off)
		g.Expect(render(off)).To(gomega.Equal(rest), off)
	}
}
