package admit

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/apiserver/pkg/cel/openapi"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/crdsmith/crdsmith/internal/memo"
)

// level judges values by the keywords of one node of a schema, and of all below it.
//
// The server's code builds nine validators for each value that it meets, to give each its path, and copies the schema
// of each field that a struct might have. Only a refusal needs a path. So a level keeps one validator for the node's
// own keywords, and the server's code gets only those parts of the schema that object to something.
type level struct {
	schema *spec.Schema
	// own is the schema without the parts that have levels of their own, and validator judges by it.
	own       *spec.Schema
	validator *validate.SchemaValidator

	// items and values are nil unless the node's elements have a level. If fields is nil, its fields have none.
	items, values *level
	fields        *memo.Map[string, *level]
}

func newLevel(s *spec.Schema) *level {
	l := &level{schema: s, own: new(*s)}
	if s.Items != nil && s.Items.Schema != nil {
		l.items, l.own.Items = newLevel(s.Items.Schema), nil
	}
	// Where a node has several of these keywords, what one means depends on the others.
	switch values := s.AdditionalProperties; {
	case len(s.PatternProperties) > 0:
	case values == nil:
		l.fields, l.own.Properties = &memo.Map[string, *level]{}, nil
	case values.Allows && values.Schema != nil && len(s.Properties) == 0:
		l.values, l.own.AdditionalProperties = newLevel(values.Schema), nil
	}
	l.validator = validate.NewSchemaValidator(l.own, nil, "", strfmt.Default)
	return l
}

func (l *level) Validate(value any, options ...validation.ValidationOption) *validate.Result {
	objecting := l.objecting(value, nil)
	if objecting == nil {
		return &validate.Result{}
	}
	return validation.NewSchemaValidatorFromOpenAPI(objecting).Validate(value, options...)
}

func (l *level) ValidateUpdate(value, old any, options ...validation.ValidationOption) *validate.Result {
	objecting := l.objecting(value, nil)
	if objecting == nil {
		return &validate.Result{}
	}
	if given := validation.NewValidationOptions(options...); given.Ratcheting && given.CorrelatedObject == nil {
		// It takes the whole schema to tell whether a value has changed.
		paired := common.NewCorrelatedObject(value, old, &openapi.Schema{Schema: l.schema})
		options = append(slices.Clip(options), validation.WithRatcheting(paired))
	}
	return validation.NewSchemaValidatorFromOpenAPI(objecting).ValidateUpdate(value, old, options...)
}

// objecting returns a part of the schema that has every objection to value, or nil if there is none.
// Unless it is nil, passed is a value to which there was none: the items of a long list are much alike.
func (l *level) objecting(value, passed any) *spec.Schema {
	var below *spec.Schema
	switch value := value.(type) {
	case nil:
	case string, int64, float64, bool:
		if value == passed {
			return nil
		}
	case []any:
		below = l.objectingToItems(value)
	case map[string]any:
		passedFields, _ := passed.(map[string]any)
		below = l.objectingToFields(value, passedFields)
	default:
		return l.schema
	}
	if below == nil && !l.validator.Validate(value).IsValid() {
		return l.own
	}
	return below
}

func (l *level) objectingToItems(list []any) *spec.Schema {
	if l.items == nil {
		return nil
	}
	var passed any
	for _, item := range list {
		if l.items.objecting(item, passed) != nil {
			return l.schema
		}
		passed = item
	}
	return nil
}

func (l *level) objectingToFields(object, passed map[string]any) (objecting *spec.Schema) {
	for name, value := range object {
		below := l.field(name)
		if below == nil {
			continue
		}
		part := below.objecting(value, passed[name])
		switch {
		case part == nil:
			continue
		case l.values != nil:
			return l.schema
		case objecting == nil:
			objecting = new(*l.own)
			objecting.Properties = map[string]spec.Schema{}
		}
		objecting.Properties[name] = *part
	}
	return objecting
}

// field returns the level of a field or of a map's value, if it has one.
func (l *level) field(name string) *level {
	if l.fields == nil {
		return l.values
	}
	if _, described := l.schema.Properties[name]; !described {
		return nil
	}
	return l.fields.Get(name, func() *level { return newLevel(new(l.schema.Properties[name])) })
}
