package cache

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"golang.org/x/tools/go/packages"
)

// The generate package tests each kind of input on a real project. These are
// the cases that it cannot bring about.

// project returns the cache of a module whose one package is in its root.
func project(t *testing.T) (*gomega.WithT, *Cache, Sources) {
	t.Helper()
	g, dir := gomega.NewWithT(t), t.TempDir()
	c := &Cache{dir: dir, file: filepath.Join(t.TempDir(), "entry.json"), tool: filepath.Join(dir, "tool")}
	c.goEnv = func() (goEnv, error) { return goEnv{"GOMOD": c.abs("go.mod")}, nil }
	for name, content := range map[string]string{"tool": "build 1", "types.go": "", "go.mod": "module op"} {
		g.Expect(os.WriteFile(c.abs(name), []byte(content), 0o644)).To(gomega.Succeed())
	}
	c.opened = time.Now()
	pkg := &packages.Package{Dir: dir, GoFiles: []string{c.abs("types.go")}, Module: &packages.Module{Main: true}}
	return g, c, Sources{Packages: []*packages.Package{pkg}}
}

func hits(c *Cache) bool {
	_, ok := c.Lookup()
	return ok
}

func TestAnotherBuildOfTheToolMisses(t *testing.T) {
	g, c, in := project(t)
	g.Expect(c.Store(in, Result{})).To(gomega.Succeed())
	g.Expect(hits(c)).To(gomega.BeTrue())
	g.Expect(os.WriteFile(c.tool, []byte("build 2"), 0o644)).To(gomega.Succeed())
	g.Expect(hits(c)).To(gomega.BeFalse())
}

func TestDamagedEntryMisses(t *testing.T) {
	g, c, in := project(t)
	g.Expect(c.Store(in, Result{})).To(gomega.Succeed())
	g.Expect(os.Truncate(c.file, 20)).To(gomega.Succeed())
	g.Expect(hits(c)).To(gomega.BeFalse())
}

func TestSourceChangedDuringTheRunIsNotStored(t *testing.T) {
	g, c, in := project(t)
	g.Expect(os.Chtimes(c.abs("types.go"), time.Time{}, c.opened.Add(time.Microsecond))).To(gomega.Succeed())
	g.Expect(c.Store(in, Result{})).To(gomega.MatchError(ErrEdited))
	g.Expect(os.Remove(c.abs("types.go"))).To(gomega.Succeed())
	g.Expect(c.Store(in, Result{})).To(gomega.MatchError(ErrEdited))
	g.Expect(hits(c)).To(gomega.BeFalse())
}

func TestMissingOutputIsNotStored(t *testing.T) {
	g, c, in := project(t)
	g.Expect(c.Store(in, Result{Outputs: []string{"gone.yaml"}})).NotTo(gomega.Succeed())
}

func TestPatternsNameTheTreesToWatch(t *testing.T) {
	modules := map[string]string{"/op": "example.com/op", "/apis": "example.com/apis", "/op/vendor": ""}
	for pattern, want := range map[string][]string{
		"./api/v1":               nil,
		"./api/...":              {"/op/api"},
		"./api/v1...":            {"/op/api"},
		"./...":                  {"/op"},
		"../shared/...":          {"/shared"},
		"example.com/op/api/...": {"/op/api", "/op/vendor/example.com/op/api"},
		"example.com/apis/...":   {"/apis", "/op/vendor/example.com/apis"},
		"example.com/...":        {"/op", "/apis", "/op/vendor/example.com"},
	} {
		gomega.NewWithT(t).Expect(treesOf(pattern, "/op", modules)).To(gomega.ConsistOf(want), pattern)
	}
}
