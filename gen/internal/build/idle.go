package build

import (
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// reportIdleMarkers warns of the markers that controller-tools reads and then has no use for: those of a kind above
// another type, and constraints above a field that JSON leaves out.
func (b *builder) reportIdleMarkers() {
	var kinds []string
	if metav1 := crd.FindMetav1(b.prog.Roots); metav1 != nil {
		for _, groupKind := range crd.FindKubeKinds(b.parser, metav1) {
			kinds = append(kinds, groupKind.Kind)
		}
	}
	for ident, info := range b.parser.Types {
		if _, hasGroup := b.parser.GroupVersions[ident.Package]; !hasGroup || !b.prog.IsOwn(ident.Package.PkgPath) {
			continue
		}
		index := b.prog.Markers(ident.Package.PkgPath)
		for _, field := range info.Fields {
			if model.ParseTag(string(field.Tag)).Skipped {
				b.reportConstraints(index.On(field.RawField.Pos()))
			}
		}
		if !slices.Contains(kinds, info.Name) {
			b.reportKindMarkers(info.Name, index.On(info.RawSpec.Name.Pos()))
		}
	}
}

func (b *builder) reportConstraints(markers []model.Marker) {
	for _, m := range markers {
		if constrains(m) {
			b.problems.Warnf(m.Pos, `+%s has no effect, as the field has the tag json:"-"`, m.Name)
		}
	}
}

func (b *builder) reportKindMarkers(typeName string, markers []model.Marker) {
	for _, m := range markers {
		switch m.Value.(type) {
		case crd.SpecMarker, crd.Marker:
			b.problems.Warnf(m.Pos, "+%s has no effect, as %s is no kind; it belongs above a type that embeds "+
				"metav1.TypeMeta and metav1.ObjectMeta", m.Name, typeName)
		}
	}
}

// reportIdleExclusives warns of each ExclusiveMinimum and ExclusiveMaximum that has no bound to be about.
func (b *builder) reportIdleExclusives(root *model.Node) {
	for n := range root.All() {
		for _, m := range n.Markers {
			lacksMinimum := m.Value == crdmarkers.ExclusiveMinimum(true) && n.Schema.Minimum == nil
			lacksMaximum := m.Value == crdmarkers.ExclusiveMaximum(true) && n.Schema.Maximum == nil
			if (lacksMinimum || lacksMaximum) && n.IsNumber() && !b.bound && b.prog.IsOwn(m.Package) {
				bound := strings.Replace(m.Name, "Exclusive", "", 1)
				b.problems.Warnf(m.Pos, "+%s has no effect without +%s", m.Name, bound)
			}
		}
	}
}
