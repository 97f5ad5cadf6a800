package synth

import (
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiserver/pkg/cel/common"
)

// celSchema is the apiserver's view of a schema for CEL, but keeps its table
// of properties: the original builds that anew for each field that a rule reads.
type celSchema struct {
	*celmodel.Structural
	properties map[string]common.Schema
}

func newCELSchema(s *structuralschema.Structural) *celSchema {
	return &celSchema{Structural: &celmodel.Structural{Structural: s}}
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
