package mapping

import (
	"go/token"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// scope plans an object, or an element of a list or a map. No field moves out of its scope.
type scope struct {
	*planner
	Step
	older, newer *model.Node
	rules        []*Rule
	// claims has the rule for each node of the newer version that has one.
	claims map[*model.Node]*Rule
}

func (p *planner) newScope(step Step, older, newer *model.Node) *scope {
	return &scope{planner: p, Step: step, older: older, newer: newer, claims: map[*model.Node]*Rule{}}
}

// plan returns the rules that the runtime needs. The first is for the scope as a whole.
func (s *scope) plan(inherited markers) []*Rule {
	m := s.read(s.older, inherited)
	isObject := s.older.Parent == nil
	if len(m.To) > 0 || len(m.With) > 0 || m.removed || isObject && m.source != nil {
		s.problems.Errorf(m.pos(s.older), "this marker belongs above a field, and not above the type of a kind, "+
			"an item or a map's value")
		m = markers{}
	}
	s.pair([]*model.Node{s.older}, []*model.Node{s.newer}, m)
	s.accountFor(s.newer)
	return s.table()
}

func (m markers) pos(n *model.Node) token.Position {
	if m.source != nil {
		return m.source.Pos
	}
	return n.Pos
}

func isStruct(n *model.Node) bool { return n.Schema.Type == "object" && n.Elem == nil }

func (s *scope) add(shape Shape, older, newer []*model.Node, pos token.Position) *Rule {
	r := &Rule{Shape: shape, Older: Side{nodes: older}, Newer: Side{nodes: newer}}
	for _, n := range newer {
		if rival := s.rivalFor(n, shape); rival != nil {
			s.problems.Errorf(pos, "%s of %s is accounted for twice: also by %s", n.Path, s.Newer.Version,
				rival.origin())
		}
		s.claims[n] = r
	}
	s.rules = append(s.rules, r)
	return r
}

// rivalFor returns a rule that writes to n as well, or nil.
func (s *scope) rivalFor(n *model.Node, shape Shape) *Rule {
	for above := n; above != s.newer.Parent; above = above.Parent {
		if r := s.claims[above]; r != nil && (above == n || r.Shape != Struct) {
			return r
		}
	}
	for below := range n.All() {
		if shape != Struct && s.claims[below] != nil {
			return s.claims[below]
		}
	}
	return nil
}

func (r *Rule) origin() string {
	if len(r.Older.nodes) == 0 {
		return "+crdsmith:convert:lacks"
	}
	return r.Older.nodes[0].Path.String()
}

// pair adds the rule for some nodes and their counterparts, and those for what lies below them.
func (s *scope) pair(olders, newers []*model.Node, m markers) *Rule {
	older, newer := olders[0], newers[0]
	shape := Value
	switch {
	case m.HasFunctions() || m.List:
	case isStruct(older) && isStruct(newer):
		shape = Struct
	case older.Elem != nil && newer.Elem != nil && older.IsList() == newer.IsList():
		shape = Elements
	}
	r := s.add(shape, olders, newers, m.pos(older))
	switch {
	case len(m.Key) > 0 && (shape != Elements || !older.IsList()):
		s.problems.Errorf(m.pos(older), "key is for a field that is a list in both versions")
	case len(m.lacks) > 0 && shape == Value:
		s.problems.Errorf(m.lacks[0].Pos, "lacks is for a struct that is converted field by field")
	case m.HasValues() && shape == Struct:
		s.problems.Errorf(m.pos(older), "values and back are for a string, an integer or a boolean")
	}
	switch {
	case m.HasFunctions():
		r.Older.Convert, r.Newer.Convert = function(m.Up, *m.source), function(m.Down, *m.source)
		r.differs, r.loses = true, true
	case m.List:
		s.pairWithList(r, older, newer, m)
	case shape == Struct:
		s.pairFields(older, newer, true, m)
	case shape == Elements:
		s.pairElements(r, older, newer, m)
	default:
		s.pairValues(r, older, newer, m)
	}
	return r
}

func function(name string, m model.Marker) *Function {
	pkg, name := marker.Parser(name).Resolve(m)
	return &Function{pkg, name, m.Pos}
}

// pairFields plans the fields of a struct. base is its counterpart if isPaired, and else that of a struct above.
func (s *scope) pairFields(older, base *model.Node, isPaired bool, own markers) {
	for _, m := range own.lacks {
		for _, path := range m.Value.(marker.ConvertLacks) {
			if n := s.resolve(base, path, m.Pos); n != nil {
				s.addAlone(Value, nil, n, m.Pos)
			}
		}
	}
	all, taken := map[*model.Node]markers{}, map[string]bool{}
	for _, field := range older.Fields {
		all[field] = s.read(field, markers{})
		for _, name := range all[field].With {
			taken[name] = true
		}
	}
	for _, field := range older.Fields {
		switch m := all[field]; {
		case field.InMeta():
		case !taken[field.Name]:
			s.planField(field, base, isPaired, m)
		case m.source != nil || m.removed:
			s.problems.Errorf(m.pos(field), "%s is named in a with, so it takes no conversion marker of its own",
				field.Path)
		}
	}
}

func (s *scope) planField(field, base *model.Node, isPaired bool, m markers) {
	namesake := base.Child(field.Name)
	if !isPaired {
		namesake = nil
	}
	switch {
	case m.removed && m.source != nil:
		s.problems.Errorf(m.pos(field), "%s cannot be both removed and converted", field.Path)
	case m.removed:
		s.addAlone(Value, field, nil, field.Pos)
	case len(m.To) > 0 || namesake != nil:
		s.planPaired(field, base, namesake, m)
	case isStruct(field) && m.source == nil && s.hasMarkersBelow(field):
		s.addAlone(Struct, field, nil, field.Pos)
		s.pairFields(field, base, false, m)
	default:
		s.problems.Errorf(field.Pos, "%s has no counterpart in %s; name one with +crdsmith:convert:to=PATH, or have "+
			"its value kept with +crdsmith:convert:removed", field.Path, s.Newer.Version)
	}
}

func (s *scope) planPaired(field, base, namesake *model.Node, m markers) {
	olders, newers := []*model.Node{field}, []*model.Node{namesake}
	for _, name := range m.With {
		sibling := field.Parent.Child(name)
		if sibling == nil || slices.Contains(olders, sibling) {
			s.problems.Errorf(m.pos(field), "with: %q is no other field of this struct%s", name,
				text.DidYouMean(name, fieldNames(field.Parent)))
			return
		}
		olders = append(olders, sibling)
	}
	if len(m.To) > 0 {
		newers = nil
	}
	for _, path := range m.To {
		newers = append(newers, s.resolve(base, path, m.pos(field)))
	}
	if slices.Contains(newers, nil) {
		return
	}
	crosses := func(other *model.Node) bool { return (field.Path[0] == "status") != (other.Path[0] == "status") }
	if (s.Older.HasStatus || s.Newer.HasStatus) && slices.ContainsFunc(slices.Concat(olders, newers), crosses) {
		s.problems.Errorf(m.pos(field), "a field cannot move into or out of status, since no write changes both")
	}
	r := s.pair(olders, newers, m)
	r.differs = r.differs || len(m.To) > 0
}

func (s *scope) hasMarkersBelow(n *model.Node) bool {
	for below := range n.All() {
		if slices.ContainsFunc(below.Markers, func(m model.Marker) bool { return actsIn(s.Older, m) }) {
			return true
		}
	}
	return false
}

// resolve returns the node of the newer version that a marker's path names, or nil after an error.
func (s *scope) resolve(base *model.Node, path string, pos token.Position) *model.Node {
	n, steps := base, model.ParsePath(path)
	if strings.HasPrefix(path, ".") {
		n = s.newer
	}
	if len(steps) == 0 {
		s.problems.Errorf(pos, "want the path of a field, not %q", path)
		return nil
	}
	for _, step := range steps {
		child := n.Child(step)
		switch {
		case n.Elem != nil:
			s.problems.Errorf(pos, "%s leads into a list or a map; a field moves only within its own item, and "+
				"+crdsmith:convert:up and down convert the rest", path)
			return nil
		case child == nil:
			s.problems.Errorf(pos, "%s has no field %s%s", s.Newer.Version, n.Path.Child(step),
				text.DidYouMean(step, fieldNames(n)))
			return nil
		case child.InMeta():
			s.problems.Errorf(pos, "%s is the server's, and no conversion writes it", child.Path)
			return nil
		}
		n = child
	}
	return n
}

func fieldNames(n *model.Node) (names []string) {
	for _, field := range n.Fields {
		names = append(names, field.Name)
	}
	return names
}
