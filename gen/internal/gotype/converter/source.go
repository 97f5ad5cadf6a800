package converter

import (
	"bytes"
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strconv"

	"golang.org/x/tools/go/packages"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// SetUpName names the functions that prepare what a conversion otherwise gets from main.
const SetUpName = "SetUpConversions"

// source is what the project's files say about converters. They are only parsed: to type-check them would take
// all of controller-runtime.
type source struct {
	fset *token.FileSet
	// made has the calls of NewHubSpokeConverter, and passed the arguments of WithConverter.
	made, passed []expression
	setUp        []probe.Symbol
}

type file struct {
	*ast.File
	pkg     *packages.Package
	content []byte
}

// expression is one that gives a converter.
type expression struct {
	ast.Expr
	file *file
	decl ast.Decl
	pos  token.Position
	// object is the &v1.Widget{} that says which kind it is for.
	object ast.Expr
}

// readSource reads the packages of prog, and the rest of their module if that is the user's own.
func readSource(prog *load.Program) (*source, error) {
	var all []*packages.Package
	searched := map[string]bool{}
	for _, root := range prog.Roots {
		switch m := root.Module; {
		case m == nil || !m.Main:
			all = append(all, root.Package)
		case !searched[m.Dir]:
			searched[m.Dir] = true
			own, err := packagesIn(prog, m.Dir)
			if err != nil {
				return nil, fmt.Errorf("looking for conversions: %w", err)
			}
			all = append(all, own...)
		}
	}
	s := &source{fset: token.NewFileSet()}
	for _, pkg := range all {
		for _, name := range pkg.GoFiles {
			if err := s.read(pkg, name); err != nil {
				return nil, fmt.Errorf("looking for conversions: %w", err)
			}
		}
	}
	return s, nil
}

func packagesIn(prog *load.Program, moduleDir string) ([]*packages.Package, error) {
	cfg, err := prog.Go.Config(context.Background(), packages.NeedName|packages.NeedFiles|packages.NeedModule)
	if err != nil {
		return nil, err
	}
	cfg.Dir = moduleDir
	return packages.Load(cfg, "./...")
}

func (s *source) read(pkg *packages.Package, name string) error {
	content, err := os.ReadFile(name)
	mentioned := func(word string) bool { return bytes.Contains(content, []byte(word)) }
	if err != nil || !slices.ContainsFunc([]string{"NewHubSpokeConverter", "WithConverter", SetUpName}, mentioned) {
		return err
	}
	syntax, err := parser.ParseFile(s.fset, name, content, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	f := &file{syntax, pkg, content}
	for _, decl := range f.Decls {
		fn, isFunc := decl.(*ast.FuncDecl)
		if isFunc && fn.Name.Name == SetUpName && fn.Recv == nil && fn.Type.Params.NumFields() == 0 &&
			pkg.Name != "main" {
			s.setUp = append(s.setUp, probe.Symbol{Package: pkg.PkgPath, Name: SetUpName})
		}
		for node := range ast.Preorder(decl) {
			if call := callOf(node, "NewHubSpokeConverter"); call != nil {
				s.made = append(s.made, expression{call, f, decl, s.fset.Position(call.Pos()), call.Args[0]})
			}
			if call := callOf(node, "WithConverter"); call != nil {
				argument := call.Args[0]
				pos := s.fset.Position(argument.Pos())
				s.passed = append(s.passed, expression{argument, f, decl, pos, webhookObject(call)})
			}
		}
	}
	return nil
}

// callOf returns node if it is a call, with arguments, of a package's function or a method with that name.
func callOf(node ast.Node, name string) *ast.CallExpr {
	call, ok := node.(*ast.CallExpr)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	function := call.Fun
	if instance, ok := function.(*ast.IndexExpr); ok {
		function = instance.X
	}
	if selector, ok := function.(*ast.SelectorExpr); ok && selector.Sel.Name == name {
		return call
	}
	return nil
}

// webhookObject returns the object with which a chain of calls on a webhook builder starts, or nil.
func webhookObject(chain *ast.CallExpr) ast.Expr {
	for node := range ast.Preorder(chain.Fun) {
		if call := callOf(node, "NewWebhookManagedBy"); call != nil {
			return call.Args[len(call.Args)-1]
		}
	}
	return nil
}

func (s *source) converterOf(versions []*model.Kind) (expression, bool) {
	for _, e := range slices.Concat(s.made, s.passed) {
		if slices.ContainsFunc(versions, e.isFor) {
			return e, true
		}
	}
	return expression{}, false
}

func (e expression) isFor(kind *model.Kind) bool {
	if e.object == nil {
		return false
	}
	for node := range ast.Preorder(e.object) {
		switch name := node.(type) {
		case *ast.SelectorExpr:
			qualifier, ok := name.X.(*ast.Ident)
			return ok && name.Sel.Name == kind.Name && e.file.importsAs(kind.Package, qualifier.Name)
		case *ast.Ident:
			if name.Name == kind.Name {
				return e.file.pkg.PkgPath == kind.Package.Path
			}
		}
	}
	return false
}

func (f *file) importsAs(pkg *model.Package, name string) bool {
	return slices.ContainsFunc(f.Imports, func(spec *ast.ImportSpec) bool {
		path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		if spec.Name != nil {
			return path == pkg.Path && spec.Name.Name == name
		}
		return path == pkg.Path && pkg.Name == name
	})
}

// export returns a name by which the probe can reach e. If e has none, its file gets a variable, in replaced.
func (e expression) export(replaced map[string][]byte) (symbol probe.Symbol, whyNot string) {
	pkg := e.file.pkg
	if pkg.Name == "main" {
		return symbol, "it is made in package main, which cannot be imported"
	}
	if name := e.variable(); token.IsExported(name) {
		return probe.Symbol{Package: pkg.PkgPath, Name: name}, ""
	}
	if pkg.Module == nil || !pkg.Module.Main {
		return symbol, "it is in a dependency, and no exported variable holds it"
	}
	if local := e.local(); local != "" {
		return symbol, "it is made from " + local + ", which exists only while its function runs"
	}
	content, ok := replaced[e.pos.Filename]
	if !ok {
		content = slices.Clone(e.file.content)
	}
	name := "Crdsmith" + strconv.Itoa(int(e.Pos()))
	text := e.file.content[e.pos.Offset:][:e.End()-e.Pos()]
	replaced[e.pos.Filename] = fmt.Appendf(content, "\nvar %s = %s\n", name, text)
	return probe.Symbol{Package: pkg.PkgPath, Name: name}, ""
}

// variable returns the package-level variable whose value is e, or "".
func (e expression) variable() string {
	decl, ok := e.decl.(*ast.GenDecl)
	if !ok {
		return ""
	}
	for _, spec := range decl.Specs {
		if v, ok := spec.(*ast.ValueSpec); ok && slices.Contains(v.Values, e.Expr) {
			return v.Names[slices.Index(v.Values, e.Expr)].Name
		}
	}
	return ""
}

// local returns a name that e uses and that the function around it declares, or "".
func (e expression) local() string {
	outer, inner := map[string]bool{}, map[string]bool{}
	for node := range ast.Preorder(e.decl) {
		for _, name := range declaredBy(node) {
			switch {
			case name.Pos() >= e.Pos() && name.Pos() < e.End():
				inner[name.Name] = true
			case name.Pos() < e.Pos():
				outer[name.Name] = true
			}
		}
	}
	selected := map[*ast.Ident]bool{}
	for node := range ast.Preorder(e.Expr) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			selected[selector.Sel] = true
		}
		if name, ok := node.(*ast.Ident); ok && !selected[name] && outer[name.Name] && !inner[name.Name] {
			return name.Name
		}
	}
	return ""
}

func declaredBy(node ast.Node) (names []*ast.Ident) {
	switch node := node.(type) {
	case *ast.Field:
		return node.Names
	case *ast.DeclStmt:
		for inner := range ast.Preorder(node) {
			if spec, ok := inner.(*ast.ValueSpec); ok {
				names = append(names, spec.Names...)
			}
		}
	case *ast.AssignStmt:
		for _, left := range node.Lhs {
			if name, ok := left.(*ast.Ident); ok && node.Tok == token.DEFINE {
				names = append(names, name)
			}
		}
	}
	return names
}
