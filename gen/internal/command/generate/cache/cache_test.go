package cache

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/onsi/gomega"
)

// The generate package tests each kind of input on a real project. These are
// the cases that it cannot bring about.

func project(t *testing.T) (*gomega.WithT, *Cache, Inputs) {
	t.Helper()
	g, dir := gomega.NewWithT(t), t.TempDir()
	c := &Cache{dir: dir, file: filepath.Join(t.TempDir(), "entry.json"), tool: filepath.Join(dir, "tool")}
	source := filepath.Join(dir, "types.go")
	g.Expect(os.WriteFile(c.tool, []byte("build 1"), 0o644)).To(gomega.Succeed())
	g.Expect(os.WriteFile(source, nil, 0o644)).To(gomega.Succeed())
	c.opened = time.Now()
	return g, c, Inputs{Folders: []string{dir}, loaded: []string{source}}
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
	g.Expect(os.Chtimes(in.loaded[0], time.Time{}, c.opened.Add(time.Microsecond))).To(gomega.Succeed())
	g.Expect(c.Store(in, Result{})).To(gomega.MatchError(ErrEdited))
	g.Expect(os.Remove(in.loaded[0])).To(gomega.Succeed())
	g.Expect(c.Store(in, Result{})).To(gomega.MatchError(ErrEdited))
	g.Expect(hits(c)).To(gomega.BeFalse())
}

func TestPatternsNameTheTreesToWatch(t *testing.T) {
	for pattern, want := range map[string][]string{
		"./api/v1":               nil,
		"./api/...":              {"/op/api"},
		"./api/v1...":            {"/op/api"},
		"./...":                  {"/op"},
		"../shared/...":          {"/shared"},
		"example.com/op/api/...": {"/op/api"},
		"example.com/...":        {"/op"},
	} {
		var in Inputs
		in.AddPatterns("/op", "example.com/op", []string{pattern})
		gomega.NewWithT(t).Expect(in.Trees).To(gomega.Equal(want), pattern)
	}
}
