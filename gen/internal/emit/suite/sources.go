package suite

import (
	"errors"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/suiterun/sourceline"
)

// anchors names positions in the project's own Go files.
type anchors struct {
	dir   string
	files map[string]*sourceline.File
	err   error
}

func newAnchors(dir string) *anchors { return &anchors{dir: dir, files: map[string]*sourceline.File{}} }

// of stands in the nearest field of the project for what a dependency declares,
// whose files lie elsewhere on each machine.
func (a *anchors) of(n *model.Node, marker token.Position) (source, relative string) {
	for ; n != nil && source == ""; n = n.Parent {
		source, _ = a.at(n.Pos)
	}
	declaration, distance := a.at(marker)
	if declaration == source {
		return source, distance
	}
	if file, name, ok := strings.Cut(declaration, "#"); ok && strings.HasPrefix(source, file+"#") {
		return source, "#" + name + distance
	}
	return source, declaration + distance
}

func (a *anchors) at(pos token.Position) (declaration, distance string) {
	rel, err := filepath.Rel(a.dir, pos.Filename)
	if rel = filepath.ToSlash(rel); err != nil || !filepath.IsLocal(rel) || strings.HasPrefix(rel, "vendor/") || strings.Contains(rel, "@") {
		return "", ""
	}
	file, ok := a.files[rel]
	if !ok {
		file, err = sourceline.Read(pos.Filename)
		a.files[rel], a.err = file, errors.Join(a.err, err)
	}
	if file == nil {
		return "", ""
	}
	name, distance := file.Of(pos.Line)
	if name == "" {
		return "", ""
	}
	return rel + "#" + name, distance
}

// neighbours is what the hand-written files in the suite's folder have settled.
type neighbours struct {
	pkg         string
	hasTestMain bool
}

func readNeighbours(dir string) (neighbours, error) {
	n := neighbours{pkg: "validation_test"}
	files, err := emit.Neighbours(token.NewFileSet(), dir)
	for _, file := range files {
		n.pkg = strings.TrimSuffix(file.Name.Name, "_test") + "_test"
		n.hasTestMain = n.hasTestMain || slices.ContainsFunc(file.Decls, func(d ast.Decl) bool {
			f, ok := d.(*ast.FuncDecl)
			return ok && f.Recv == nil && f.Name.Name == "TestMain"
		})
	}
	return n, err
}
