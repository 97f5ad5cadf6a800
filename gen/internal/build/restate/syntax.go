package restate

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// place is where a type is written.
type place struct {
	pkg *loader.Package
	pos token.Pos
	// mendable is set if that is also the place to mend a fault in it.
	mendable bool
	// cutsCycle is set at a field whose markers give it a schema even if its type contains itself.
	cutsCycle bool
}

// typed records that expr stands for t.
func (at place) typed(expr ast.Expr, t types.Type) ast.Expr {
	at.pkg.TypesInfo.Types[expr] = types.TypeAndValue{Type: t}
	return expr
}

func (at place) ident(name string, t types.Type) ast.Expr {
	return at.typed(&ast.Ident{NamePos: at.pos, Name: name}, t)
}

// syntax returns an expression from which controller-tools makes the schema of t.
func (r *Restater) syntax(t types.Type, at place) (ast.Expr, *fault) {
	switch t := t.(type) {
	case *types.Basic:
		return at.ident(t.Name(), t), r.vetBasic(t)
	case *types.Pointer:
		elem, f := r.syntax(t.Elem(), at)
		return at.typed(&ast.StarExpr{Star: at.pos, X: elem}, t), f
	case *types.Slice:
		elem, f := r.syntax(t.Elem(), at)
		return at.typed(&ast.ArrayType{Lbrack: at.pos, Elt: elem}, t), f
	case *types.Array:
		elem, f := r.syntax(t.Elem(), at)
		return at.typed(&ast.ArrayType{Lbrack: at.pos, Len: &ast.Ellipsis{}, Elt: elem}, t), f
	case *types.Map:
		if f := vetKey(t.Key()); f != nil {
			return nil, f
		}
		elem, f := r.syntax(t.Elem(), at)
		key := at.ident("string", types.Typ[types.String])
		return at.typed(&ast.MapType{Map: at.pos, Key: key, Value: elem}, t), f
	case *types.Interface:
		if !t.Empty() {
			return nil, isInterface
		}
		return r.anyJSON(at), nil
	case *types.Struct:
		return nil, anonymousStruct
	case declared:
		return r.reference(t, at)
	case nil:
		return nil, doesNotCompile
	}
	return nil, notData(t)
}

// reference is syntax for a declared type.
func (r *Restater) reference(t declared, at place) (ast.Expr, *fault) {
	if t.Obj().Pkg() == nil {
		return r.syntax(t.Underlying(), at)
	}
	if isRawBytes(t) {
		return r.anyJSON(at), nil
	}
	if target, ok := r.seenThrough(t, at); ok {
		r.transparent[t.Obj()] = true
		return r.reference(target, at)
	}
	d := r.declare(t)
	_, isBasic := t.Underlying().(*types.Basic)
	_, isStruct := t.Underlying().(*types.Struct)
	leftToInstall := isStruct && r.mendable(t) // That rule explains a cycle in the authors' own structs.
	switch {
	case d.fault != nil && isBasic && r.parser.PackageOverrides[d.ident.Package.PkgPath] != nil:
		return r.syntax(t.Underlying(), at) // controller-tools reads nothing in the package of Quantity.
	case d.fault != nil:
		return nil, d.fault
	case d.busy && !at.cutsCycle && !leftToInstall:
		return nil, recursive(t)
	}
	schemaType := r.schemaType(t)
	isLocal := d.ident.Package == at.pkg
	// An alias or a type argument may lead to a package that this one does not import.
	at.pkg.Imports()[d.ident.Package.PkgPath] = d.ident.Package
	if !readsAsItIs(t, schemaType, isLocal) {
		r.referred = append(r.referred, d.ident)
		link := crd.TypeRefLink(d.ident.Package.PkgPath, d.ident.Name)
		return r.standIn(apiextv1.JSONSchemaProps{Ref: &link}, schemaType, at), nil
	}
	if isLocal {
		return at.ident(d.ident.Name, t), nil
	}
	qualifier := &ast.Ident{NamePos: at.pos, Name: d.ident.Package.Name}
	return at.typed(&ast.SelectorExpr{X: qualifier, Sel: &ast.Ident{NamePos: at.pos, Name: d.ident.Name}}, t), nil
}

// isRawBytes reports whether t is a json.RawMessage, whose bytes are JSON and not base64.
func isRawBytes(t declared) bool {
	_, isSlice := t.Underlying().(*types.Slice)
	record := known.Lookup(types.Unalias(t))
	_, isNamed := t.(*types.Named)
	return isNamed && isSlice && record != nil && record.Raw
}

// seenThrough returns the named type behind an alias if, as for controller-gen, the alias's comment does not count.
func (r *Restater) seenThrough(t declared, at place) (*types.Named, bool) {
	alias, isAlias := t.(*types.Alias)
	if !isAlias || alias.Obj().Pkg() != at.pkg.Types {
		return nil, false
	}
	target, isNamed := alias.Rhs().(*types.Named)
	_, info := r.original(t)
	markersCount := r.Harden && info != nil && len(info.Markers) > 0
	return target, isNamed && !markersCount
}

// readsAsItIs reports whether controller-tools follows a reference to t. It takes each slice for an array, although
// that of a net.IP is a string. And it lets markers apply to a named string or number only in its own package.
func readsAsItIs(t declared, schemaType string, isLocal bool) bool {
	if _, isNamed := t.(*types.Named); !isNamed || t.TypeArgs().Len() > 0 {
		return false
	}
	switch t.Underlying().(type) {
	case *types.Slice:
		return schemaType == "array"
	case *types.Map:
		return schemaType == "object"
	case *types.Basic:
		return isLocal
	case *types.Array, *types.Pointer:
		return false
	}
	return true
}

// schemaType returns the type in the schema of t, which decides the markers that a field may have. It is empty for
// a struct, as for controller-gen.
func (r *Restater) schemaType(t types.Type) string {
	var passed []types.Type
	for !slices.Contains(passed, t) {
		passed = append(passed, t)
		switch u := t.(type) {
		case *types.Pointer:
			t = u.Elem()
		case declared:
			if _, info := r.original(u); info != nil && hasTypeMarker(info.Markers) {
				return string(info.Markers.Get(typeMarker).(crdmarkers.Type))
			}
			if writesText(u) {
				return "string"
			}
			if isRawBytes(u) {
				return ""
			}
			t = r.Definition(u)
		default:
			return literalType(t)
		}
	}
	return ""
}

// literalType is schemaType for a type that has no name.
func literalType(t types.Type) string {
	switch t := t.(type) {
	case *types.Slice:
		// controller-gen tells []byte from []uint8.
		if t.Elem() == types.Universe.Lookup("byte").Type() {
			return "string"
		}
		return "array"
	case *types.Array:
		return "array"
	case *types.Map:
		return "object"
	case *types.Basic:
		for name, basic := range basics {
			if t.Info()&basic.Info() != 0 {
				return name
			}
		}
	}
	return ""
}

// basics has a Go type for each scalar type of a schema.
var basics = map[string]*types.Basic{
	"string": types.Typ[types.String], "boolean": types.Typ[types.Bool],
	"integer": types.Typ[types.Int], "number": types.Typ[types.Float64],
}

func (r *Restater) anyJSON(at place) ast.Expr {
	return r.standIn(apiextv1.JSONSchemaProps{XPreserveUnknownFields: new(true)}, "", at)
}

// standIn declares a type with a given schema. controller-tools reads the schema's type from the Go type.
func (r *Restater) standIn(schema apiextv1.JSONSchemaProps, schemaType string, at place) ast.Expr {
	name := r.standInName()
	ident := crd.TypeIdent{Package: at.pkg, Name: name}
	r.parser.Schemata[ident] = schema
	r.parser.Types[ident] = &markers.TypeInfo{Name: name, RawSpec: &ast.TypeSpec{Name: ast.NewIdent(name)}}
	if basic := basics[schemaType]; basic != nil {
		return at.ident(name, basic) // under another name than its own, that is an alias
	}
	var underlying types.Type = types.NewStruct(nil, nil)
	switch schemaType {
	case "array":
		underlying = types.NewSlice(underlying)
	case "object":
		underlying = types.NewMap(types.Typ[types.String], underlying)
	}
	return at.ident(name, types.NewNamed(types.NewTypeName(at.pos, at.pkg.Types, name, nil), underlying, nil))
}

// substitute puts the type arguments of an instance in place of the parameters in t, a part of its declaration.
func substitute(t types.Type, instance *types.Named) types.Type {
	if instance.TypeArgs().Len() == 0 {
		return t
	}
	switch t := t.(type) {
	case *types.TypeParam:
		return instance.TypeArgs().At(t.Index())
	case *types.Pointer:
		return types.NewPointer(substitute(t.Elem(), instance))
	case *types.Slice:
		return types.NewSlice(substitute(t.Elem(), instance))
	case *types.Array:
		return types.NewArray(substitute(t.Elem(), instance), t.Len())
	case *types.Map:
		return types.NewMap(substitute(t.Key(), instance), substitute(t.Elem(), instance))
	case declared:
		var args []types.Type
		for arg := range t.TypeArgs().Types() {
			args = append(args, substitute(arg, instance))
		}
		if len(args) > 0 {
			// It fails only when asked to validate the arguments.
			substituted, _ := types.Instantiate(nil, t.Obj().Type(), args, false)
			return substituted
		}
	}
	return t
}

// vetKey refuses a key that controller-gen refuses.
func vetKey(key types.Type) *fault {
	basic, isBasic := key.Underlying().(*types.Basic)
	if isBasic && basic.Info()&types.IsString != 0 || (&model.Go{Type: key}).HasMethod("MarshalText") {
		return nil
	}
	return badKey(key)
}

func (r *Restater) vetBasic(t *types.Basic) *fault {
	switch {
	case t.Kind() == types.Invalid:
		return doesNotCompile
	case literalType(t) == "":
		return notData(t)
	case t.Info()&types.IsFloat != 0 && !r.parser.AllowDangerousTypes:
		return isFloat
	}
	return nil
}
