package build

import (
	"go/types"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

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
		b.bindBelowDecoder(n)
		return
	}
	b.bindParts(n)
}

func (b *builder) bindParts(n *model.Node) {
	switch t := n.Go.Base().Underlying().(type) {
	case *types.Struct:
		b.inheritMarkers(n, t, nil, nil)
		b.bindFields(n, t)
	case *types.Map:
		b.bindElem(n, t.Elem())
		// A CRD that was written by hand may list the keys of a Go map as properties.
		for _, field := range n.Fields {
			b.bind(field, &model.Go{Type: t.Elem()}, nil)
		}
	case *types.Slice:
		b.bindElem(n, t.Elem())
	case *types.Array:
		b.bindElem(n, t.Elem())
	}
}

func (b *builder) bindElem(n *model.Node, elem types.Type) {
	if n.Elem != nil {
		b.bind(n.Elem, &model.Go{Type: elem}, nil)
	}
}

// bindFields binds each property of n to the field of st that the decoder fills from it.
func (b *builder) bindFields(n *model.Node, st *types.Struct) {
	for _, field := range model.StructFields(st) {
		if field.Blocker != nil {
			b.problems.Errorf(b.prog.Fset.Position(field.Blocker.Pos()), "Go cannot decode into an embedded pointer "+
				"to an unexported struct; export %s, or embed it by value", field.Blocker.Name())
		}
		child := n.Child(field.Name)
		if child == nil || child == n.Elem {
			b.noteNotInlined(n, field)
			continue
		}
		child.Pos = b.prog.Fset.Position(field.Var.Pos())
		switch {
		case len(field.Rivals) > 0:
			b.problems.Errorf(child.Pos, "%s and %s both have the JSON name %q, so Go reads and writes neither; "+
				"rename one", strings.Join(field.Go.Selector, "."), strings.Join(field.Rivals[0].Go.Selector, "."),
				field.Name)
		case field.Blocker == nil:
			b.bind(child, field.Go, b.markersOn(field.Var))
		}
	}
}

// noteNotInlined takes a field that has no property in n. If the properties of its own struct are there instead,
// it is one that only controller-gen inlines, as with json:",inline" on a field that is not embedded.
func (b *builder) noteNotInlined(n *model.Node, field model.StructField) {
	st, isStruct := field.Go.Base().Underlying().(*types.Struct)
	if !isStruct || !field.Inline {
		return
	}
	for _, inner := range model.StructFields(st) {
		if child := n.Child(inner.Name); child != nil && child.Go == nil {
			child.NotInlined = field.Var
			child.Pos = b.prog.Fset.Position(field.Var.Pos())
		}
	}
}

// keepComments gives n and the nodes below it their descriptions as they are before maxDescLen cuts them.
func keepComments(n *model.Node, uncut apiextv1.JSONSchemaProps) {
	n.Doc = uncut.Description
	for _, field := range n.Fields {
		keepComments(field, uncut.Properties[field.Name])
	}
	switch {
	case n.Elem == nil:
	case uncut.Items != nil && uncut.Items.Schema != nil:
		keepComments(n.Elem, *uncut.Items.Schema)
	case uncut.AdditionalProperties != nil && uncut.AdditionalProperties.Schema != nil:
		keepComments(n.Elem, *uncut.AdditionalProperties.Schema)
	}
}

// inheritMarkers gives n the markers of the structs that st inlines, and of the fields that inline them.
// above has the structs on the way from n's type to st, and selector the fields.
func (b *builder) inheritMarkers(n *model.Node, st *types.Struct, above []*types.Struct, selector []string) {
	above = append(slices.Clip(above), st)
	for i := range st.NumFields() {
		field, tag := st.Field(i), model.ParseTag(st.Tag(i))
		inner, isStruct := (&model.Go{Type: field.Type()}).Base().Underlying().(*types.Struct)
		isInlined := isStruct && field.Embedded() && tag.Name == "" && !tag.Skipped
		if isInlined && !slices.Contains(above, inner) {
			inlined := append(slices.Clip(selector), field.Name())
			markers := slices.Concat(b.typeMarkers(field.Type()), b.markersOn(field))
			n.Markers = slices.Concat(ofInlined(markers, inlined), n.Markers)
			b.inheritMarkers(n, inner, above, inlined)
		}
	}
}

// typeMarkers returns the markers on t and on the types that it is defined as, innermost first.
func (b *builder) typeMarkers(t types.Type) []model.Marker {
	switch t := t.(type) {
	case *types.Pointer:
		return b.typeMarkers(t.Elem())
	case interface{ Obj() *types.TypeName }:
		return slices.Concat(b.typeMarkers(b.restater.Definition(t.(types.Type))), b.markersOn(t.Obj()))
	}
	return nil
}

func (b *builder) markersOn(obj types.Object) []model.Marker {
	if obj.Pkg() == nil || b.prog.Package(obj.Pkg().Path()) == nil {
		return nil
	}
	return b.prog.Markers(obj.Pkg().Path()).On(obj.Pos())
}
