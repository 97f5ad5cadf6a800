package admitted

import (
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/cel"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// EqualsItself reports whether self == self is true, on every supported server, of each value of n that Go can read.
func EqualsItself(n *model.Node) bool {
	for below := range n.All() {
		if below != n && tripsEquality(below) || tripsListEquality(below) {
			return false
		}
	}
	return true
}

// tripsEquality reports whether CEL may fail to find or to read a valid value of n when it compares n's parent.
func tripsEquality(n *model.Node) bool {
	s := n.Schema
	switch {
	case s.Nullable:
		return true // a null field counts as missing from one side
	case strings.Contains(n.Name, "__"):
		return true // the name is taken for an escaped one
	case s.Type == "" && !s.XIntOrString:
		return n.Parent.IsList() // such an item may be null
	case s.Format == "byte":
		return true // CEL reads another base64 alphabet than Go writes
	case s.Format == "date-time":
		// The format admits times that CEL cannot read. Nor can these two types, but a string can.
		return n.Go == nil || !isKubernetesTime(known.Lookup(n.Go.Base()))
	default:
		return false
	}
}

func isKubernetesTime(t *known.Type) bool {
	return t != nil && (t.Name == known.Time || t.Name == known.MicroTime)
}

// tripsListEquality reports whether CEL may fail to pair the items of n, if that is a set or a keyed list.
func tripsListEquality(n *model.Node) bool {
	if ptr.Deref(n.Schema.XListType, "") == "set" && n.Elem != nil {
		item := n.Elem.Schema
		plainString := item.Type == "string" && item.Format == ""
		return !plainString && !n.Elem.HoldsInteger() && item.Type != "boolean"
	}
	// Keys are looked up by their escaped names, and more than three are joined into an ambiguous string.
	keys := n.Schema.XListMapKeys
	return len(keys) > 3 || slices.ContainsFunc(keys, func(key string) bool {
		escaped, ok := cel.Escape(key)
		return ok && escaped != key
	})
}
