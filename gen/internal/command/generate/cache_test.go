package generate_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/command/generate"
	"github.com/crdsmith/crdsmith/gen/internal/command/generate/cache"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

const cachedProject = `-- crdsmith.yaml --
packages: [./api/...]
header: header.txt
check: "off"
output: {tests: false}
-- header.txt --
// First header.
-- api/v1/more.go --
package v1

import (
	"example.com/fixture/shared"
	"example.com/replaced"
)

// +kubebuilder:validation:Maximun=1
type More struct {
	Size  shared.Size   ´json:"size"´
	Level replaced.Level ´json:"level"´
}
-- shared/shared.go --
package shared

// +kubebuilder:validation:Maximum=11
type Size int32
-- replaced/go.mod --
module example.com/replaced
-- replaced/level.go --
package replaced

// +kubebuilder:validation:Maximum=33
type Level int32
-- controller/controller.go --
package controller
`

func run(t *testing.T, dir string, opts generate.Options) (*generate.Report, error) {
	t.Helper()
	cfg, err := config.Find(dir)
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	return generate.Run(t.Context(), cfg, opts)
}

func useEmptyCache(t *testing.T) {
	t.Helper()
	// The go command keeps its own cache where it was.
	t.Setenv("GOCACHE", strings.TrimSpace(fixture.Go(t, ".", "env", "GOCACHE")))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
}

func TestWhatAParserEmbedsIsAnInput(t *testing.T) {
	useEmptyCache(t)
	g := gomega.NewWithT(t)
	dir := fixture.Module(t, fixture.Widget(`
	// +kubebuilder:validation:Enum=north
	// +crdsmith:parser=example.com/fixture/parse.Zone
	Zone string ´json:"zone"´`, "")+`-- crdsmith.yaml --
packages: [./api/...]
check: warn
output: {clients: false, tests: false}
-- parse/parse.go --
package parse

import "example.com/fixture/zones"

func Zone(name string) (string, bool) { return name, name+"\n" == zones.Known }
-- zones/zones.go --
package zones

import _ "embed"

//go:embed known.txt
var Known string
-- zones/known.txt --
north
`)
	g.Expect(run(t, dir, generate.Options{})).To(gomega.HaveField("Warnings", gomega.BeEmpty()))
	g.Expect(run(t, dir, generate.Options{})).To(gomega.HaveField("Progress", saysCached))
	fixture.Write(t, dir, "zones/known.txt", "south\n")
	g.Expect(run(t, dir, generate.Options{})).
		To(gomega.HaveField("Warnings", gomega.MatchError(gomega.ContainSubstring("[unparsable]"))))

	// Even under check: warn, a check that cannot run is no pass.
	fixture.Write(t, dir, "api/v1/broken.go", "package v1\n\nfunc broken() { undefined() }\n")
	_, err := run(t, dir, generate.Options{})
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("the check did not run")))
}

func TestCache(t *testing.T) {
	useEmptyCache(t)
	widget := fixture.Widget("More More ´json:\"more\"´", "")
	dir := fixture.Module(t, strings.ReplaceAll(cachedProject, "´", "`")+widget)
	fixture.Go(t, dir, "mod", "edit",
		"-require=example.com/replaced@v0.0.0", "-replace=example.com/replaced=./replaced")
	g := gomega.NewWithT(t)
	const crd = "crds/example.com_widgets.yaml"

	// edit keeps the file's time, and most edits keep its size: only content may count.
	edit := func(name, from, to string) func() {
		return func() {
			info, err := os.Stat(filepath.Join(dir, name))
			g.Expect(err).To(gomega.Succeed())
			g.Expect(fixture.Read(t, dir, name)).To(gomega.ContainSubstring(from))
			fixture.Write(t, dir, name, strings.Replace(fixture.Read(t, dir, name), from, to, 1))
			g.Expect(os.Chtimes(filepath.Join(dir, name), time.Time{}, info.ModTime())).To(gomega.Succeed())
		}
	}
	add := func(name, content string) func() { return func() { fixture.Write(t, dir, name, content) } }
	removeCRD := func() { g.Expect(os.Remove(filepath.Join(dir, crd))).To(gomega.Succeed()) }
	for _, step := range []struct {
		name       string
		change     func()
		file, want string
	}{
		{"first run", func() {}, crd, "maximum: 11"},
		{"source", edit("api/v1/more.go", `"size"`, `"mass"`), crd, "mass:"},
		{
			"new package", add("api/v2/doc.go", "// +kubebuilder:object:generate=true\npackage v2\ntype T struct{}\n"),
			"api/v2/zz_generated.deepcopy.go", "*T",
		},
		{"dependency in the module", edit("shared/shared.go", "=11", "=22"), crd, "maximum: 22"},
		{"replaced dependency", edit("replaced/level.go", "=33", "=44"), crd, "maximum: 44"},
		{"requirements", edit("go.mod", "replaced v0.0.0", "replaced v0.0.1"), "", ""},
		{"build flags", func() { t.Setenv("GOFLAGS", "-buildvcs=false -p=2") }, "", ""},
		{"configuration", edit("crdsmith.yaml", "tests: false", "tests: false, docs: manual"), "", ""},
		{"header", edit("header.txt", "First", "Other"), "api/v1/zz_generated.deepcopy.go", "Other header"},
		{"edited output", edit(crd, "maximum: 22", "maximum: 99"), crd, "maximum: 22"},
		{"deleted output", removeCRD, crd, "maximum: 22"},
		{"leftover", add("crds/.kustomization.yaml.99999999.tmp", output.YAMLStamp), "", ""},
		{"expansion", add("generated/listers/api/v1/widget_expansion.go", "package v1\n"), "", ""},
	} {
		step.change()
		first, err := run(t, dir, generate.Options{})
		g.Expect(err).To(gomega.Succeed(), step.name)
		g.Expect(first.Progress).NotTo(saysCached, step.name)
		if step.file != "" {
			g.Expect(fixture.Read(t, dir, step.file)).To(gomega.ContainSubstring(step.want), step.name)
		}

		// Neither of these matters to the output.
		fixture.Write(t, dir, "controller/controller.go", "package controller // "+step.name)
		g.Expect(os.Chtimes(filepath.Join(dir, "api/v1/types.go"), time.Time{}, time.Now().Add(-time.Minute))).
			To(gomega.Succeed())
		second, err := run(t, dir, generate.Options{})
		g.Expect(err).To(gomega.Succeed(), step.name)
		g.Expect(second.Progress).To(saysCached, "after %s: %v", step.name, first.Progress)
		g.Expect(second.Warnings).To(gomega.And(gomega.HaveLen(1), gomega.Equal(first.Warnings)), step.name)
	}

	// An entry that vouches for a wrong file fools a plain run, and no other.
	edit(crd, "maximum: 22", "maximum: 99")()
	outputs := slices.DeleteFunc(strings.Split(fixture.Read(t, dir, output.ListName), "\n"), func(line string) bool {
		return line == "" || line[0] == '#'
	})
	lie, err := cache.Open(t.Context(), dir, gobuild.Context{Dir: dir})
	g.Expect(err).To(gomega.Succeed())
	g.Expect(lie.Store(cache.Sources{}, cache.Result{Outputs: outputs})).To(gomega.Succeed())
	g.Expect(run(t, dir, generate.Options{})).To(gomega.HaveField("Progress", saysCached))
	_, err = run(t, dir, generate.Options{Verify: true})
	g.Expect(err).To(gomega.MatchError(gomega.MatchRegexp(crd + `:\d+:1: generated file is out of date`)))
	g.Expect(run(t, dir, generate.Options{NoCache: true})).NotTo(gomega.HaveField("Progress", saysCached))
	g.Expect(fixture.Read(t, dir, crd)).To(gomega.ContainSubstring("maximum: 22"))
}

var saysCached = gomega.ContainElement(gomega.HaveSuffix("unchanged (cached)"))
