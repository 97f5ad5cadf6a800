package editorschema

import (
	"encoding/json"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
)

// This file turns CEL rules about strings back into keywords. The rule !self.matches(A) || self.matches(B)
// becomes {if: {pattern: A}, then: {pattern: B}}. A part that it cannot read admits every string.

// These three are told apart by identity.
var (
	anything = &schema{}
	nothing  = &schema{Not: anything}
	unknown  = &schema{}
)

var asKeywords = admitted.StringReader[*schema]{
	All: anything, None: nothing, Unknown: unknown, And: both, Or: either, Not: not,
	Matching: func(pattern string) *schema {
		if rewritten := forEditors(pattern); rewritten != "" {
			return &schema{Pattern: rewritten}
		}
		return unknown
	},
	OneOf: func(members ...string) *schema {
		if len(members) == 0 {
			return nothing
		}
		return &schema{Enum: jsonStrings(members...)}
	},
	OfLength: func(shortest, longest int) *schema {
		if longest < shortest {
			return nothing
		}
		s := &schema{}
		if shortest > 0 {
			s.MinLength = new(int64(shortest))
		}
		if longest < automata.Unbounded {
			s.MaxLength = new(int64(longest))
		}
		return s
	},
}

func admitsAll(s *schema) bool { return s == anything || s == unknown }

func not(s *schema) *schema {
	switch {
	case s == unknown:
		return unknown
	case s == anything:
		return nothing
	case s.Not != nil:
		return s.Not
	}
	return &schema{Not: s}
}

func both(a, b *schema) *schema {
	switch {
	case admitsAll(a) || b == nothing:
		return b
	case admitsAll(b) || a == nothing:
		return a
	}
	return &schema{AllOf: []*schema{a, b}}
}

// either avoids anyOf, for which an editor cannot tell which branch to complain of.
func either(a, b *schema) *schema {
	switch {
	case admitsAll(a) || b == nothing:
		return a
	case admitsAll(b) || a == nothing:
		return b
	}
	return &schema{If: not(a), Then: b}
}

// ofRules returns what the rules of n demand of a string.
func ofRules(n *model.Node) (demands []*schema) {
	if n.Schema.Type != "string" && !n.Schema.XIntOrString || !celexpr.SeesString(n.Schema.Format) {
		return nil
	}
	for _, demand := range read(n, asKeywords.Self) {
		// A pattern alone lets a null or an integer pass already.
		if demand.Pattern == "" {
			demand = &schema{If: &schema{Type: []string{"string"}}, Then: demand}
		}
		demands = append(demands, demand)
	}
	return demands
}

// keysOf returns what the rules of a map demand of its keys, or nil.
func keysOf(n *model.Node) *schema {
	if demands := read(n, asKeywords.Keys); len(demands) > 0 {
		return &schema{AllOf: demands}
	}
	return nil
}

func read(n *model.Node, demandOf func(rule string) *schema) (demands []*schema) {
	for _, rule := range n.Schema.XValidations {
		demand := demandOf(rule.Rule)
		if !admitsAll(demand) && !celexpr.IsTransition(rule.Rule) {
			demands = append(demands, withMessage(demand, refusal.RuleMessage(rule)))
		}
	}
	return demands
}

// withMessage returns a copy of a demand that has the message on each part that can refuse.
func withMessage(demand *schema, message string) *schema {
	s := *demand
	switch {
	case s.Then != nil:
		s.Then = withMessage(s.Then, message)
	case s.AllOf != nil:
		s.AllOf = []*schema{withMessage(s.AllOf[0], message), withMessage(s.AllOf[1], message)}
	default:
		s.ErrorMessage = message
	}
	return &s
}

func jsonStrings(members ...string) (values []apiextv1.JSON) {
	for _, member := range members {
		raw, _ := json.Marshal(member) // a string always encodes
		values = append(values, apiextv1.JSON{Raw: raw})
	}
	return values
}
