package model

import (
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Converts reports whether a webhook converts objects between the versions. A project with conversion
// code is taken to have one, since it is usually patched into the CRD at deployment. Without
// one, the server changes only an object's apiVersion, and prunes it.
func (r *Resource) Converts() bool {
	if c := r.CRD.Spec.Conversion; c != nil && c.Strategy == apiextv1.WebhookConverter {
		return true
	}
	return r.HasConverter || slices.ContainsFunc(r.Versions, func(k *Kind) bool {
		return k.Root.Go != nil && slices.ContainsFunc([]string{"Hub", "ConvertTo"}, k.Root.Go.HasMethod)
	})
}

// Counterpart returns the node of k that an object's value at n comes to without conversion, or nil if
// k has none. n is a node of another version. A field comes to the values of a map, if k has one there.
func (k *Kind) Counterpart(n *Node) *Node {
	if n.Parent == nil {
		return k.Root
	}
	parent := k.Counterpart(n.Parent)
	switch {
	case parent == nil || parent.IsList() != n.Parent.IsList():
		return nil
	case parent.Elem != nil:
		return parent.Elem
	}
	return parent.Child(n.Name)
}

// Keeps reports whether the server leaves an object's value at n in place when it prunes by the schema of k.
func (k *Kind) Keeps(n *Node) bool {
	if n.InMeta() || k.Counterpart(n) != nil {
		return true
	}
	parent := k.Counterpart(n.Parent)
	if parent == nil {
		return k.Keeps(n.Parent)
	}
	// Pruning takes fields from objects, and never items from lists.
	return n.Parent.IsList() || parent.KeepsUnknown() || parent.Schema.XEmbeddedResource && IsMeta(n.Name)
}
