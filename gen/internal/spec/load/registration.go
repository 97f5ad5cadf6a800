package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"

	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Registrations returns what a package's SchemeGroupVersion and GroupVersion are set to. It reads
// syntax, since the type checker has not seen a package that is imported only for its constants.
func (p *Program) Registrations(pkg *loader.Package) (found []model.Registration) {
	for _, name := range []string{"SchemeGroupVersion", "GroupVersion"} {
		value := declaredValue(pkg, token.VAR, name)
		literal, ok := value.(*ast.CompositeLit)
		if !ok {
			continue
		}
		r := model.Registration{Name: name, Pos: p.Fset.Position(literal.Pos())}
		r.Group = constantString(pkg, fieldOf(literal, 0, "Group"), maxConstantDepth)
		r.Version = constantString(pkg, fieldOf(literal, 1, "Version"), maxConstantDepth)
		found = append(found, r)
	}
	return found
}

// fieldOf returns what a struct literal gives a field, by its name or by its place, or nil.
func fieldOf(literal *ast.CompositeLit, place int, name string) ast.Expr {
	for i, element := range literal.Elts {
		pair, isKeyed := element.(*ast.KeyValueExpr)
		switch {
		case isKeyed && types.ExprString(pair.Key) == name:
			return pair.Value
		case !isKeyed && i == place:
			return element
		}
	}
	return nil
}

// maxConstantDepth ends the search in constants that are defined as each other.
const maxConstantDepth = 8

// constantString returns the value of an expression in pkg, or "" unless it is made of string constants.
func constantString(pkg *loader.Package, e ast.Expr, depth int) string {
	if depth == 0 {
		return ""
	}
	switch e := e.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(e.Value)
		return text
	case *ast.BinaryExpr:
		left, right := constantString(pkg, e.X, depth-1), constantString(pkg, e.Y, depth-1)
		if left != "" && right != "" {
			return left + right
		}
	case *ast.Ident:
		value := declaredValue(pkg, token.CONST, e.Name)
		return constantString(pkg, value, depth-1)
	case *ast.SelectorExpr:
		if imported := importedAs(pkg, e.X); imported != nil {
			return constantString(imported, e.Sel, depth-1)
		}
	}
	return ""
}

// declaredValue returns what a constant or a variable of pkg is set to, or nil.
func declaredValue(pkg *loader.Package, sort token.Token, name string) ast.Expr {
	pkg.NeedSyntax()
	for _, file := range pkg.Syntax {
		for _, decl := range file.Decls {
			group, ok := decl.(*ast.GenDecl)
			if !ok || group.Tok != sort {
				continue
			}
			for _, spec := range group.Specs {
				spec := spec.(*ast.ValueSpec)
				for i, declared := range spec.Names {
					if declared.Name == name && len(spec.Values) == len(spec.Names) {
						return spec.Values[i]
					}
				}
			}
		}
	}
	return nil
}

// importedAs returns the package that an identifier in pkg stands for, or nil.
func importedAs(pkg *loader.Package, e ast.Expr) *loader.Package {
	name, ok := e.(*ast.Ident)
	if !ok {
		return nil
	}
	for _, file := range pkg.Syntax {
		if name.Pos() < file.FileStart || name.Pos() > file.FileEnd {
			continue
		}
		for _, spec := range file.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			imported := pkg.Imports()[path]
			if imported == nil {
				continue
			}
			if spec.Name.String() == name.Name || spec.Name == nil && imported.Name == name.Name {
				return imported
			}
		}
	}
	return nil
}
