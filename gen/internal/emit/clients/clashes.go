package clients

import (
	"go/ast"
	"go/parser"
	"go/token"
	gotypes "go/types"
	"path"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
)

// The generators make names by adding words to the authors' own, and do not look whether the result is taken. So a
// field Cache gets the method WithCache, even beside a field WithCache.

// declaredName is a name in a generated package. owner is the type that has it as a field or a method, if any.
type declaredName struct{ folder, owner, name string }

// reportClashes reports each name that the files declare twice, at the authors' declaration that it comes from.
func (b *bridge) reportClashes(files output.Files) error {
	seen := map[declaredName]bool{}
	blamed := map[gotypes.Object]bool{}
	for _, name := range files.Paths() {
		file, err := parser.ParseFile(token.NewFileSet(), name, files[name], parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, d := range declaredIn(path.Dir(name), file) {
			if !seen[d] {
				seen[d] = true
				continue
			}
			if obj := b.sourceOf(d); !blamed[obj] {
				blamed[obj] = true
				b.Problems.Errorf(b.Program.Fset.Position(obj.Pos()), "the clients would declare %s twice, in %s; "+
					"give %s another Go name"+orSwitchOff, d.name, name, obj.Name())
			}
		}
	}
	return nil
}

func declaredIn(folder string, file *ast.File) (names []declaredName) {
	add := func(owner string, idents ...*ast.Ident) {
		for _, ident := range idents {
			if ident.Name != "_" && ident.Name != "init" {
				names = append(names, declaredName{folder, owner, ident.Name})
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			owner := ""
			if node.Recv != nil {
				owner = strings.TrimPrefix(gotypes.ExprString(node.Recv.List[0].Type), "*")
			}
			add(owner, node.Name)
		case *ast.ValueSpec:
			add("", node.Names...)
		case *ast.TypeSpec:
			add("", node.Name)
			if st, isStruct := node.Type.(*ast.StructType); isStruct {
				for _, field := range st.Fields.List {
					add(node.Name.Name, field.Names...)
				}
			}
		}
		return false
	})
	return names
}

// sourceOf returns the type with the longest name that is a part of d's, or its field of that very name.
func (b *bridge) sourceOf(d declaredName) gotypes.Object {
	whole := strings.ToLower(d.owner + " " + d.name)
	var source gotypes.Object
	longest := 0
	for _, p := range b.packages {
		scope := p.source.Types.Scope()
		// If no name fits, the first type that has a client takes the blame.
		if names := p.clientTypes(); source == nil && len(names) > 0 {
			source = scope.Lookup(names[0])
		}
		for _, name := range scope.Names() {
			obj, isType := scope.Lookup(name).(*gotypes.TypeName)
			score := len(name)
			if path.Base(d.folder) == p.version {
				score += len(whole) // The same type may be in several versions.
			}
			if isType && score > longest && strings.Contains(whole, strings.ToLower(name)) {
				source, longest = obj, score
			}
		}
	}
	field, _, _ := gotypes.LookupFieldOrMethod(source.Type(), true, nil, d.name)
	if _, isField := field.(*gotypes.Var); isField && b.Program.IsOwn(field.Pkg().Path()) {
		return field
	}
	return source
}
