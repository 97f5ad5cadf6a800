package model

import (
	"go/token"
	"go/types"
	"iter"
	"maps"
	"slices"
)

// Go is the Go side of a node.
type Go struct {
	// Selector is the chain of Go field names from the parent's struct. It is
	// longer than one below an inlined struct, and empty for items, a Go map's values and the root.
	Selector []string
	// Type is the declared type, with any pointer.
	Type                types.Type
	OmitEmpty, OmitZero bool
	// Quoted is set if the tag has the option string, with which a number or a boolean is written as a string.
	Quoted bool
	// Examples are everyday values, if the type is known to read less than its schema may admit.
	Examples []any
	// Constants are those of the type, if it is the authors' own and the node's enum is meant to list them all.
	Constants []Constant
}

// Constant is a Go constant that belongs in the enum of its type.
type Constant struct {
	Name string
	// JSON is its value as Go writes it.
	JSON string
}

// Base returns Type without pointers and aliases.
func (g *Go) Base() types.Type {
	t := types.Unalias(g.Type)
	for {
		p, ok := t.(*types.Pointer)
		if !ok {
			return t
		}
		t = types.Unalias(p.Elem())
	}
}

// Name returns Base with its full import path, such as k8s.io/apimachinery/pkg/api/resource.Quantity.
func (g *Go) Name() string { return types.TypeString(g.Base(), nil) }

// HasMethod reports whether a pointer to Base has the exported method.
func (g *Go) HasMethod(name string) bool {
	obj, _, _ := types.LookupFieldOrMethod(g.Base(), true, nil, name)
	_, ok := obj.(*types.Func)
	return ok
}

// DecodesItself reports whether encoding/json leaves the type's values to a method of its own.
func (g *Go) DecodesItself() bool {
	return g.HasMethod("UnmarshalJSON") || g.HasMethod("UnmarshalText")
}

// Marker is one parsed marker comment.
type Marker struct {
	// Name is the marker's registered name, such as kubebuilder:validation:Maximum.
	Name string
	// Text is the marker as it is written, from its plus sign on and in one line.
	Text string
	// Value has the Go type that the marker was registered with. Read it through Markers.
	Value any
	Pos   token.Position
	// FurtherLines are those after the first, for a marker that takes several.
	FurtherLines []token.Position
	// Package is the import path of the package that holds the comment.
	Package string
}

// Markers yields the markers of n whose value is a T.
func Markers[T any](n *Node) iter.Seq2[T, Marker] {
	return func(yield func(T, Marker) bool) {
		for _, m := range n.Markers {
			if v, ok := m.Value.(T); ok && !yield(v, m) {
				return
			}
		}
	}
}

// MarkerAt returns the marker at a position, if it is one of n or of a node above it. Of a +crdsmith:at and the
// marker inside it, that is the outer one.
func (n *Node) MarkerAt(pos token.Position) (found Marker, ok bool) {
	for ; n != nil; n = n.Parent {
		if i := slices.IndexFunc(n.Markers, func(m Marker) bool { return m.Pos == pos }); i >= 0 {
			found, ok = n.Markers[i], true
		}
	}
	return found, ok
}

// Setting is one thing in a node's schema that a marker can set. Only one of its fields is filled in.
type Setting struct {
	// Keyword is a name in the schema, such as maxLength.
	Keyword string
	// Rule is the text of a CEL rule.
	Rule string
}

// Origin returns the position of the marker behind a setting. If no marker set it, that is the node's own.
func (n *Node) Origin(s Setting) (pos token.Position, marked bool) {
	if pos, marked := n.origins[s]; marked {
		return pos, true
	}
	return n.Pos, false
}

// SetOrigin records the marker behind a setting.
func (n *Node) SetOrigin(s Setting, pos token.Position) {
	if n.origins == nil {
		n.origins = map[Setting]token.Position{}
	}
	n.origins[s] = pos
}

// Settings yields the settings that have a marker behind them, in no fixed order.
func (n *Node) Settings() iter.Seq[Setting] { return maps.Keys(n.origins) }
