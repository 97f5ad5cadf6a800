// Package restate puts the types of a kind in the part of Go that controller-tools reads.
//
// controller-tools makes a schema from the syntax of a declaration, and stumbles over much that encoding/json
// handles. So before it starts, each declaration that a kind reaches is replaced in its parser by a copy whose syntax
// is built from go/types. Whatever it cannot read goes by a stand-in: a declaration with a name that no Go type has.
//
//	type Spec struct { Size lib.Range[int32] }  becomes  type Spec struct { Size #2 }
//	                                                     #2 has the schema {$ref: lib.Range#1}
//	type Range[T any] struct { Low, High T }             type Range#1 struct { Low, High int32 }
//
// The copies keep the markers, comments and positions of the originals. A type that has no schema, such as url.URL,
// is reported once, at the nearest field that the authors can change, and controller-tools never sees it.
package restate

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"

	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// maxNesting is how often a generic type may occur within itself. Go allows no type that does so without end, but
// the loader does not hold the source to that.
const maxNesting = 12

// Restater edits the declarations in one parser.
type Restater struct {
	// Harden lets the schemas differ from controller-gen's. The markers of an alias then count in its own package
	// too, and an inlined struct cannot be required.
	Harden bool

	prog   *load.Program
	parser *crd.Parser

	originals map[crd.TypeIdent]*markers.TypeInfo
	// declarations are those restated so far, by the full name of the type.
	declarations map[string]*declaration
	// nesting counts the instances of each generic type that are being restated.
	nesting  map[*types.TypeName]int
	standIns int
	// referred are the declarations that stand-ins refer to, and whose schemas nothing else asks for.
	referred []crd.TypeIdent
	// transparent has the aliases whose markers do not count somewhere.
	transparent map[*types.TypeName]bool

	// field is the authors' own field whose type is being restated.
	field    token.Position
	entries  []entry
	problems report.List
}

// declared is a named type or an alias.
type declared interface {
	types.Type
	Obj() *types.TypeName
	TypeArgs() *types.TypeList
	TypeParams() *types.TypeParamList
}

// declaration is a declared type as the parser knows it.
type declaration struct {
	ident crd.TypeIdent
	// busy is set while its fields are restated.
	busy bool
	// fault says why it has no schema.
	fault *fault
}

// New returns a Restater for a parser that has read the roots of prog.
func New(prog *load.Program, parser *crd.Parser) *Restater {
	return &Restater{
		prog: prog, parser: parser,
		originals:    map[crd.TypeIdent]*markers.TypeInfo{},
		declarations: map[string]*declaration{},
		nesting:      map[*types.TypeName]int{},
		transparent:  map[*types.TypeName]bool{},
	}
}

// Kind restates the type of a kind, and all that it reaches.
func (r *Restater) Kind(kind *types.Named) {
	r.field = r.prog.Fset.Position(kind.Obj().Pos())
	if d := r.declare(kind); d.fault != nil {
		r.problems.Errorf(r.field, "%s", d.fault.explain(kind.Obj().Name()))
	}
}

// NeedSchemas makes the schemas that only stand-ins refer to, which controller-tools would put off until it flattens.
func (r *Restater) NeedSchemas() {
	for _, ident := range r.referred {
		r.parser.NeedSchemaFor(ident)
	}
}

// Definition returns the type that stands on the right of t's declaration, or nil if the parser has not read one.
func (r *Restater) Definition(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.Alias:
		return t.Rhs()
	case *types.Named:
		if ident, info := r.original(t); info != nil {
			return substitute(ident.Package.TypesInfo.TypeOf(info.RawSpec.Type), t)
		}
	}
	return nil
}

// SawThrough reports whether a field has been given the schema of the alias's target, without the alias's markers.
func (r *Restater) SawThrough(alias *types.Alias) bool { return r.transparent[alias.Obj()] }

// original returns the declaration of t as it was written. For an instance, that is the generic one.
func (r *Restater) original(t declared) (crd.TypeIdent, *markers.TypeInfo) {
	if t.Obj().Pkg() == nil {
		return crd.TypeIdent{}, nil
	}
	ident := crd.TypeIdent{Package: r.prog.Package(t.Obj().Pkg().Path()), Name: t.Obj().Name()}
	if r.originals[ident] == nil {
		r.originals[ident] = r.parser.Types[ident]
	}
	return ident, r.originals[ident]
}

// declare gives the parser its copy of t's declaration.
func (r *Restater) declare(t declared) *declaration {
	name := types.TypeString(t, nil)
	if d := r.declarations[name]; d != nil {
		return d
	}
	r.parser.NeedPackage(r.prog.Package(t.Obj().Pkg().Path()))
	ident, info := r.original(t)
	if t.TypeArgs().Len() > 0 {
		ident.Name += r.standInName()
	}
	d := &declaration{ident: ident}
	r.declarations[name] = d
	_, hasFixedSchema := r.parser.Schemata[ident]
	r.noteEntry(t, info)
	switch {
	case hasFixedSchema:
	case info == nil:
		d.fault = unreadable(t, ident.Package)
	case r.nesting[t.Obj()] >= maxNesting:
		d.fault = recursive(t)
	default:
		d.busy = true
		r.nesting[t.Obj()]++
		r.parser.Types[ident], d.fault = r.copyOf(t, info, ident.Package)
		r.nesting[t.Obj()]--
		d.busy = false
	}
	return d
}

func (r *Restater) standInName() string {
	r.standIns++
	return "#" + strconv.Itoa(r.standIns)
}

// mendable reports whether the authors can mend a fault where t is declared. That of an instance lies where it is used.
func (r *Restater) mendable(t declared) bool {
	return r.prog.IsOwn(t.Obj().Pkg().Path()) && t.TypeArgs().Len() == 0
}

// copyOf restates info, which declares t in pkg.
func (r *Restater) copyOf(t declared, info *markers.TypeInfo, pkg *loader.Package) (*markers.TypeInfo, *fault) {
	restated := new(*info)
	if describesItself(t, info) {
		return restated, nil
	}
	var f *fault
	if _, isStruct := info.RawSpec.Type.(*ast.StructType); isStruct {
		restated.Fields, f = r.fields(t, info, pkg)
		return restated, f
	}
	restated.RawSpec = new(*info.RawSpec)
	at := place{pkg: pkg, pos: info.RawSpec.Type.Pos(), mendable: r.mendable(t)}
	restated.RawSpec.Type, f = r.syntax(r.Definition(t), at)
	return restated, f
}

const (
	typeMarker      = "kubebuilder:validation:Type"
	itemsTypeMarker = crdmarkers.ValidationItemsPrefix + "Type"
)

func hasTypeMarker(values markers.MarkerValues) bool { return values.Get(typeMarker) != nil }

// describesItself reports whether controller-tools makes the schema of t from its markers alone.
func describesItself(t declared, info *markers.TypeInfo) bool {
	return writesText(t) || hasTypeMarker(info.Markers) && (&model.Go{Type: t}).HasMethod("MarshalJSON")
}

func writesText(t types.Type) bool {
	goSide := &model.Go{Type: t}
	return goSide.HasMethod("MarshalText") && !goSide.HasMethod("MarshalJSON")
}

// fields restates the fields of a struct. It stops at the first fault that cannot be mended there.
func (r *Restater) fields(t declared, info *markers.TypeInfo, pkg *loader.Package) ([]markers.FieldInfo, *fault) {
	st, isStruct := t.Underlying().(*types.Struct)
	if !isStruct || st.NumFields() != len(info.Fields) {
		return nil, doesNotCompile
	}
	isOwn := r.prog.IsOwn(pkg.PkgPath)
	hasTag := func(field markers.FieldInfo) bool {
		return model.ParseTag(string(field.Tag)).Present || r.ignores(field)
	}
	isOpaque := len(info.Fields) > 0 && !slices.ContainsFunc(info.Fields, hasTag)
	if isOwn && isOpaque && (&model.Go{Type: t}).HasMethod("MarshalJSON") {
		return nil, encodesItself(t)
	}
	var restated []markers.FieldInfo
	for i, field := range info.Fields {
		goField := st.Field(i)
		isUntagged := !hasTag(field)
		if isUntagged && isOwn {
			r.reportUntagged(goField)
			continue
		}
		if isUntagged {
			var readable bool
			if field.Tag, readable = r.impliedTag(t, goField); !readable {
				return nil, r.within(t, goField, untagged)
			}
		}
		r.vetInlined(&field, goField)
		if r.hasSchema(field) {
			at := place{pkg: pkg, pos: field.RawField.Type.Pos(), mendable: r.mendable(t)}
			at.cutsCycle = hasTypeMarker(field.Markers) || field.Markers.Get(itemsTypeMarker) != nil
			if f := r.restateField(&field, goField, at); f != nil {
				return nil, r.within(t, goField, f)
			}
		}
		restated = append(restated, field)
	}
	return restated, nil
}

// requiredMarkers are those for which controller-tools requires an inlined struct by its name, which no object has.
var requiredMarkers = []string{"required", "kubebuilder:validation:Required", "k8s:required"}

// vetInlined warns of such a marker, and under Harden takes it from the field.
func (r *Restater) vetInlined(field *markers.FieldInfo, goField *types.Var) {
	tag := model.ParseTag(string(field.Tag))
	if tag.Skipped || tag.Name != "" && !slices.Contains(tag.Options, "inline") {
		return
	}
	outcome := "makes controller-gen require a field that no object can have"
	if r.Harden {
		outcome = "has no effect"
		field.Markers = maps.Clone(field.Markers)
		for _, name := range requiredMarkers {
			delete(field.Markers, name)
		}
	}
	if !r.prog.IsOwn(goField.Pkg().Path()) {
		return
	}
	for _, m := range r.prog.Markers(goField.Pkg().Path()).On(goField.Pos()) {
		isLeftToTags := r.Harden && m.Name == "k8s:required"
		if slices.Contains(requiredMarkers, m.Name) && !isLeftToTags {
			r.problems.Warnf(m.Pos, "+%s %s, as the struct is inlined; put it above that struct's fields",
				m.Name, outcome)
		}
	}
}

// hasSchema reports whether controller-tools looks at the type of a field.
func (r *Restater) hasSchema(field markers.FieldInfo) bool {
	tag := model.ParseTag(string(field.Tag))
	return !tag.Skipped && !r.ignores(field) && field.Markers.Get(crdmarkers.SchemalessName) == nil
}

func (r *Restater) ignores(field markers.FieldInfo) bool {
	return r.parser.IgnoreUnexportedFields && field.Name != "" && !ast.IsExported(field.Name)
}

// restateField reports a fault if the field is the place to mend it, and otherwise returns it.
func (r *Restater) restateField(field *markers.FieldInfo, goField *types.Var, at place) *fault {
	if at.mendable {
		outer := r.field
		r.field = r.prog.Fset.Position(field.RawField.Pos())
		defer func() { r.field = outer }()
	}
	expr, f := r.syntax(goField.Type(), at)
	if f != nil && !at.mendable {
		return f
	}
	if f != nil {
		r.problems.Errorf(r.field, "%s", f.explain(types.ExprString(field.RawField.Type)))
		// Any JSON will do for the field, so that no second error follows from the first.
		expr, field.Markers = r.anyJSON(at), nil
	}
	field.RawField = new(*field.RawField)
	field.RawField.Type = expr
	return nil
}
