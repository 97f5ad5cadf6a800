package synth

import (
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// maxRequest is the size in bytes of the largest request that the apiserver reads.
const maxRequest = 3 << 20

// NoRoom says what is wrong with a node that Oversized returns.
const NoRoom = "no object fits: the smallest value here is larger than the 3 MiB that the server takes in a request"

// Oversized returns the deepest node at or below n whose smallest value does not fit in a request, or nil.
// Three nested lists of at least 2,000 items each are a short schema, and a value of eight billion strings.
func Oversized(n *model.Node) *model.Node {
	_, oversized := leastBytes(n)
	return oversized
}

// leastBytes returns a lower bound for the size of a value of n as JSON, or else a node that is too large.
func leastBytes(n *model.Node) (size float64, oversized *model.Node) {
	size = 1
	if n.Schema.Type == "string" {
		size += float64(ptr.Deref(n.Schema.MinLength, 0))
	}
	for _, field := range n.Fields {
		fieldSize, oversized := leastBytes(field)
		if oversized != nil {
			return 0, oversized
		}
		if field.Required {
			size += float64(len(field.Name)) + fieldSize
		}
	}
	if n.Elem != nil {
		elemSize, oversized := leastBytes(n.Elem)
		if oversized != nil {
			return 0, oversized
		}
		const comma = 1
		least, _ := n.SizeRange()
		size += float64(least) * (elemSize + comma)
	}
	if size > maxRequest {
		return 0, n
	}
	return size, nil
}
