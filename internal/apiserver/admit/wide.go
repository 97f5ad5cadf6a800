package admit

import (
	"context"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// Each time that a rule reads a field, the server's code copies the schemas of all fields of that struct. With 500
// fields and 100 rules, a write takes 10 ms, and a suite has thousands. So the rules of such a schema are taken out of
// the server's strategy, and run after it with schemas that list only the fields that the write has.

// wideFrom is the number of a struct's fields times that of its rules from which this pays.
const wideFrom = 1000

func isWide(s *structuralschema.Structural) bool {
	if s == nil {
		return false
	}
	for _, property := range s.Properties {
		if isWide(&property) {
			return true
		}
	}
	hasWideValues := s.AdditionalProperties != nil && isWide(s.AdditionalProperties.Structural)
	return len(s.Properties)*len(s.XValidations) >= wideFrom || isWide(s.Items) || hasWideValues
}

// splitRules returns the schema for the strategy, and the rules that it lacks, if any. It keeps one that always holds,
// so that the strategy still says when other faults keep the rules from running.
func splitRules(s *structuralschema.Structural) (*structuralschema.Structural, *cel.Validator) {
	if !isWide(s) {
		return s, nil
	}
	rest := withoutRules(s)
	rest.XValidations = apiextv1.ValidationRules{{Rule: "true"}}
	return rest, cel.NewValidator(s, true, celconfig.PerCallLimit)
}

func withoutRules(s *structuralschema.Structural) *structuralschema.Structural {
	if s == nil {
		return nil
	}
	out := *s
	// An allOf may have rules too. The strategy takes the keywords from another schema.
	out.XValidations, out.ValueValidation = nil, nil
	out.Items = withoutRules(s.Items)
	if values := s.AdditionalProperties; values != nil {
		out.AdditionalProperties = &structuralschema.StructuralOrBool{
			Bool: values.Bool, Structural: withoutRules(values.Structural),
		}
	}
	if s.Properties != nil {
		out.Properties = map[string]structuralschema.Structural{}
	}
	for name, property := range s.Properties {
		out.Properties[name] = *withoutRules(&property)
	}
	return &out
}

// runWideRules adds to the strategy's errors those of the rules that it lacks. For a create, old is nil.
func (v *Validator) runWideRules(errs field.ErrorList, object, old request.Object) field.ErrorList {
	if v.wideRules == nil || refusal.RulesWereSkipped(errs) {
		return errs
	}
	var before any
	var options []cel.Option
	if old != nil {
		before = old
		paired := common.NewCorrelatedObject(object, old, &celmodel.Structural{Structural: v.structural})
		options = append(options, cel.WithRatcheting(paired))
	}
	rules := narrow(v.wideRules, []any{object, old})
	const budget = celconfig.RuntimeCELCostBudget
	more, _ := rules.Validate(context.Background(), nil, nil, object, before, budget, options...)
	return append(errs, more...)
}

// narrow returns a copy of rules that knows only the fields that some of the values have.
func narrow(rules *cel.Validator, values []any) *cel.Validator {
	if rules == nil {
		return nil
	}
	fields := map[string][]any{}
	var elements []any
	for _, value := range values {
		list, _ := value.([]any)
		elements = append(elements, list...)
		object, _ := value.(request.Object)
		for name, inner := range object {
			fields[name] = append(fields[name], inner)
			elements = append(elements, inner)
		}
	}
	out, schema := *rules, *rules.Schema
	out.Items, out.AdditionalProperties = narrow(rules.Items, elements), narrow(rules.AdditionalProperties, elements)
	if schema.Properties == nil {
		return &out
	}
	out.Schema, out.Properties = &schema, map[string]cel.Validator{}
	schema.Properties = map[string]structuralschema.Structural{}
	for name, inner := range fields {
		if property, ok := rules.Schema.Properties[name]; ok {
			schema.Properties[name] = property
		}
		if below, ok := rules.Properties[name]; ok {
			out.Properties[name] = *narrow(&below, inner)
		}
	}
	return &out
}
