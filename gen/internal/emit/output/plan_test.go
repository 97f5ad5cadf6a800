package output

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

const (
	oldText = YAMLStamp + "old\n"
	newText = YAMLStamp + "new\n"
	// deadPID is above every system's limit.
	deadPID = math.MaxInt32 / 4
)

// project is a module in a folder that has room beside it.
type project struct {
	*gomega.WithT
	dir string
}

func newProject(t *testing.T) project {
	p := project{gomega.NewWithT(t), filepath.Join(t.TempDir(), "op")}
	p.write("go.mod", "")
	return p
}

func (p project) path(name string) string { return filepath.Join(p.dir, name) }

func (p project) write(name, content string) {
	p.Expect(os.MkdirAll(filepath.Dir(p.path(name)), 0o755)).To(gomega.Succeed())
	p.Expect(os.WriteFile(p.path(name), []byte(content), 0o644)).To(gomega.Succeed())
}

func (p project) link(name, target string) {
	p.Expect(os.MkdirAll(filepath.Dir(p.path(name)), 0o755)).To(gomega.Succeed())
	p.Expect(os.Symlink(target, p.path(name))).To(gomega.Succeed())
}

// generate writes the same content to each name, and expects a second run to have nothing to do.
func (p project) generate(content string, names ...string) *Plan {
	files := Files{}
	for _, name := range names {
		files[name] = []byte(content)
	}
	plan, err := Compare(p.dir, files)
	p.Expect(err).To(gomega.Succeed())
	p.Expect(plan.Apply()).To(gomega.Succeed())
	again, err := Compare(p.dir, files)
	p.Expect(err).To(gomega.Succeed())
	p.Expect(again.Drift()).To(gomega.BeEmpty())
	return plan
}

// tree lists the files and links in the project, but for go.mod and the list.
func (p project) tree() (names []string) {
	err := fs.WalkDir(os.DirFS(p.dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && name != "go.mod" && name != ListName {
			names = append(names, name)
		}
		return err
	})
	p.Expect(err).To(gomega.Succeed())
	return names
}

func TestOnlyWhatWasWrittenAtAPathIsRemoved(t *testing.T) {
	p := newProject(t)
	p.generate(oldText, "crds/a.yaml", "crds/adopted.yaml", "old/deep/b.yaml")
	p.write("crds/a.before.yaml", oldText)
	p.write("chart/b.yaml", oldText)
	p.write("crds/adopted.yaml", "without the stamp")

	plan := p.generate(newText, "crds/a.yaml")
	p.Expect(plan.Summary(false)).To(gomega.Equal([]string{
		"removed old/deep/b.yaml", "generated files: 2 written, 1 removed, 0 unchanged",
	}))
	p.Expect(p.tree()).To(gomega.ConsistOf("crds/a.yaml", "crds/a.before.yaml", "crds/adopted.yaml", "chart/b.yaml"))
	p.Expect(p.path("old")).NotTo(gomega.BeADirectory())
}

func TestWithoutAListNothingIsRemoved(t *testing.T) {
	p := newProject(t)
	p.write("crds/a.yaml", oldText)
	p.write("crds/b.yaml", oldText)
	p.Expect(p.generate(newText, "crds/a.yaml").Kept).To(gomega.ConsistOf("crds/b.yaml"))
	p.Expect(p.tree()).To(gomega.ConsistOf("crds/a.yaml", "crds/b.yaml"))
}

func TestABadListRemovesNothingForeign(t *testing.T) {
	p := newProject(t)
	foreign := []string{"../outside.yaml", "vendor/dep/a.yaml", "nested/a.yaml", "../shared/a.yaml"}
	for _, name := range append(foreign, "gone.yaml") {
		p.write(name, oldText)
	}
	p.write("nested/crdsmith.yaml", "")
	p.link("linked", "../shared")
	p.link("loop", "missing/../loop")
	p.write(ListName, strings.Join([]string{
		"\ufeff" + strings.TrimSpace(YAMLStamp), "<<<<<<< HEAD", "gone.yaml", "=======", "gone.yaml", ">>>>>>> other",
		"../outside.yaml", p.path("../outside.yaml"), "nested/../../outside.yaml", "linked/a.yaml", "linked",
		"vendor/dep/a.yaml", "nested/a.yaml", "go.mod", "go.mod/a", "loop", ".", "", "\x00",
	}, "\r\n"))

	p.Expect(p.generate(newText).Remove).To(gomega.ConsistOf("gone.yaml"))
	for _, name := range append(foreign, "go.mod", "linked/a.yaml") {
		p.Expect(p.path(name)).To(gomega.BeARegularFile())
	}
}

func TestWritesGoThroughLinks(t *testing.T) {
	p := newProject(t)
	p.generate(oldText, "crds/a.yaml", "config/b.yaml", "docs/c.yaml")
	p.Expect(os.Rename(p.path("crds"), p.path("moved"))).To(gomega.Succeed())
	p.Expect(os.Rename(p.path("docs"), p.path("_site"))).To(gomega.Succeed())
	p.Expect(os.Chmod(p.path("_site/c.yaml"), 0o440)).To(gomega.Succeed())
	p.link("crds", "moved")
	p.link("alias", "config")
	p.link("docs/c.yaml", "../_site/c.yaml")
	p.link("dangling.yaml", "later/d.yaml")
	p.link("dangling", "later/folder")

	plan := p.generate(newText, "crds/a.yaml", "alias/b.yaml", "docs/c.yaml", "dangling.yaml", "dangling/e/f.yaml")
	p.Expect(plan.Remove).To(gomega.BeEmpty())
	targets := []string{"moved/a.yaml", "config/b.yaml", "_site/c.yaml", "later/d.yaml", "later/folder/e/f.yaml"}
	for _, name := range targets {
		p.Expect(os.ReadFile(p.path(name))).To(gomega.BeEquivalentTo(newText), name)
	}
	p.Expect(os.Stat(p.path("_site/c.yaml"))).To(gomega.HaveField("Mode()", fs.FileMode(0o440)))

	// The links are the user's, and so is a file that was moved behind one.
	p.Expect(p.generate(newText).Kept).To(gomega.ConsistOf("docs/c.yaml", "dangling.yaml"))
	p.Expect(p.tree()).To(gomega.ConsistOf(
		"crds", "alias", "docs/c.yaml", "dangling.yaml", "dangling", "_site/c.yaml", "later/d.yaml"))
}

func TestPlacesThatAreRefused(t *testing.T) {
	p := newProject(t)
	p.link("into-vendor", "vendor/dep")
	p.link("twin.yaml", "a.yaml")
	p.write("folder.yaml/file", "")
	for name, want := range map[string]string{
		"vendor/dep/a.yaml":  "in a vendor folder",
		"into-vendor/a.yaml": "in a vendor folder",
		"twin.yaml":          "the same file as a.yaml",
		"folder.yaml":        "did not write this file",
	} {
		_, err := Compare(p.dir, Files{"a.yaml": []byte(newText), name: []byte(newText)})
		p.Expect(err).To(gomega.MatchError(gomega.ContainSubstring(want)), name)
	}
	p.generate(newText, "api/vendor/a.yaml")
}

func TestAKilledRunIsClearedUp(t *testing.T) {
	for _, pid := range []int{deadPID, os.Getpid()} {
		p := newProject(t)
		p.generate(oldText, "crds/a.yaml")
		// The run had moved one file into a new folder, staged another, and only opened a third.
		p.write(stagedPath(ListName, pid), string(listOf(Files{"new/a.yaml": nil, "new/b.yaml": nil})))
		p.write("new/a.yaml", newText)
		p.write(stagedPath("new/b.yaml", pid), newText)
		p.write(stagedPath("crds/a.yaml", pid), "")
		running, unrelated := stagedPath("crds/a.yaml", os.Getppid()), stagedPath("crds/mine.yaml", pid)
		p.write(running, newText)
		p.write(unrelated, newText)

		p.generate(newText, "crds/a.yaml", "crds/b.yaml")
		p.Expect(p.tree()).To(gomega.ConsistOf("crds/a.yaml", "crds/b.yaml", running, unrelated))
	}
}
