package tags

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// checkConstantSources type-checks the packages that constants take their values from, as in Fast Mode = other.Fast.
// The loader checks only what types refer to, and would leave such a value unknown.
func checkConstantSources(prog *load.Program) {
	seen, visited := map[*loader.Package]bool{}, map[*loader.Package]bool{}
	var visit func(*loader.Package)
	visit = func(pkg *loader.Package) {
		if visited[pkg] || !prog.IsOwn(pkg.PkgPath) {
			return
		}
		visited[pkg] = true
		// Imports come first, since the check of a package takes in those that its types refer to.
		for _, path := range slices.Sorted(maps.Keys(pkg.Imports())) {
			visit(pkg.Imports()[path])
		}
		if prog.Markers(pkg.PkgPath).ReadsConstants() {
			checkWithSources(prog, pkg, seen)
		}
	}
	for _, root := range prog.Roots {
		visit(root)
	}
}

func checkWithSources(prog *load.Program, pkg *loader.Package, seen map[*loader.Package]bool) {
	// A package that is checked already has the values that it will ever have.
	if seen[pkg] || pkg.TypesInfo != nil {
		return
	}
	seen[pkg] = true
	pkg.NeedSyntax()
	for _, file := range pkg.Syntax {
		for _, decl := range file.Decls {
			if gen, ok := decl.(*ast.GenDecl); !ok || gen.Tok != token.CONST {
				continue
			}
			for node := range ast.Preorder(decl) {
				if selector, ok := node.(*ast.SelectorExpr); ok {
					if source := importedAs(pkg, file, types.ExprString(selector.X)); source != nil {
						checkWithSources(prog, source, seen)
					}
				}
			}
		}
	}
	prog.Checker.Check(pkg)
}

// importedAs returns the package that a file imports under a name, or nil.
func importedAs(pkg *loader.Package, file *ast.File, name string) *loader.Package {
	for _, spec := range file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // the parser has read it
		imported := pkg.Imports()[path]
		if imported != nil && cmp.Or(spec.Name, ast.NewIdent(imported.Name)).Name == name {
			return imported
		}
	}
	return nil
}

// jsonOf returns the value of a constant as Go writes it.
func jsonOf(c *types.Const) (string, error) {
	if goSide := (&model.Go{Type: c.Type()}); goSide.HasMethod("MarshalJSON") || goSide.HasMethod("MarshalText") {
		return "", fmt.Errorf("the type of %s encodes itself, so its constants do not show what it writes; "+
			"give the values in a kubebuilder marker", c.Name())
	}
	var value any
	switch c.Val().Kind() {
	case constant.String, constant.Bool, constant.Int:
		value = constant.Val(c.Val())
	case constant.Float:
		value, _ = constant.Float64Val(c.Val())
	default:
		return "", fmt.Errorf("cannot work out the value of %s; write it as a literal", c.Name())
	}
	data, err := json.Marshal(value)
	return string(data), err
}

// constantsOf returns the constants of n's type in that type's package, but for those with +k8s:enumExclude.
func (a *applier) constantsOf(n *model.Node) (found []model.Constant, err error) {
	if n.Go == nil {
		return nil, errors.New("applies to a Go type")
	}
	named, ok := n.Go.Base().(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return nil, errors.New("applies to a named type, such as type Mode string")
	}
	return a.constantsOfType(named)
}

func (a *applier) constantsOfType(named *types.Named) (found []model.Constant, _ error) {
	pkg := named.Obj().Pkg()
	for _, name := range pkg.Scope().Names() {
		c, ok := pkg.Scope().Lookup(name).(*types.Const)
		// +k8s:enumExclude is the only marker that a constant can have.
		if !ok || !types.Identical(c.Type(), named) || len(a.Program.Markers(pkg.Path()).On(c.Pos())) > 0 {
			continue
		}
		value, err := jsonOf(c)
		if err != nil {
			return nil, err
		}
		found = append(found, model.Constant{Name: name, JSON: value})
	}
	return found, nil
}

// enumOf returns the members that an enum tag gives to n, as JSON, sorted as controller-gen sorts them.
func (a *applier) enumOf(u use, n *model.Node) (members []string, _ error) {
	constants, err := a.constantsOf(n)
	if marked := a.typeBelow(u.marker); marked != nil && len(constants) == 0 {
		// A type such as type Speed Mode has the markers of Mode, and no constants of its own.
		constants, err = a.constantsOfType(marked)
	}
	if err != nil {
		return nil, err
	}
	if len(constants) == 0 {
		return nil, errors.New("the type has no constants in its package")
	}
	for _, c := range constants {
		members = append(members, c.JSON)
	}
	slices.Sort(members)
	return slices.Compact(members), nil
}

// typeBelow returns the named type whose declaration has the marker, or nil.
func (a *applier) typeBelow(m model.Marker) *types.Named {
	scope := a.Program.Package(m.Package).Types.Scope()
	for _, name := range scope.Names() {
		obj, isType := scope.Lookup(name).(*types.TypeName)
		isMarker := func(other model.Marker) bool { return other.Pos == m.Pos }
		if isType && slices.ContainsFunc(a.Program.Markers(m.Package).On(obj.Pos()), isMarker) {
			named, _ := types.Unalias(obj.Type()).(*types.Named)
			return named
		}
	}
	return nil
}

func (a *applier) applyEnum(u use) error {
	members, err := a.enumOf(u, u.node)
	if err != nil {
		return err
	}
	listed := u.node.Schema.Enum
	if pos, isListed := u.node.Origin(model.Setting{Keyword: "enum"}); !isListed {
		listed = nil // controller-tools has read the tag, in another module.
	} else if isAimed(u.node, pos) {
		return nil
	}
	for _, member := range listed {
		if !slices.Contains(members, string(member.Raw)) {
			return fmt.Errorf("the Enum of %s lists %s, which is no constant of the type", u.node.Path, member.Raw)
		}
	}
	if len(listed) > 0 {
		return nil // A field may take only some of its type's values.
	}
	return a.edit(u, func(s *schema) {
		s.Enum = nil
		for _, member := range members {
			s.Enum = append(s.Enum, apiextv1.JSON{Raw: []byte(member)})
		}
	})
}

// isAimed reports whether the marker at pos is a +crdsmith:at above n, which has the last word.
func isAimed(n *model.Node, pos token.Position) bool {
	m, _ := n.MarkerAt(pos)
	_, aimed := m.Value.(marker.At)
	return aimed
}

// applyDefault applies +default=ref(NAME), where NAME is Const, pkg.Const or import/path.Const.
func (a *applier) applyDefault(u use) error {
	pkg, name := a.Program.Package(u.marker.Package), u.Value
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		qualifier := name[:dot]
		pkg, name = a.packageNamed(pkg, u.marker.Pos, qualifier), name[dot+1:]
		if pkg == nil {
			return fmt.Errorf("the API packages do not import %s", qualifier)
		}
		checkWithSources(a.Program, pkg, map[*loader.Package]bool{})
	}
	scope := pkg.Types.Scope()
	c, ok := scope.Lookup(name).(*types.Const)
	if !ok {
		return fmt.Errorf("package %s has no constant %s%s", pkg.Name, name, text.DidYouMean(name, scope.Names()))
	}
	value, err := jsonOf(c)
	if err != nil {
		return err
	}
	if u.node.Go != nil && u.node.Go.Name() == "k8s.io/apimachinery/pkg/apis/meta/v1.Duration" {
		value = durationOf(c, value)
	}
	old := u.node.Schema.Default
	if old != nil && string(old.Raw) != value && !u.tag().Aimed {
		if pos, _ := u.node.Origin(model.Setting{Keyword: "default"}); isAimed(u.node, pos) {
			return nil
		}
		return noEffect("another marker gives the default " + string(old.Raw))
	}
	return a.edit(u, func(s *schema) { s.Default = &apiextv1.JSON{Raw: []byte(value)} })
}

// durationOf returns a time.Duration constant as metav1.Duration writes it, and any other as it is.
func durationOf(c *types.Const, value string) string {
	if nanoseconds, exact := constant.Int64Val(constant.ToInt(c.Val())); exact && c.Type().String() == "time.Duration" {
		return strconv.Quote(time.Duration(nanoseconds).String())
	}
	return value
}

// packageNamed returns the package that a qualifier stands for in the file at pos: an import's name, or any path.
func (a *applier) packageNamed(from *loader.Package, pos token.Position, qualifier string) *loader.Package {
	for _, file := range from.Syntax {
		if a.Program.Fset.Position(file.Pos()).Filename == pos.Filename {
			if imported := importedAs(from, file, qualifier); imported != nil {
				return imported
			}
		}
	}
	return a.Program.Package(qualifier)
}

// noteConstants tells the model the constants behind each enum of the authors' own types, for the rule enum.
func (a *applier) noteConstants() {
	for n := range a.kind.Root.All() {
		if n.Go == nil || len(n.Schema.Enum) == 0 {
			continue
		}
		named, ok := n.Go.Base().(*types.Named)
		if ok && named.Obj().Pkg() != nil && a.Program.IsOwn(named.Obj().Pkg().Path()) && !a.takesSome(n) {
			// Constants that do not show what Go writes say nothing about the enum.
			n.Go.Constants, _ = a.constantsOfType(named)
		}
	}
}

// takesSome reports whether the type of n has an enum, of which the field chooses some values.
func (a *applier) takesSome(n *model.Node) bool {
	pos, isMarked := n.Origin(model.Setting{Keyword: "enum"})
	ofType := a.TypeMarkers(n.Go.Type)
	isOrigin := func(m model.Marker) bool { return m.Pos == pos }
	return isMarked && slices.ContainsFunc(ofType, marker.IsEnum) && !slices.ContainsFunc(ofType, isOrigin)
}
