package build

import (
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"

	"github.com/crdsmith/crdsmith/gen/internal/build/tags"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

func (b *builder) applyTags(kind *model.Kind) {
	options := tags.Options{
		Program: b.prog, Constrain: b.constrain, Harden: b.harden, TypeMarkers: b.typeMarkers, Edit: edit,
	}
	b.problems = append(b.problems, tags.Apply(kind, options)...)
	b.reportIdleExclusives(kind.Root)
}

// bindBelowDecoder binds what lies below a type that decodes itself, so that the markers there act. What would keep
// encoding/json from decoding those fields is no fault, so it works on a copy of b.
func (b *builder) bindBelowDecoder(n *model.Node) {
	if !n.IsLeaf() {
		quiet := *b
		quiet.bindParts(n)
	}
}

// unbindBelowDecoders takes the Go side from those nodes again: the declarations do not say how they are decoded.
func unbindBelowDecoders(root *model.Node) {
	for n := range root.All() {
		if n.Parent == nil || n.Go == nil || !n.Go.DecodesItself() {
			continue
		}
		for below := range n.All() {
			if below != n {
				below.Go, below.Pos = nil, n.Pos
			}
		}
	}
}

// ofInlined notes in each tag that it is about one inlined struct, and not about the whole object.
func ofInlined(markers []model.Marker, selector []string) []model.Marker {
	noted := slices.Clone(markers)
	for i, m := range noted {
		if tag, ok := m.Value.(marker.Tag); ok {
			tag.Inlined = selector
			noted[i].Value = tag
		}
	}
	return noted
}

// hasFormatPattern reports whether the pattern of n comes from a +crdsmith:format, which a later Pattern must not undo.
func hasFormatPattern(n *model.Node) bool {
	origin, _ := n.Origin(model.Setting{Keyword: "pattern"})
	isFormat := func(m model.Marker) bool {
		_, ok := m.Value.(marker.Format)
		return ok && m.Pos == origin
	}
	// The format of a map, resourceList, sets the pattern of its values.
	parentHasIt := n.Parent != nil && slices.ContainsFunc(n.Parent.Markers, isFormat)
	return parentHasIt || slices.ContainsFunc(n.Markers, isFormat)
}

// cutDescriptions shortens the descriptions below n as controller-gen's maxDescLen does.
func cutDescriptions(n *model.Node, length int) {
	for below := range n.All() {
		if below != n {
			cutDescription(below, length)
		}
	}
}

// cutDependencies shortens the descriptions of the fields that other modules declare.
func (b *builder) cutDependencies(root *model.Node, length int) {
	for n := range root.All() {
		if !b.prog.Owns(n.Pos) {
			cutDescription(n, length)
		}
	}
}

func cutDescription(n *model.Node, length int) {
	alone := &apiextv1.JSONSchemaProps{Description: n.Schema.Description}
	crd.TruncateDescription(alone, length)
	n.Schema.Description = alone.Description
}
