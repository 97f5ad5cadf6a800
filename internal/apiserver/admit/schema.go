package admit

import (
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"

	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// Structural converts a schema to the form that the apiserver's CEL, pruning and defaulting code takes.
func Structural(s *apiextv1.JSONSchemaProps) (*structuralschema.Structural, error) {
	props, err := internalSchema(s)
	if err != nil {
		return nil, err
	}
	return structuralschema.NewStructural(props)
}

func internalSchema(s *apiextv1.JSONSchemaProps) (*apiextensions.JSONSchemaProps, error) {
	props := &apiextensions.JSONSchemaProps{}
	err := apiextv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(s, props, nil)
	return props, err
}

// Keywords judges a value by a part of a schema, without its rules, list types and defaults.
type Keywords struct {
	validator validation.SchemaValidator
}

// NewKeywords compiles s and all below it.
func NewKeywords(s *apiextv1.JSONSchemaProps, r release.Release) (*Keywords, error) {
	props, err := internalSchema(s)
	if err != nil {
		return nil, err
	}
	validator, err := schemaValidator(props, r)
	if err != nil {
		return nil, err
	}
	return &Keywords{validator}, nil
}

// Violations counts the server's objections to a value.
func (k *Keywords) Violations(value any) int {
	return len(validation.ValidateCustomResource(nil, value, k.validator))
}

// Duplicates counts the repeated items in the sets and map lists of a value.
func Duplicates(s *structuralschema.Structural, value any) int {
	// The server's check starts from an object.
	holder := &structuralschema.Structural{Properties: map[string]structuralschema.Structural{"value": *s}}
	return len(listtype.ValidateListSetsAndMaps(nil, holder, map[string]any{"value": value}))
}

// RuleField returns where below s the server reports one of the rules of s, such as limits[cpu].
// It is empty for a rule without a fieldPath.
func RuleField(s *apiextv1.JSONSchemaProps, rule apiextv1.ValidationRule) (string, error) {
	if rule.FieldPath == "" {
		return "", nil
	}
	structural, err := Structural(s)
	if err != nil {
		return "", err
	}
	path, _, err := cel.ValidFieldPath(rule.FieldPath, structural)
	if err != nil {
		return "", err
	}
	return path.String(), nil
}
