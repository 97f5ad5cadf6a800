package model

import (
	"iter"
	"maps"
	"slices"
	"strconv"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/internal/location"
)

// Decode returns a default or a member of an enum as a raw JSON value.
func Decode(raw apiextv1.JSON) any {
	var value any
	_ = json.Unmarshal(raw.Raw, &value) // it came out of a JSON encoder
	return value
}

// At returns the node that describes a location in a value of n, or nil.
func (n *Node) At(at location.Location) *Node {
	for _, step := range at {
		n = n.describing(step.Name)
		if n == nil {
			return nil
		}
	}
	return n
}

// Described returns the longest start of a location that has a node.
func (n *Node) Described(at location.Location) location.Location {
	for n.At(at) == nil {
		at = at[:len(at)-1]
	}
	return at
}

// describing returns the node for the field, key or index with that name, or nil.
func (n *Node) describing(name string) *Node {
	if n.Elem != nil {
		return n.Elem
	}
	return n.Child(name)
}

// Part is a field, an item or a map's value, with the node that describes it.
type Part struct {
	Node  *Node
	Step  location.Step
	Value any
}

// Parts yields what lies one step down in a value of n: items in their order, and fields and keys by name.
// It passes over what the schema does not describe.
func (n *Node) Parts(value any) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		var steps []location.Step
		if items, ok := value.([]any); ok && n.IsList() {
			for i := range items {
				steps = append(steps, location.Step{Name: strconv.Itoa(i), Element: true})
			}
		}
		if object, ok := value.(map[string]any); ok && !n.IsList() {
			for _, name := range slices.Sorted(maps.Keys(object)) {
				steps = append(steps, location.Step{Name: name, Element: n.IsMap()})
			}
		}
		for _, step := range steps {
			child := n.describing(step.Name)
			inner, _ := location.Location{step}.Get(value)
			if child != nil && !yield(Part{child, step, inner}) {
				return
			}
		}
	}
}

// Values yields a value of n and its parts at every depth, each with its node, parents first.
func (n *Node) Values(value any) iter.Seq2[*Node, any] {
	return func(yield func(*Node, any) bool) { n.walkValue(value, yield) }
}

func (n *Node) walkValue(value any, yield func(*Node, any) bool) bool {
	if !yield(n, value) {
		return false
	}
	for part := range n.Parts(value) {
		if !part.Node.walkValue(part.Value, yield) {
			return false
		}
	}
	return true
}
