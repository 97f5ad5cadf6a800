package mapping

import (
	"go/token"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// accountFor reports each field at or below n, in the newer version, that nothing in the older stands for.
func (s *scope) accountFor(n *model.Node) {
	switch r := s.claims[n]; {
	case n.InMeta() || r != nil && r.Shape != Struct:
		return
	case r != nil:
	case s.hasClaimBelow(n):
		s.addAlone(Struct, nil, n, n.Pos)
	default:
		s.problems.Errorf(n.Pos, "%s has no counterpart in %s; there, name it in a field's +crdsmith:convert:to, or "+
			"have its value kept with +crdsmith:convert:lacks=%s above %s", n.Path, s.Older.Version,
			n.Path[len(s.pairedAbove(n).Newer.nodes[0].Path):], describeStruct(s.pairedAbove(n).Older.nodes[0]))
		return
	}
	for _, field := range n.Fields {
		s.accountFor(field)
	}
}

func (s *scope) hasClaimBelow(n *model.Node) bool {
	return slices.ContainsFunc(n.Fields, func(f *model.Node) bool { return s.claims[f] != nil || s.hasClaimBelow(f) })
}

// pairedAbove returns the rule of the nearest struct above n that both versions have.
func (s *scope) pairedAbove(n *model.Node) *Rule {
	if r := s.claims[n.Parent]; r != nil && len(r.Older.nodes) > 0 {
		return r
	}
	return s.pairedAbove(n.Parent)
}

func describeStruct(n *model.Node) string {
	if n.Parent == nil {
		return "the kind"
	}
	return "the type of " + n.Path.String()
}

// addAlone adds the rule for a field that only one version has. The other node is nil.
func (s *scope) addAlone(shape Shape, older, newer *model.Node, pos token.Position) {
	var r *Rule
	var side *Side
	n, other := older, s.Newer
	if older != nil {
		r = s.add(shape, []*model.Node{older}, nil, pos)
		side = &r.Older
	} else {
		r = s.add(shape, nil, []*model.Node{newer}, pos)
		side, n, other = &r.Newer, newer, s.Older
	}
	r.differs, r.loses = true, true

	isRequired := func(field *model.Node) bool { return field.Required }
	switch {
	case shape == Struct && n.KeepsUnknown():
		s.problems.Errorf(pos, "%s keeps unknown fields, for which %s has no place; convert it with "+
			"+crdsmith:convert:up and down", n.Path, other.Version)
	case shape == Value && n.Schema.Default != nil:
		side.Fill = canonical(model.Decode(*n.Schema.Default))
	case !n.Required:
	case shape == Struct || isStruct(n) && !slices.ContainsFunc(n.Fields, isRequired):
		side.Fill = "{}"
	default:
		s.problems.Errorf(n.Pos, "%s is required, and an object of %s has no value for it; give it a default, or "+
			"make it optional", n.Path, other.Version)
	}
}
