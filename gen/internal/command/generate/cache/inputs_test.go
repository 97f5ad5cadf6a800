package cache

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"

	"golang.org/x/tools/txtar"

	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

const workspace = `-- go.work --
go 1.26
use (
	./op
	./unimported
)
-- unimported/go.mod --
module example.com/unimported
-- op/go.mod --
module example.com/op
go 1.26
require k8s.io/apimachinery v0.0.0
replace k8s.io/apimachinery => ../replaced
-- op/api/v1/types.go --
package v1

import "embed"

//go:embed zones.txt all:tables
var files embed.FS
-- op/api/v1/tagged.go --
//go:build special

package v1
-- op/api/v1/fast.s --
-- op/api/v1/zones.txt --
-- op/api/v1/tables/a.txt --
-- replaced/go.mod --
module k8s.io/apimachinery
-- replaced/pkg/util/json/json.go --
package json
`

func TestEveryInputOfTheGoCommandCounts(t *testing.T) {
	g, root := gomega.NewWithT(t), t.TempDir()
	for _, file := range txtar.Parse([]byte(workspace)).Files {
		fixture.Write(t, root, file.Name, string(file.Data))
	}
	t.Setenv("GOWORK", "")
	t.Setenv("GOENV", filepath.Join(root, "go.env"))
	t.Setenv("GOFLAGS", "")
	dir, entry := filepath.Join(root, "op"), filepath.Join(t.TempDir(), "entry.json")
	open := func() *Cache {
		c, err := Open(t.Context(), dir, gobuild.Context{Dir: dir})
		g.Expect(err).To(gomega.Succeed())
		c.file, c.tool = entry, os.DevNull
		return c
	}
	store := func() error {
		c := open()
		loaded, err := probe.Packages(t.Context(), gobuild.Context{Dir: dir}, []string{"./api/..."})
		g.Expect(err).To(gomega.Succeed())
		return c.Store(Sources{Patterns: []string{"./api/...", "k8s.io/..."}, Packages: loaded}, Result{})
	}

	for _, change := range [][2]string{
		{"op/api/v1/zones.txt", "edited"},
		{"op/api/v1/tables/deep/.new", ""},
		{"op/api/v1/fast.s", "// edited"},
		{"op/api/v1/new.h", ""},
		{"op/api/v1/tagged.go", "package v1"},
		{"replaced/pkg/util/json/json.go", "package json // edited"},
		{"replaced/new/v1/types.go", "package v1"},
		{"unimported/go.mod", "module example.com/unimported // edited"},
		{"go.env", "GOFLAGS=-tags=special"},
	} {
		g.Expect(store()).To(gomega.Succeed())
		g.Expect(hits(open())).To(gomega.BeTrue(), "before %s", change[0])
		fixture.Write(t, root, change[0], change[1])
		g.Expect(hits(open())).To(gomega.BeFalse(), change[0])
	}

	fixture.Write(t, root, "op/api/v1/tagged.go", "package v1\nimport _ \"example.com/op/later\"")
	t.Setenv("GOPROXY", "off")
	g.Expect(store()).To(gomega.MatchError(gomega.ContainSubstring("does not find the package example.com/op/later")))
}
