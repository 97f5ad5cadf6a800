package build

import (
	"go/types"
	"slices"

	"sigs.k8s.io/controller-tools/pkg/crd"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// bind gives n and the nodes below it their Go side and their markers.
func (b *builder) bind(n *model.Node, goSide *model.Go, fieldMarkers []model.Marker) {
	n.Go = goSide
	n.Markers = slices.Concat(b.typeMarkers(goSide.Type), fieldMarkers)
	if record := known.Lookup(goSide.Base()); record != nil {
		goSide.Examples = record.Examples
	}
	// A kind may decode itself to migrate old fields; its fields still decode as declared.
	if goSide.DecodesItself() && n.Parent != nil {
		return
	}
	switch t := goSide.Base().Underlying().(type) {
	case *types.Struct:
		b.bindFields(n, t, nil)
	case interface{ Elem() types.Type }:
		if n.Elem != nil {
			b.bind(n.Elem, &model.Go{Type: t.Elem()}, nil)
		}
	}
}

// bindFields binds a struct's own fields before its inlined ones, which they shadow.
// selector is the chain of inlined fields that leads from n's type to st.
func (b *builder) bindFields(n *model.Node, st *types.Struct, selector []string) {
	var inlined []*types.Var
	for i := range st.NumFields() {
		field, tag := st.Field(i), model.ParseTag(st.Tag(i))
		if tag.Name == "" && !tag.Skipped && field.Embedded() {
			inlined = append(inlined, field)
		}
		child := n.Child(tag.Name)
		if tag.Skipped || !field.Exported() || child == nil || child.Go != nil {
			continue
		}
		child.Pos = b.prog.Fset.Position(field.Pos())
		b.bind(child, &model.Go{
			Selector:  append(slices.Clip(selector), field.Name()),
			Type:      field.Type(),
			OmitEmpty: slices.Contains(tag.Options, "omitempty"),
			OmitZero:  slices.Contains(tag.Options, "omitzero"),
		}, b.markersOn(field))
	}
	for _, field := range inlined {
		b.bindInlined(n, field, selector)
	}
}

func (b *builder) bindInlined(n *model.Node, field *types.Var, selector []string) {
	inner, isStruct := (&model.Go{Type: field.Type()}).Base().Underlying().(*types.Struct)
	inlinesItself := slices.Contains(selector, field.Name())
	if !isStruct || inlinesItself {
		return
	}
	_, isPointer := types.Unalias(field.Type()).(*types.Pointer)
	if isPointer && !field.Exported() {
		b.problems.Errorf(b.prog.Fset.Position(field.Pos()), "Go cannot decode into an embedded pointer to an "+
			"unexported struct; export %s, or embed it by value", field.Name())
	}
	n.Markers = slices.Concat(b.typeMarkers(field.Type()), b.markersOn(field), n.Markers)
	b.bindFields(n, inner, append(slices.Clip(selector), field.Name()))
}

// typeMarkers returns the markers on t and on the types that it is defined as, innermost first.
func (b *builder) typeMarkers(t types.Type) []model.Marker {
	switch t := t.(type) {
	case *types.Pointer:
		return b.typeMarkers(t.Elem())
	case interface{ Obj() *types.TypeName }:
		obj := t.Obj()
		if obj.Pkg() == nil {
			return nil
		}
		var inherited []model.Marker
		if pkg := b.prog.Package(obj.Pkg().Path()); pkg != nil {
			if info := b.parser.Types[crd.TypeIdent{Package: pkg, Name: obj.Name()}]; info != nil {
				inherited = b.typeMarkers(pkg.TypesInfo.TypeOf(info.RawSpec.Type))
			}
		}
		return slices.Concat(inherited, b.markersOn(obj))
	}
	return nil
}

func (b *builder) markersOn(obj types.Object) []model.Marker {
	if obj.Pkg() == nil || b.prog.Package(obj.Pkg().Path()) == nil {
		return nil
	}
	return b.prog.Markers(obj.Pkg().Path()).On(obj.Pos())
}
