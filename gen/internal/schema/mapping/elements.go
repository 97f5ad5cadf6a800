package mapping

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// forElements returns those markers of a list or a map that are about its elements.
func (m markers) forElements() markers {
	inner := markers{lacks: m.lacks}
	if m.HasValues() {
		inner.Convert, inner.source = marker.Convert{Values: m.Values, Back: m.Back}, m.source
	}
	return inner
}

func (s *scope) pairElements(r *Rule, older, newer *model.Node, m markers) {
	inner := s.newScope(s.Step, older.Elem, newer.Elem)
	rules := inner.plan(m.forElements())
	if !rules[0].differs {
		r.Shape = Value
		return
	}
	r.Rules, r.differs = rules, true
	r.loses = slices.ContainsFunc(rules, func(inner *Rule) bool { return inner.loses })
	if !r.loses || !older.IsList() || rules[0].Shape != Struct {
		return
	}
	olderKeys, newerKeys := older.Schema.XListMapKeys, newer.Schema.XListMapKeys
	if len(m.Key) > 0 {
		olderKeys, newerKeys = m.Key, nil
	}
	for _, name := range m.Key {
		if older.Elem.Child(name) == nil {
			s.problems.Errorf(m.pos(older), "key: an item has no field %q%s", name,
				text.DidYouMean(name, fieldNames(older.Elem)))
			return
		}
	}
	inner.setKeys(r, children(older.Elem, olderKeys), children(newer.Elem, newerKeys))
	if len(r.Older.Keys) == 0 || len(r.Newer.Keys) == 0 {
		s.problems.Errorf(m.pos(older), "the items of %s have values to keep, which must find their own item again; "+
			"name fields that identify an item in both versions, with +listMapKey or +crdsmith:convert:key", older.Path)
	}
}

func children(n *model.Node, names []string) (fields []*model.Node) {
	for _, name := range names {
		if field := n.Child(name); field != nil {
			fields = append(fields, field)
		}
	}
	return fields
}

// setKeys gives a version that has no keys of its own the counterparts of the other's. s is the scope of an item.
func (s *scope) setKeys(list *Rule, older, newer []*model.Node) {
	var forOlder, forNewer []*model.Node
	for _, r := range s.rules {
		if slices.ContainsFunc(r.Older.nodes, func(n *model.Node) bool { return slices.Contains(older, n) }) {
			forNewer = append(forNewer, r.Newer.nodes...)
		}
		if slices.ContainsFunc(r.Newer.nodes, func(n *model.Node) bool { return slices.Contains(newer, n) }) {
			forOlder = append(forOlder, r.Older.nodes...)
		}
	}
	if len(older) == 0 {
		older = forOlder
	}
	if len(newer) == 0 {
		newer = forNewer
	}
	// Stored objects have digests of the keys, so their order must not depend on that of the markers.
	list.Older.Keys = slices.Sorted(slices.Values(paths(s.older, older)))
	list.Newer.Keys = slices.Sorted(slices.Values(paths(s.newer, newer)))
}

// pairWithList plans a single value that is the first item of a list in the other version.
func (s *scope) pairWithList(r *Rule, older, newer *model.Node, m markers) {
	r.differs, r.loses = true, true
	r.Older.IsList, r.Newer.IsList = older.IsList(), newer.IsList()
	list, pos := newer, m.pos(older)
	if r.Older.IsList {
		list = older
	}
	if r.Older.IsList == r.Newer.IsList || list.Elem == nil {
		s.problems.Errorf(pos, "list is for a field that is a list in just one version, but this is %s in %s and %s "+
			"in %s", describeType(older), s.Older.Version, describeType(newer), s.Newer.Version)
		return
	}
	inherited := m.forElements()
	if r.Older.IsList {
		older = older.Elem
		inherited = s.read(older, inherited)
	} else {
		newer = newer.Elem
	}
	inner := s.newScope(s.Step, older, newer)
	item := inner.pair([]*model.Node{older}, []*model.Node{newer}, inherited)
	inner.accountFor(newer)
	inner.table()
	r.Older.Values, r.Newer.Values = item.Older.Values, item.Newer.Values
	if item.differs && len(item.Older.Values)+len(item.Newer.Values) == 0 {
		s.problems.Errorf(pos, "the value and the list's items differ in more than their values; convert the field "+
			"with +crdsmith:convert:up and down")
	}
}
