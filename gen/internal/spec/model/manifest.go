package model

import (
	"fmt"
	"slices"
	"strings"
)

// SchemaField returns where the schema of n is in the CRD's own manifest, as the apiserver writes it:
// spec.versions[0].schema.openAPIV3Schema.properties[spec].properties[ports].items.
func (k *Kind) SchemaField(n *Node) string {
	if n.Parent == nil {
		return k.entryField() + ".schema.openAPIV3Schema"
	}
	return k.SchemaField(n.Parent) + n.manifestStep()
}

func (k *Kind) entryField() string {
	return fmt.Sprintf("spec.versions[%d]", slices.Index(k.Resource.Versions, k))
}

// manifestStep leads from the schema of n's parent to that of n.
func (n *Node) manifestStep() string {
	switch {
	case n.Parent.Elem != n:
		return ".properties[" + n.Name + "]"
	case n.Parent.IsList():
		return ".items"
	default:
		return ".additionalProperties"
	}
}

// Locate is the inverse of SchemaField: it follows the field of an error about the CRD to a version and a node.
// rest is what follows the node's schema, such as maxLength. Outside any schema, n is nil and rest is the field.
//
// The server names no version for what all versions have alike. Locate then gives the first.
func (r *Resource) Locate(field string) (kind *Kind, n *Node, rest string) {
	kind = r.Versions[0]
	for _, version := range r.Versions {
		if strings.HasPrefix(field, version.entryField()) {
			kind = version
		}
	}
	_, rest, inSchema := strings.Cut(field, "openAPIV3Schema")
	if !inSchema {
		return kind, nil, field
	}
	n, rest = kind.Root.follow(rest)
	return kind, n, strings.TrimPrefix(rest, ".")
}

// follow goes down from n for as long as steps starts with the manifestStep of a child.
func (n *Node) follow(steps string) (last *Node, rest string) {
	children := n.Fields
	if n.Elem != nil {
		children = append(slices.Clip(children), n.Elem)
	}
	for _, child := range children {
		if rest, ok := strings.CutPrefix(steps, child.manifestStep()); ok {
			return child.follow(rest)
		}
	}
	return n, steps
}
