// Package sourceline names a line of Go source by the declaration that it belongs
// to, as Type.Field-2. Unlike a line number, that survives edits elsewhere in the file.
package sourceline

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strconv"
	"strings"
)

// File is the type and field declarations of one Go file.
type File struct {
	path  string
	lines [][]byte
	decls []decl // in the order of the file
}

type decl struct {
	name string
	line int
}

// Read parses a Go file.
func Read(path string) (*File, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, lines: bytes.Split(source, []byte("\n"))}
	ast.Inspect(tree, func(n ast.Node) bool {
		spec, ok := n.(*ast.TypeSpec)
		if ok {
			f.declare(fset, spec.Name.Name, spec.Pos(), spec.Type)
		}
		return !ok
	})
	return f, nil
}

// declare records a type or a field, and if its type is written out as a struct, the fields of that.
func (f *File) declare(fset *token.FileSet, name string, at token.Pos, typ ast.Expr) {
	f.decls = append(f.decls, decl{name, fset.PositionFor(at, false).Line})
	s, ok := typ.(*ast.StructType)
	if !ok {
		return
	}
	for _, field := range s.Fields.List {
		fieldName := types.ExprString(field.Type)
		if len(field.Names) > 0 {
			fieldName = field.Names[0].Name
		}
		f.declare(fset, name+"."+fieldName, field.Pos(), field.Type)
	}
}

// Of returns the first declaration at or after a line, and the distance from it, such as -2.
// The distance is empty on the declaration's own line.
func (f *File) Of(line int) (name, distance string) {
	i, _ := slices.BinarySearchFunc(f.decls, line, func(d decl, line int) int { return cmp.Compare(d.line, line) })
	switch {
	case i == len(f.decls):
		return "", ""
	case f.decls[i].line == line:
		return f.decls[i].name, ""
	}
	return f.decls[i].name, strconv.Itoa(line - f.decls[i].line)
}

// Resolve returns the position of a name followed by its distance: that of the marker, if the line has one.
func (f *File) Resolve(reference string) (token.Position, error) {
	name, above, _ := strings.Cut(reference, "-")
	i := slices.IndexFunc(f.decls, func(d decl) bool { return d.name == name })
	distance, err := strconv.Atoi(cmp.Or(above, "0"))
	if i < 0 || err != nil || distance < 0 || distance >= f.decls[i].line {
		return token.Position{}, fmt.Errorf("%s has no %s", f.path, reference)
	}
	line := f.decls[i].line - distance
	text := f.lines[line-1]
	column := len(text) - len(bytes.TrimLeft(text, " \t"))
	plus := bytes.IndexByte(text, '+')
	if plus >= 0 && distance > 0 {
		column = plus
	}
	return token.Position{Filename: f.path, Line: line, Column: column + 1}, nil
}
