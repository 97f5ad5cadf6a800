package build

import (
	"go/token"
	"go/types"
	"slices"

	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// reportUnreached warns of the constraints on Go declarations that a kind uses, and for which its schema has no place.
func (b *builder) reportUnreached(api *model.API) {
	if b.bound {
		return
	}
	// A type that is a key here may be a value elsewhere, but each marker gets one warning at most.
	applied, warned := map[token.Position]bool{}, map[token.Position]bool{}
	var nodes []*model.Node
	for _, kind := range api.Kinds {
		for n := range kind.Root.All() {
			for _, m := range n.Markers {
				applied[m.Pos] = true
			}
			if n.Go != nil {
				nodes = append(nodes, n)
			}
		}
	}
	warn := func(m model.Marker, why string) {
		if b.prog.IsOwn(m.Package) && !warned[m.Pos] {
			warned[m.Pos] = true
			b.problems.Warnf(m.Pos, "+%s has no effect%s", m.Name, why)
		}
	}
	for _, n := range nodes {
		for _, m := range b.markersOfKeys(n) {
			warn(m, " on the keys of "+n.Path.String()+"; use a +k8s: tag such as +k8s:enum or +k8s:maxLength "+
				"here, or +crdsmith:keys above the map")
		}
		for _, m := range b.markersWithin(n) {
			if !applied[m.Pos] {
				warn(m, ", as the schema of "+n.Path.String()+" does not describe the fields of its Go type")
			}
		}
		for _, m := range b.markersOfIgnoredAlias(n) {
			warn(m, ", as controller-gen ignores the markers of an alias; it acts with harden: true")
		}
		for _, m := range markersOfRootMetadata(n) {
			warn(m, ", as the CRD does not describe the metadata of a kind; use a CEL rule on the kind")
		}
	}
}

func constrains(m model.Marker) bool {
	switch m.Value.(type) {
	case crd.SchemaMarker, marker.Constraint, marker.Tag:
		return true
	}
	return false
}

// withoutTags returns the constraints that are no tags. Package tags acts on those, or says why not.
func withoutTags(markers []model.Marker) []model.Marker {
	return slices.DeleteFunc(slices.Clone(markers), func(m model.Marker) bool {
		_, isTag := m.Value.(marker.Tag)
		return isTag || !constrains(m)
	})
}

// markersOfKeys returns the constraints of a map's key type, unless a rule sees to the keys.
func (b *builder) markersOfKeys(n *model.Node) []model.Marker {
	m, isMap := n.Go.Base().Underlying().(*types.Map)
	if !isMap || !n.IsMap() {
		return nil
	}
	markers := slices.DeleteFunc(withoutTags(b.typeMarkers(m.Key())), func(m model.Marker) bool {
		_, givesType := m.Value.(crdmarkers.Type)
		return givesType
	})
	readsKeys := func(use *celexpr.Use) bool { return use.Node == n && use.Keys }
	for at := n; at != nil && len(markers) > 0; at = at.Parent {
		for _, rule := range at.Schema.XValidations {
			if slices.ContainsFunc(celexpr.Uses(at, rule.Rule), readsKeys) {
				return nil
			}
		}
	}
	return markers
}

// markersWithin returns the constraints on the fields of a struct that the schema has as a whole: as a string, or
// under Schemaless.
func (b *builder) markersWithin(n *model.Node) (markers []model.Marker) {
	if !n.IsLeaf() {
		return nil
	}
	t := n.Go.Base().Underlying()
	if holder, ok := t.(interface{ Elem() types.Type }); ok {
		t = (&model.Go{Type: holder.Elem()}).Base().Underlying()
	}
	if st, isStruct := t.(*types.Struct); isStruct {
		for _, field := range model.StructFields(st) {
			markers = append(markers, b.markersOn(field.Var)...)
		}
	}
	return slices.DeleteFunc(markers, func(m model.Marker) bool { return !constrains(m) })
}

// markersOfIgnoredAlias returns the constraints of an alias that controller-tools sees through.
func (b *builder) markersOfIgnoredAlias(n *model.Node) []model.Marker {
	t := n.Go.Type
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	alias, isAlias := t.(*types.Alias)
	if !isAlias || !b.restater.SawThrough(alias) {
		return nil
	}
	return slices.DeleteFunc(withoutTags(b.markersOn(alias.Obj())), func(m model.Marker) bool {
		_, isOurs := m.Value.(marker.Constraint)
		return isOurs
	})
}

// markersOfRootMetadata returns the constraints that controller-tools drops with the rest of that schema.
func markersOfRootMetadata(n *model.Node) []model.Marker {
	if !slices.Equal(n.Path, model.Path{"metadata"}) {
		return nil
	}
	return withoutTags(n.Markers)
}
