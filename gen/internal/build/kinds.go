package build

import (
	"go/types"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-tools/pkg/crd"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// candidate is a name under which controller-tools finds a struct with a TypeMeta and an ObjectMeta.
type candidate struct {
	schema.GroupKind
	// versions are the types of that name in the group's packages.
	versions []*types.Named
}

// findKinds returns the kinds that get a CRD, and readies their types for controller-tools.
func (b *builder) findKinds() (kinds []schema.GroupKind) {
	metav1 := crd.FindMetav1(b.prog.Roots)
	if metav1 == nil {
		return nil
	}
	var candidates []candidate
	for _, groupKind := range crd.FindKubeKinds(b.parser, metav1) {
		if versions := b.versionsOf(groupKind); len(versions) > 0 {
			candidates = append(candidates, candidate{groupKind, versions})
		}
	}
	for _, c := range candidates {
		if b.isOnlyAField(c, candidates) {
			continue
		}
		for _, version := range c.versions {
			b.restater.Kind(version)
		}
		kinds = append(kinds, c.GroupKind)
	}
	return kinds
}

// versionsOf leaves out a generic type, which is a helper.
func (b *builder) versionsOf(groupKind schema.GroupKind) (versions []*types.Named) {
	for _, pkg := range b.prog.Roots {
		ident := crd.TypeIdent{Package: pkg, Name: groupKind.Kind}
		if b.parser.Types[ident] == nil || b.parser.GroupVersions[pkg].Group != groupKind.Group {
			continue
		}
		named, ok := types.Unalias(pkg.Types.Scope().Lookup(groupKind.Kind).Type()).(*types.Named)
		if ok && named.TypeParams().Len() == named.TypeArgs().Len() {
			versions = append(versions, named)
		}
	}
	return versions
}

// isOnlyAField reports whether c is a template within another candidate, with no sign of being a kind itself.
// controller-gen gives it a CRD all the same, so without hardening there is only a warning.
func (b *builder) isOnlyAField(c candidate, candidates []candidate) bool {
	if slices.ContainsFunc(c.versions, b.isMeantAsKind) {
		return false
	}
	var holder *types.Named
	for _, other := range candidates {
		for _, version := range other.versions {
			if other.GroupKind != c.GroupKind && holdsAny(version, c.versions, map[types.Object]bool{}) {
				holder = version
			}
		}
	}
	if holder == nil {
		return false
	}
	if b.constrain && !b.harden {
		b.problems.Warnf(b.prog.Fset.Position(c.versions[0].Obj().Pos()), "%s is a part of %s, but gets a CRD of "+
			"its own, as from controller-gen; `harden: true` leaves that out, and +kubebuilder:object:root=true "+
			"says that it is meant", c.Kind, holder.Obj().Name())
	}
	return b.harden
}

// isMeantAsKind reports whether t is a runtime.Object, has a list type, or has a marker that only a CRD has use for.
func (b *builder) isMeantAsKind(t *types.Named) bool {
	hasList := t.Obj().Pkg().Scope().Lookup(t.Obj().Name()+"List") != nil
	isKindMarker := func(m model.Marker) bool {
		switch m.Value.(type) {
		case crd.SpecMarker, crd.Marker:
			return true
		}
		return m.Name == "kubebuilder:object:root" && m.Value == true || m.Name == "k8s:deepcopy-gen:interfaces"
	}
	return hasList || (&model.Go{Type: t}).HasMethod("DeepCopyObject") ||
		slices.ContainsFunc(b.markersOn(t.Obj()), isKindMarker)
}

// holdsAny reports whether the JSON of t may hold one of some types.
func holdsAny(t types.Type, wanted []*types.Named, visited map[types.Object]bool) bool {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		if slices.Contains(wanted, named) {
			return true
		}
		for arg := range named.TypeArgs().Types() {
			if holdsAny(arg, wanted, visited) {
				return true
			}
		}
		if visited[named.Obj()] {
			return false
		}
		visited[named.Obj()] = true
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		return slices.ContainsFunc(model.StructFields(t), func(f model.StructField) bool {
			return holdsAny(f.Go.Type, wanted, visited)
		})
	case interface{ Elem() types.Type }:
		return holdsAny(t.Elem(), wanted, visited)
	}
	return false
}
