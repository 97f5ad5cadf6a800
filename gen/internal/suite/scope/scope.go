// Package scope chooses the constraints that get cases and mutants, so that a suite grows with what the authors
// wrote, and not with the size of the CRDs.
//
// A constraint is tested once, at the first of its places that are alike. Three sorts are not tested at all: those
// inside a dependency's types, unless a marker or a rule of the authors reaches there; those at the later places; and
// the syntax that hardening gives a known type. Pins stand in for their cases. Take:
//
//	type Spec struct {
//		Main, Spare Worker
//	}
//	type Worker struct {
//		// +kubebuilder:validation:Maximum=9
//		Size int
//		Pod  corev1.PodSpec
//	}
//
// The maximum is tested at spec.main.size. So is the type of spec.main.pod, but nothing below that. spec.spare gets
// the cases of its own field. If Spec had a rule that read self.spare.size, the maximum would be tested there too,
// since the rule may change what is admitted.
package scope

import (
	"crypto/sha256"
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutant"
	"github.com/crdsmith/crdsmith/internal/suiterun/pin"
)

// Scope is the constraints of an API that are tested. A nil Scope has them all.
type Scope struct {
	tested map[*model.Node][]constraint.Constraint
	// entered has the nodes at or below which something is tested.
	entered map[*model.Node]bool
}

// Of returns the scope of the served kinds. owns reports whether a position is in the authors' own source.
func Of(kinds []*model.Kind, owns func(token.Position) bool) *Scope {
	c := &chooser{
		Scope: &Scope{tested: map[*model.Node][]constraint.Constraint{}, entered: map[*model.Node]bool{}},
		owns:  owns, seen: map[identity]bool{}, readBy: map[*model.Node]string{}, shapes: map[*model.Node]shape{},
	}
	// The storage versions go first: they are the last to be removed.
	for _, storage := range []bool{true, false} {
		for _, kind := range kinds {
			if kind.Served && kind.Storage == storage {
				c.choose(kind)
			}
		}
	}
	return c.Scope
}

// Constraints returns those of n that are tested there.
func (s *Scope) Constraints(n *model.Node) []constraint.Constraint {
	if s == nil {
		return mutant.Constraints(n)
	}
	return s.tested[n]
}

// Enters reports whether anything is tested at or below n.
func (s *Scope) Enters(n *model.Node) bool { return s == nil || s.entered[n] || n.Parent == nil }

// Pinned returns the paths of a kind that get a pin: the structs that are entered, and the first that are not.
// With one for each struct, changes to different structs touch different lines of a table.
func (s *Scope) Pinned(kind *model.Kind) (paths []string) {
	for n := range kind.Root.All() {
		if n.Parent == nil || len(n.Fields) > 0 && s.Enters(n.Parent) {
			paths = append(paths, n.Path.String())
		}
	}
	return paths
}

// identity is the same for two constraints if the cases of one would only repeat those of the other.
type identity struct {
	// marker is where the constraint is written, and keyword where the node's schema has it.
	marker  token.Position
	keyword string
	shape   shape
	// goType says how Go writes the value back.
	goType string
	readBy string
}

// shape is a digest of a node's schema, with all below it.
type shape [sha256.Size]byte

type chooser struct {
	*Scope
	owns func(token.Position) bool
	seen map[identity]bool
	// readBy has the text of the authors' rules that read a node from above.
	readBy map[*model.Node]string
	shapes map[*model.Node]shape
}

// choose takes the shallow places first, which need the least around them.
func (c *chooser) choose(kind *model.Kind) {
	nodes := slices.Collect(kind.Root.All())
	slices.SortStableFunc(nodes, func(a, b *model.Node) int { return len(a.Path) - len(b.Path) })
	for _, n := range nodes {
		isOwn := c.owns(n.Pos) || slices.ContainsFunc(n.Markers, func(m model.Marker) bool { return c.owns(m.Pos) })
		if isOwn {
			c.noteReads(n)
		}
		if isOwn || c.readBy[n] != "" {
			c.chooseAt(n)
		}
	}
}

func (c *chooser) noteReads(n *model.Node) {
	for _, rule := range n.Schema.XValidations {
		for _, use := range celexpr.Uses(n, rule.Rule) {
			if use.Node != n {
				c.readBy[use.Node] += rule.Rule + "\n"
			}
		}
	}
}

func (c *chooser) chooseAt(n *model.Node) {
	id := identity{shape: c.shapeOf(n), readBy: c.readBy[n]}
	if n.Go != nil {
		id.goType = fmt.Sprint(types.TypeString(n.Go.Type, nil), n.Go.OmitEmpty, n.Go.OmitZero, n.Required)
	}
	for _, candidate := range mutant.Constraints(n) {
		id.marker, id.keyword = candidate.Pos(), candidate.Path()
		if c.seen[id] || isHardening(candidate) {
			continue
		}
		c.seen[id] = true
		c.tested[n] = append(c.tested[n], candidate)
		for above := n; above != nil; above = above.Parent {
			c.entered[above] = true
		}
	}
}

func (c *chooser) shapeOf(n *model.Node) shape {
	if s, ok := c.shapes[n]; ok {
		return s
	}
	content := pin.Keywords(n.Schema)
	for _, field := range n.Fields {
		content = fmt.Appendf(content, "%q%x", field.Name, c.shapeOf(field))
	}
	if n.Elem != nil {
		content = fmt.Appendf(content, "%x", c.shapeOf(n.Elem))
	}
	c.shapes[n] = sha256.Sum256(content)
	return c.shapes[n]
}

// isHardening reports whether c is a part of the syntax that every field of its known Go type gets. Such a syntax is
// held to the type's decoder in package known. The field still has a case for each value that would break the type.
func isHardening(c constraint.Constraint) bool {
	n := c.Node
	isSyntax := c.Keyword == constraint.Pattern || c.Keyword == constraint.Rule || c.Keyword == constraint.MaxLength
	if !isSyntax || n.Go == nil || c.Pos() != n.Pos {
		return false
	}
	plain := &model.Node{Go: n.Go, Schema: &constraint.Schema{
		Type: n.Schema.Type, Format: n.Schema.Format, XIntOrString: n.Schema.XIntOrString,
	}}
	known.Harden(plain)
	return slices.ContainsFunc(constraint.Of(plain), func(added constraint.Constraint) bool {
		return added.Keyword == c.Keyword && added.Argument() == c.Argument()
	})
}
