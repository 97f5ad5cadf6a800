package mapping

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/location"
)

// table returns the first rule and those that differ, with all that the runtime has to know of their fields.
func (s *scope) table() (rules []*Rule) {
	differing := slices.DeleteFunc(slices.Clone(s.rules), func(r *Rule) bool { return !r.differs })
	for i, r := range s.rules {
		holds := func(inner *Rule) bool { return r.Older.holds(inner.Older) || r.Newer.holds(inner.Newer) }
		r.differs = r.differs || r.Shape == Struct && slices.ContainsFunc(differing, holds)
		if r.differs || i == 0 {
			rules = append(rules, r)
		}
	}
	for _, r := range rules {
		s.describe(r, s.older, func(r *Rule) (own, other *Side) { return &r.Older, &r.Newer })
		s.describe(r, s.newer, func(r *Rule) (own, other *Side) { return &r.Newer, &r.Older })
	}
	return rules
}

func (s Side) holds(inner Side) bool {
	return len(s.nodes) > 0 && slices.ContainsFunc(inner.nodes, func(n *model.Node) bool { return n.IsIn(s.nodes[0]) })
}

// describe fills in one side of r, whose scope starts at root.
func (s *scope) describe(r *Rule, root *model.Node, sides func(*Rule) (own, other *Side)) {
	own, other := sides(r)
	own.Paths = paths(root, own.nodes)
	switch {
	case len(own.nodes) == 0 || !r.loses:
	case r.Shape == Elements:
		own.Defaults = defaults(own.nodes[0].Elem, own.nodes[0].Elem.Fields)
	case len(other.nodes) > 0:
		top := own.nodes[0]
		for _, n := range own.nodes {
			for !n.IsIn(top) {
				top = top.Parent
			}
		}
		for _, n := range own.nodes {
			own.Defaults = append(own.Defaults, defaults(top, slices.Collect(n.All()))...)
		}
	default:
		own.Needs = paths(root, s.needs(own.nodes[0], sides))
	}
}

// needs returns the required fields beside n that come from the other version, if their struct has no counterpart
// there. When they are removed, the struct has to go, and n with it.
func (s *scope) needs(n *model.Node, sides func(*Rule) (own, other *Side)) (required []*model.Node) {
	for _, r := range s.rules {
		own, other := sides(r)
		if len(other.nodes) == 0 {
			continue
		}
		if slices.Contains(own.nodes, n.Parent) {
			return nil
		}
		for _, sibling := range own.nodes {
			if sibling.Parent == n.Parent && sibling.Required {
				required = append(required, sibling)
			}
		}
	}
	return required
}

func defaults(top *model.Node, nodes []*model.Node) (all []Default) {
	for _, n := range nodes {
		if n.Schema.Default != nil {
			all = append(all, Default{pathFrom(top, n), canonical(model.Decode(*n.Schema.Default))})
		}
	}
	return all
}

func paths(top *model.Node, nodes []*model.Node) (all []string) {
	for _, n := range nodes {
		all = append(all, pathFrom(top, n))
	}
	return all
}

// pathFrom writes a location, which unlike a model.Path can hold a name with a dot.
func pathFrom(top, n *model.Node) string {
	var at location.Location
	for _, step := range n.Path[len(top.Path):] {
		if step == model.Each {
			at = at.Key("*")
		} else {
			at = at.Field(step)
		}
	}
	return at.String()
}
