package clients

import (
	"go/ast"
	"go/token"
	gotypes "go/types"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
)

// comments finds the comments of a declaration the way gengo does: by the line
// on which they end.
type comments struct {
	program *load.Program
	indexed map[string]bool
	byEnd   map[line]*ast.CommentGroup
}

type line struct {
	file   string
	number int
}

// above returns the doc comment of obj, and the detached comment before that,
// which is where markers often stand.
func (c *comments) above(obj gotypes.Object) (doc, detached []string) {
	pkg := c.program.Package(obj.Pkg().Path())
	if pkg == nil {
		return nil, nil
	}
	before := func(pos token.Pos, lines int) line {
		position := c.program.Fset.Position(pos)
		return line{position.Filename, position.Line - lines}
	}
	if !c.indexed[pkg.PkgPath] {
		c.indexed[pkg.PkgPath] = true
		for _, file := range pkg.Syntax {
			for _, group := range file.Comments {
				c.byEnd[before(group.End(), 0)] = group
			}
		}
	}
	start := obj.Pos()
	group := c.byEnd[before(start, 1)]
	if group != nil {
		start = group.Pos()
	}
	return commentLines(group), commentLines(c.byEnd[before(start, 2)])
}

// packageComments returns the comments that may hold a package's tags: all of
// doc.go, as for gengo, and those above a package clause, as for kubebuilder.
func packageComments(pkg *loader.Package) (groups []*ast.CommentGroup) {
	for _, file := range pkg.Syntax {
		isDoc := filepath.Base(pkg.Fset.Position(file.Package).Filename) == "doc.go"
		for _, group := range file.Comments {
			if isDoc || group.Pos() < file.Package {
				groups = append(groups, group)
			}
		}
	}
	return groups
}

func commentLines(group *ast.CommentGroup) []string {
	text := strings.TrimRight(group.Text(), "\n")
	if text == "" {
		return nil
	}
	// Clipped, because generators that run side by side append to it.
	return slices.Clip(strings.Split(text, "\n"))
}
