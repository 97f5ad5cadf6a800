package model

import (
	"cmp"
	"go/token"
	"go/types"
	"iter"
	"maps"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Node is one place in a kind's schema. A Go type that is used twice gives two nodes.
type Node struct {
	// Name is the JSON field name, Each for list items and map values, and empty at the root.
	Name   string
	Path   Path
	Parent *Node
	// Schema is the node's schema, subtree included, without any guard.
	Schema   *apiextv1.JSONSchemaProps
	Guards   Guards
	Required bool

	// Fields are an object's properties, sorted by name.
	Fields []*Node
	// Elem stands for a list's items or a map's values.
	Elem *Node

	// Go is nil for a bare CRD, for a property that the Go type lacks, and
	// below a type that decodes itself.
	Go *Go
	// NotInlined is set for a property that the Go type lacks because controller-gen inlines this field, and
	// encoding/json does not. Pos is then that field's.
	NotInlined *types.Var
	// Pos is the Go field, or the kind's type at the root. Items and values share their field's.
	Pos token.Position
	// Markers apply to this node: its type's, then its field's, then those aimed at it from above.
	Markers []Marker
	// Doc is the Go comment, of which the schema's description may have only a part.
	Doc string
	// origins has the marker behind each setting.
	origins map[Setting]token.Position
}

// newNode builds the tree of s, and moves the guards out of s into its nodes.
func newNode(parent *Node, name string, path Path, s *apiextv1.JSONSchemaProps) *Node {
	n := &Node{Name: name, Path: path, Parent: parent, Schema: s, Guards: takeGuards(s)}
	for _, field := range slices.Sorted(maps.Keys(s.Properties)) {
		child := newNode(n, field, path.Child(field), new(s.Properties[field]))
		child.Required = slices.Contains(s.Required, field)
		n.Fields = append(n.Fields, child)
		s.Properties[field] = *child.Schema
	}
	switch {
	case s.Items != nil && s.Items.Schema != nil:
		n.Elem = newNode(n, Each, path.Child(Each), s.Items.Schema)
	case s.Type != "array" && s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		n.Elem = newNode(n, Each, path.Child(Each), s.AdditionalProperties.Schema)
	}
	return n
}

// SetRequired makes the field n required or optional, also in its parent's schema.
func (n *Node) SetRequired(required bool) {
	names := slices.DeleteFunc(n.Parent.Schema.Required, func(name string) bool { return name == n.Name })
	if required {
		names = append(names, n.Name)
		slices.Sort(names)
	}
	n.Required = required
	n.Parent.Schema.Required = names
}

// IsList reports whether Elem stands for list items. A schema keeps its items if a marker gives it another type.
func (n *Node) IsList() bool {
	return n.Schema.Type == "array" || n.Schema.Items != nil && n.Schema.Items.Schema != nil
}

// IsMap reports whether Elem stands for map values.
func (n *Node) IsMap() bool { return n.Elem != nil && !n.IsList() }

// IsIn reports whether n is top or lies below it. Both are of one version.
func (n *Node) IsIn(top *Node) bool {
	return len(n.Path) >= len(top.Path) && slices.Equal(n.Path[:len(top.Path)], top.Path)
}

// IsLeaf reports whether the schema describes nothing below n.
func (n *Node) IsLeaf() bool { return n.Elem == nil && len(n.Fields) == 0 }

// Comment returns the whole of what describes n.
func (n *Node) Comment() string { return cmp.Or(n.Doc, n.Schema.Description) }

// Child returns the node one step down, or nil.
func (n *Node) Child(step string) *Node {
	if step == Each {
		return n.Elem
	}
	byName := func(f *Node, name string) int { return strings.Compare(f.Name, name) }
	if i, found := slices.BinarySearchFunc(n.Fields, step, byName); found {
		return n.Fields[i]
	}
	return nil
}

// Find returns the node at a path below n, or nil.
func (n *Node) Find(path Path) *Node {
	for _, step := range path {
		n = n.Child(step)
		if n == nil {
			return nil
		}
	}
	return n
}

// All yields n and every node below it, parents first.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, f := range n.Fields {
		if !f.walk(yield) {
			return false
		}
	}
	return n.Elem == nil || n.Elem.walk(yield)
}
