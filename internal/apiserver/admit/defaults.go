package admit

import structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

// Defaults returns the part of s that has defaults, or nil if none has. The server's defaulting does the same with it
// as with s, and sooner: for each struct in a value, it copies the schemas of all fields.
func Defaults(s *structuralschema.Structural) *structuralschema.Structural {
	if s == nil {
		return nil
	}
	part := structuralschema.Structural{Generic: s.Generic, Items: Defaults(s.Items)}
	if s.AdditionalProperties != nil {
		if values := Defaults(s.AdditionalProperties.Structural); values != nil {
			part.AdditionalProperties = &structuralschema.StructuralOrBool{Bool: true, Structural: values}
		}
	}
	for name, property := range s.Properties {
		below := Defaults(&property)
		if below == nil && part.AdditionalProperties == nil {
			continue
		}
		if below == nil {
			// Otherwise the field would pass for one of the map's values.
			below = &structuralschema.Structural{}
		}
		if part.Properties == nil {
			part.Properties = map[string]structuralschema.Structural{}
		}
		part.Properties[name] = *below
	}
	if s.Default.Object == nil && part.Items == nil && part.AdditionalProperties == nil && part.Properties == nil {
		return nil
	}
	return new(part)
}
