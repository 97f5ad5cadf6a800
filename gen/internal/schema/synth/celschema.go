package synth

import (
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// celSchema is the apiserver's view of a schema for CEL, but keeps its table
// of properties: the original builds that anew for each field that a rule reads.
type celSchema struct {
	*celmodel.Structural
	properties map[string]common.Schema
	elem       *celSchema
}

func (b *Builder) celSchema(n *model.Node) *celSchema {
	f := b.facts(n)
	if f.cel == nil {
		s := f.structural
		if n.Parent == nil || s.XEmbeddedResource {
			s = celmodel.WithTypeAndObjectMeta(s)
		}
		f.cel = newCELSchema(s)
	}
	return f.cel
}

func newCELSchema(s *structuralschema.Structural) *celSchema {
	c := &celSchema{Structural: &celmodel.Structural{Structural: s}}
	switch {
	case s.Items != nil:
		c.elem = newCELSchema(s.Items)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil:
		c.elem = newCELSchema(s.AdditionalProperties.Structural)
	}
	return c
}

func (s *celSchema) Properties() map[string]common.Schema {
	if s.properties == nil && s.Structural.Structural.Properties != nil {
		s.properties = map[string]common.Schema{}
		for name, property := range s.Structural.Structural.Properties {
			s.properties[name] = newCELSchema(&property)
		}
	}
	return s.properties
}

func (s *celSchema) Items() common.Schema {
	if s.Structural.Structural.Items == nil {
		return nil
	}
	return s.elem
}

func (s *celSchema) AdditionalProperties() common.SchemaOrBool {
	original := s.Structural.AdditionalProperties()
	if s.elem == nil || s.Structural.Structural.Items != nil {
		return original
	}
	return mapValues{original, s.elem}
}

// mapValues is the additionalProperties of a celSchema.
type mapValues struct {
	common.SchemaOrBool
	schema *celSchema
}

func (m mapValues) Schema() common.Schema { return m.schema }
