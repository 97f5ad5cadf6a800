package tags

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/presence"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Most limits on updates take two rules. One on the node compares the values, and the server runs it if there are two.
// One on the node's anchor, which package presence explains, says whether the value may come or go.

const unchanged = "self == oldSelf"

// subject is what a limit on updates is about: a node, or the one item of a list that has certain keys.
type subject struct {
	use
	// field holds the subject. It is the node itself, or the item's list.
	field *model.Node
	// isSet returns the condition that the subject is set, given the expression for the anchor of field.
	isSet func(anchor *model.Node, value string) string
	// only is the condition on self under which the node is the subject, and name calls it in a message.
	only, name string
}

func (a *applier) applyUpdate(u use) error {
	isSet := func(anchor *model.Node, value string) string { return presence.IsSet(anchor, value, u.node) }
	return a.limitUpdates(subject{use: u, field: u.node, isSet: isSet, only: presence.Always, name: "field"})
}

func (a *applier) limitUpdates(s subject) error {
	n := s.node
	if list := n.UnpairedListAbove(); list != nil {
		if a.isImmutableAbove(list) {
			return nil
		}
		return fmt.Errorf("the server cannot pair the old and new items of %s; give that list +listType=map and "+
			"+listMapKey, or make all of it +k8s:immutable", list.Path)
	}
	if err := needVisible(n); err != nil {
		return err
	}
	switch {
	case s.Name == "k8s:immutable":
		a.keepAsCreated(s)
	case s.Name == "k8s:monotonic":
		return a.keepGrowing(s)
	case s.Value == "NoModify":
		bothSet := presence.And(a.notZeroUnless(n, "NoSet", "oldSelf"), a.notZeroUnless(n, "NoUnset", "self"))
		a.compare(s, presence.Implies(bothSet, unchanged), s.name+" cannot be modified once set")
	case s.Value == "NoAddItem" || s.Value == "NoRemoveItem":
		return a.limitItems(s)
	case !presence.IsField(s.field):
		return errors.New("only a field can be set or unset; use NoAddItem or NoRemoveItem on the list or map")
	case s.Value == "NoSet":
		a.keepUnset(s, s.name+" cannot be set once created")
	default:
		a.keepSet(s, s.name+" cannot be cleared once set")
	}
	return nil
}

// notZeroUnless is presence.NotZero, but leaves out the test if another limit on n refuses that zero anyway.
func (a *applier) notZeroUnless(n *model.Node, limit, value string) string {
	isLimit := func(u use) bool { return u.node == n && u.Name == "k8s:update" && u.Value == limit }
	if slices.ContainsFunc(a.uses, isLimit) {
		return presence.Always
	}
	return presence.NotZero(n, value)
}

// isImmutableAbove reports whether n or a node above it has +k8s:immutable.
func (a *applier) isImmutableAbove(n *model.Node) bool {
	return n != nil && (a.isImmutableAbove(n.Parent) || slices.ContainsFunc(a.uses, func(u use) bool {
		return u.node == n && u.Name == "k8s:immutable"
	}))
}

func (a *applier) compare(s subject, rule, message string) {
	a.addRule(s.use, s.node, s.node, check{presence.Implies(s.only, rule), message})
}

// anchor adds a rule on the anchor of s, which relate makes from the conditions that s was set and that it is.
func (a *applier) anchor(s subject, message string, relate func(was, is string) string) {
	if !presence.IsField(s.field) {
		return
	}
	anchor := presence.Anchor(s.field)
	if was := s.isSet(anchor, "oldSelf"); was != presence.Always {
		a.addRule(s.use, anchor, s.field, check{relate(was, s.isSet(anchor, "self")), message})
	}
}

func (a *applier) keepSet(s subject, message string) { a.anchor(s, message, presence.Implies) }

func (a *applier) keepUnset(s subject, message string) {
	a.anchor(s, message, func(was, is string) string { return presence.Implies(is, was) })
}

// isAlwaysThere reports whether no update can add or remove n, so that a rule on its value sees every change.
func isAlwaysThere(n *model.Node) bool {
	return !presence.IsField(n) || presence.Has(presence.Anchor(n), "self", n) == presence.Always
}

func (a *applier) keepGrowing(s subject) error {
	const message = "must not decrease"
	n := s.node
	if err := needType(n, "integer"); err != nil {
		return err
	}
	if isAlwaysThere(n) || presence.NotZero(n, "self") == presence.Always {
		a.compare(s, "self >= oldSelf", message)
		if !isAlwaysThere(n) {
			a.keepSet(s, s.name+" cannot be cleared once set")
		}
		return nil
	}
	// Go reads an absent number as 0, and may leave a 0 out.
	anchor := presence.Anchor(n)
	orZero := func(value string) string {
		return "(" + presence.Has(anchor, value, n) + " ? " + presence.Select(anchor, value, n) + " : 0)"
	}
	a.addRule(s.use, anchor, n, check{orZero("self") + " >= " + orZero("oldSelf"), message})
	return nil
}

// keepAsCreated lets s neither change, come nor go. A create cannot write the status, so there s may come once.
func (a *applier) keepAsCreated(s subject) {
	if a.kind.HasStatus && len(s.field.Path) > 0 && s.field.Path[0] == "status" {
		a.compare(s, presence.Implies(presence.NotZero(s.node, "oldSelf"), unchanged), s.name+" is immutable once set")
		a.keepSet(s, s.name+" cannot be cleared once set")
		return
	}
	a.compare(s, unchanged, s.name+" is immutable")
	if s.field == s.node && isAlwaysThere(s.node) {
		return
	}
	a.anchor(s, s.name+" cannot be added or removed, as it is immutable", func(was, is string) string {
		return presence.Group(is) + " == " + presence.Group(was)
	})
}

// limitItems applies NoAddItem and NoRemoveItem.
func (a *applier) limitItems(s subject) error {
	n := s.node
	if n.Elem == nil {
		return errors.New(s.Value + " applies to a list or a map")
	}
	fewer, more, message, keep := "self", "oldSelf", "items cannot be added", a.keepUnset
	if s.Value == "NoRemoveItem" {
		fewer, more, message, keep = "oldSelf", "self", "items cannot be removed", a.keepSet
	}
	within := "a in " + more
	if len(a.keysOf(n)) > 0 {
		within = fmt.Sprintf("%s.exists(b, %s)", more, a.sameItem(n))
	}
	a.compare(s, fmt.Sprintf("%s.all(a, %s)", fewer, within), message)
	// An empty list behind a pointer counts as set, but it has no items.
	s.isSet = func(anchor *model.Node, value string) string {
		return presence.And(presence.Has(anchor, value, n), "size("+presence.Select(anchor, value, n)+") > 0")
	}
	keep(s, strings.Replace(message, "items", "items of this field", 1))
	return nil
}
