package model

import (
	"math"

	"k8s.io/utils/ptr"
)

// IsString reports whether a value of n may be a string.
func (n *Node) IsString() bool { return n.Schema.Type == "string" || n.Schema.XIntOrString }

// IsNumber reports whether a value of n may be a number.
func (n *Node) IsNumber() bool {
	return n.Schema.Type == "integer" || n.Schema.Type == "number" || n.Schema.XIntOrString
}

// KeepsUnknown reports whether the server stores the fields of n that the schema does not describe.
func (n *Node) KeepsUnknown() bool {
	s := n.Schema
	allowsAny := s.AdditionalProperties != nil && s.AdditionalProperties.Allows && s.AdditionalProperties.Schema == nil
	// The server prunes nothing from the items of a list that keeps unknown fields.
	inherits := n.Parent != nil && n.Parent.IsList() && n.Parent.KeepsUnknown()
	return ptr.Deref(s.XPreserveUnknownFields, false) || allowsAny || inherits
}

// SizeRange returns the least and the most elements that a list or a map may have.
func (n *Node) SizeRange() (least, most int) {
	low, high := n.Schema.MinProperties, n.Schema.MaxProperties
	if n.IsList() {
		low, high = n.Schema.MinItems, n.Schema.MaxItems
	}
	return int(ptr.Deref(low, 0)), int(ptr.Deref(high, math.MaxInt))
}

// UnpairedListAbove returns the outermost list above n in whose items the server allows no oldSelf, or nil.
func (n *Node) UnpairedListAbove() (list *Node) {
	for above := n.Parent; above != nil; above = above.Parent {
		if above.IsList() && ptr.Deref(above.Schema.XListType, "") != "map" {
			list = above
		}
	}
	return list
}

// IsMeta reports whether a top-level field is one that every object has, and that the server itself reads.
func IsMeta(field string) bool {
	return field == "apiVersion" || field == "kind" || field == "metadata"
}

// InMeta reports whether n is a field for which IsMeta holds, or lies below one.
func (n *Node) InMeta() bool { return len(n.Path) > 0 && IsMeta(n.Path[0]) }
