package diff

import (
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

// speltOut returns a CRD that the server treats as it does the original, and in which each node says for itself what
// is kept there. So two nodes can be compared without a look at what is around them.
func speltOut(original *crd) *crd {
	full := original.DeepCopy()
	for _, v := range full.Spec.Versions {
		root := v.Schema.OpenAPIV3Schema
		declareIdentity(root)
		// Old CRDs can switch pruning off as a whole.
		spellOutKept(root, full.Spec.PreserveUnknownFields)
	}
	return full
}

// declareIdentity adds the fields that every resource has, whether or not its schema names them.
func declareIdentity(resource *apiextv1.JSONSchemaProps) {
	declare := func(s *apiextv1.JSONSchemaProps, typ string, names ...string) {
		if s.Properties == nil {
			s.Properties = map[string]apiextv1.JSONSchemaProps{}
		}
		for _, name := range names {
			if _, ok := s.Properties[name]; !ok {
				s.Properties[name] = apiextv1.JSONSchemaProps{Type: typ}
			}
		}
	}
	declare(resource, "string", "apiVersion", "kind")
	declare(resource, "object", "metadata")
	metadata := resource.Properties["metadata"]
	if metadata.AdditionalProperties == nil {
		declare(&metadata, "string", "name", "generateName")
	}
	resource.Properties["metadata"] = metadata
}

// spellOutKept marks each node at and below s that keeps unknown fields because of a node above it: the items of a
// list that keeps them, and the metadata of an embedded resource. With keepsAll, nothing below s is pruned.
func spellOutKept(s *apiextv1.JSONSchemaProps, keepsAll bool) {
	if keepsAll {
		s.XPreserveUnknownFields = new(true)
	}
	if s.XEmbeddedResource {
		declareIdentity(s)
	}
	for name, field := range s.Properties {
		spellOutKept(&field, keepsAll || s.XEmbeddedResource && name == "metadata")
		s.Properties[name] = field
	}
	if s.Items != nil && s.Items.Schema != nil {
		if ptr.Deref(s.XPreserveUnknownFields, false) {
			s.Items.Schema.XPreserveUnknownFields = new(true)
		}
		spellOutKept(s.Items.Schema, keepsAll)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		spellOutKept(s.AdditionalProperties.Schema, keepsAll)
	}
}
