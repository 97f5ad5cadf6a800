package model

import (
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Rewrite returns a copy of n's schema in which edit has changed each node, parents first.
//
// edit gets a shallow copy: it may set the fields of s, but must not write through its slices and pointers.
// The schemas of the node's children are put in afterwards. The copy has no guard, unless edit calls AddGuards.
func (n *Node) Rewrite(edit func(n *Node, s *apiextv1.JSONSchemaProps)) *apiextv1.JSONSchemaProps {
	s := new(*n.Schema)
	edit(n, s)
	if len(n.Fields) > 0 {
		s.Properties = make(map[string]apiextv1.JSONSchemaProps, len(n.Fields))
	}
	for _, field := range n.Fields {
		s.Properties[field.Name] = *field.Rewrite(edit)
	}
	switch {
	case n.Schema.Items != nil && n.Schema.Items.Schema != nil:
		s.Items = &apiextv1.JSONSchemaPropsOrArray{Schema: n.Elem.Rewrite(edit)}
	case n.Elem != nil:
		s.AdditionalProperties = &apiextv1.JSONSchemaPropsOrBool{Allows: true, Schema: n.Elem.Rewrite(edit)}
	}
	return s
}

// Rewrite returns a shallow copy of the kind's CRD that has this version only, with its schema rewritten.
func (k *Kind) Rewrite(edit func(n *Node, s *apiextv1.JSONSchemaProps)) *apiextv1.CustomResourceDefinition {
	entry := *k.Entry
	entry.Schema = &apiextv1.CustomResourceValidation{OpenAPIV3Schema: k.Root.Rewrite(edit)}
	crd := *k.CRD
	crd.Spec.Versions = []apiextv1.CustomResourceDefinitionVersion{entry}
	return &crd
}
