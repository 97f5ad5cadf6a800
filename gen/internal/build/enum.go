package build

import (
	"bytes"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// applyEnum deals with an Enum marker on a field whose type has an enum too. controller-tools keeps only the type's.
func (b *builder) applyEnum(n *model.Node, m model.Marker, change func(*apiextv1.JSONSchemaProps) error) {
	wanted := &apiextv1.JSONSchemaProps{Type: n.Schema.Type}
	present := n.Schema.Enum
	if change(wanted) != nil || len(present) == 0 || !b.prog.IsOwn(m.Package) {
		noteOrigins(n, m.Pos, change)
		return
	}
	surplus := missingFrom(present, wanted.Enum)
	switch {
	case len(surplus) == 0 && len(missingFrom(wanted.Enum, present)) == 0:
		n.SetOrigin(model.Setting{Keyword: "enum"}, m.Pos)
	case b.bound || !hasTypeEnum(n, m):
		// The CRD is not made from these markers, or a later one on the same declaration counts.
		noteOrigins(n, m.Pos, change)
	case !b.harden:
		b.problems.Warnf(m.Pos, "+%s has no effect, as controller-gen keeps the enum of the type", m.Name)
	case len(surplus) > 0:
		b.problems.Errorf(m.Pos, "+%s lists %s, which the enum of the type refuses; add it there, or remove it here",
			m.Name, strings.Join(surplus, ", "))
	default:
		n.Schema.Enum = wanted.Enum
		n.SetOrigin(model.Setting{Keyword: "enum"}, m.Pos)
	}
}

// hasTypeEnum reports whether a marker that comes before m gives n an enum.
func hasTypeEnum(n *model.Node, m model.Marker) bool {
	i := slices.IndexFunc(n.Markers, marker.IsEnum)
	return i >= 0 && n.Markers[i].Pos != m.Pos
}

// missingFrom returns the members that an enum lacks, as JSON.
func missingFrom(enum, members []apiextv1.JSON) (missing []string) {
	for _, member := range members {
		if !slices.ContainsFunc(enum, func(other apiextv1.JSON) bool { return bytes.Equal(other.Raw, member.Raw) }) {
			missing = append(missing, string(member.Raw))
		}
	}
	return missing
}
