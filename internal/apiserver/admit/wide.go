package admit

import (
	"context"
	"slices"
	"strings"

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

// wideFrom is the number of a struct's fields times that of its rules, or its list's, from which this pays.
const wideFrom = 16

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
	fields := len(s.Properties)
	if s.Items != nil {
		fields = len(s.Items.Properties)
	}
	return fields*len(s.XValidations) >= wideFrom || isWide(s.Items) || hasWideValues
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
	schema := fieldsIn(v.structural, true, []any{object, old})
	var before any
	var options []cel.Option
	if old != nil {
		before = old
		paired := common.NewCorrelatedObject(object, old, &celmodel.Structural{Structural: schema})
		options = append(options, cel.WithRatcheting(paired))
	}
	rules := narrow(v.wideRules, schema)
	const budget = celconfig.RuntimeCELCostBudget
	more, _ := rules.Validate(context.Background(), nil, nil, object, before, budget, options...)
	return append(errs, more...)
}

// fieldsIn returns a copy of s that lists, at each depth, only the fields that some of the values have.
func fieldsIn(s *structuralschema.Structural, isRoot bool, values []any) *structuralschema.Structural {
	if s.Items == nil && s.Properties == nil && s.AdditionalProperties == nil {
		return s
	}
	fields := map[string][]any{}
	var items, entries []any
	for _, value := range values {
		list, _ := value.([]any)
		items = append(items, list...)
		object, _ := value.(request.Object)
		for name, inner := range object {
			if _, isField := s.Properties[name]; isField {
				fields[name] = append(fields[name], inner)
			} else {
				entries = append(entries, inner)
			}
		}
	}
	out := *s
	if s.Items != nil {
		out.Items = fieldsIn(s.Items, false, items)
	}
	if all := s.AdditionalProperties; all != nil && all.Structural != nil {
		out.AdditionalProperties = &structuralschema.StructuralOrBool{
			Bool: all.Bool, Structural: fieldsIn(all.Structural, false, entries),
		}
	}
	if s.Properties == nil {
		return &out
	}
	out.Properties = map[string]structuralschema.Structural{}
	for name, inner := range fields {
		out.Properties[name] = *fieldsIn(new(s.Properties[name]), false, inner)
	}
	if isRoot || s.XEmbeddedResource {
		// What rules see of the metadata depends on how much of these the schema declares.
		for _, name := range []string{"apiVersion", "kind", "metadata"} {
			if property, declared := s.Properties[name]; declared {
				out.Properties[name] = property
			}
		}
	}
	return &out
}

// narrow returns a copy of rules that reads values by a schema from fieldsIn.
func narrow(rules *cel.Validator, s *structuralschema.Structural) *cel.Validator {
	if rules == nil {
		return nil
	}
	out := *rules
	if !slices.ContainsFunc(s.XValidations, mayMixTypes) {
		out.Schema = s
	}
	out.Items = narrow(rules.Items, s.Items)
	if s.AdditionalProperties != nil {
		out.AdditionalProperties = narrow(rules.AdditionalProperties, s.AdditionalProperties.Structural)
	}
	out.Properties = map[string]cel.Validator{}
	for name := range s.Properties {
		if below, hasRules := rules.Properties[name]; hasRules {
			out.Properties[name] = *narrow(&below, new(s.Properties[name]))
		}
	}
	return &out
}

// mayMixTypes reports whether a rule can join two different lists, whose items are then all read by the first's schema.
func mayMixTypes(rule apiextv1.ValidationRule) bool {
	return strings.Contains(rule.Rule, "dyn") || strings.Contains(rule.MessageExpression, "dyn")
}
