package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/internal/text"
)

type schema = apiextv1.JSONSchemaProps

const undecided = "; cannot decide whether the old CRD admits an object that this refuses, and found none"

// constraint is one keyword or rule of a node.
type constraint struct {
	keyword string
	// only is a schema that says nothing else.
	only schema
	// at is its place in the node's schema.
	at string
}

func (c constraint) rule() *apiextv1.ValidationRule {
	if len(c.only.XValidations) == 0 {
		return nil
	}
	return &c.only.XValidations[0]
}

func (c constraint) among(others []constraint) bool {
	return slices.ContainsFunc(others, func(other constraint) bool { return reflect.DeepEqual(other.only, c.only) })
}

// value is the constraint's argument, as the CRD has it.
func (c constraint) value() string {
	if rule := c.rule(); rule != nil {
		return "`" + text.Clip(strings.Join(strings.Fields(rule.Rule), " "), 100) + "`"
	}
	var keywords map[string]json.RawMessage
	_ = json.Unmarshal([]byte(toJSON(c.only)), &keywords) // it has just been encoded
	value := cmp.Or(c.only.Pattern, c.only.Format, string(keywords[c.keyword]))
	if c.only.ExclusiveMinimum || c.only.ExclusiveMaximum {
		value += " (exclusive)"
	}
	return text.Clip(value, 60)
}

// split lists the constraints of s, those under allOf included.
func split(s *schema, prefix string) []constraint {
	var all []constraint
	add := func(keyword string, only schema) {
		if !reflect.DeepEqual(only, schema{}) {
			all = append(all, constraint{keyword, only, prefix + keyword})
		}
	}
	add("enum", schema{Enum: s.Enum})
	add("pattern", schema{Pattern: s.Pattern})
	add("format", schema{Format: s.Format})
	add("minLength", schema{MinLength: s.MinLength})
	add("maxLength", schema{MaxLength: s.MaxLength})
	add("minimum", schema{Minimum: s.Minimum, ExclusiveMinimum: s.ExclusiveMinimum && s.Minimum != nil})
	add("maximum", schema{Maximum: s.Maximum, ExclusiveMaximum: s.ExclusiveMaximum && s.Maximum != nil})
	add("multipleOf", schema{MultipleOf: s.MultipleOf})
	add("minItems", schema{MinItems: s.MinItems})
	add("maxItems", schema{MaxItems: s.MaxItems})
	add("minProperties", schema{MinProperties: s.MinProperties})
	add("maxProperties", schema{MaxProperties: s.MaxProperties})
	add("oneOf", schema{OneOf: s.OneOf})
	add("not", schema{Not: s.Not})
	// This anyOf only restates x-kubernetes-int-or-string.
	if !reflect.DeepEqual(s.AnyOf, []schema{{Type: "integer"}, {Type: "string"}}) {
		add("anyOf", schema{AnyOf: s.AnyOf})
	}
	for i, part := range s.AllOf {
		if len(part.Required) > 0 || part.Properties != nil || part.Items != nil {
			all = append(all, constraint{"allOf", schema{AllOf: []schema{part}}, fmt.Sprintf("%sallOf[%d]", prefix, i)})
		} else {
			all = append(all, split(&part, fmt.Sprintf("%sallOf[%d].", prefix, i))...)
		}
	}
	for i, rule := range s.XValidations {
		all = append(all, constraint{"rule", schema{XValidations: apiextv1.ValidationRules{rule}}, fmt.Sprintf("x-kubernetes-validations[%d]", i)})
	}
	return all
}

func (v *versions) constraints(p pair) {
	had, has := split(p.old.Schema, ""), split(p.next.Schema, "")
	for _, c := range has {
		if c.among(had) || implied(p, had, c) {
			continue
		}
		check := v.constraintCheck(p, c)
		tries, all := v.suspects(p, c)
		if all && !slices.ContainsFunc(tries, check.violated) {
			continue
		}
		f, found := v.search(p, check, tries)
		f.Message = fmt.Sprintf("%s %s is new", c.keyword, c.value())
		if i := slices.IndexFunc(had, func(old constraint) bool { return old.keyword == c.keyword && !old.among(has) }); i >= 0 && c.rule() == nil {
			f.Message = fmt.Sprintf("%s changes from %s to %s", c.keyword, had[i].value(), c.value())
		}
		severity := report.Error
		if !found {
			severity, f.Message = report.Warning, f.Message+undecided
		}
		fix := fixNarrowing
		if f.OldObject != nil {
			fix = "check that no client makes such an update"
		}
		v.report(severity, p.next, c.at, c.keyword, fix, f)
	}
}

func (v *versions) constraintCheck(p pair, c constraint) check {
	if rule := c.rule(); rule != nil {
		return check{detail: cmp.Or(rule.Message, rule.Rule), violated: func(s sample) bool {
			return v.next.Eval(p.next, *rule, s.value, s.old) != celexpr.Holds
		}}
	}
	only := c.only
	if synth.IsNumber(p.next) && c.keyword == "format" {
		only.Type = p.next.Schema.Type // int32 means nothing without it
	}
	return check{violated: refusedBy(only), detail: refusalWords[c.keyword]}
}

// refusalWords tell the apiserver's refusal for a keyword from its others about the same value.
var refusalWords = map[string]string{
	"pattern": "should match", "enum": "supported values", "format": "must be of type",
	"minimum": "greater than", "maximum": "less than", "multipleOf": "multiple of",
	"minLength": "at least", "minItems": "at least", "minProperties": "at least",
	"maxLength": "more than", "maxItems": "at most", "maxProperties": "at most",
}
