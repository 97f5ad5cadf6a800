package format

import (
	"fmt"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Quantities use no CEL: isQuantity can hang on a huge exponent, and before
// Kubernetes 1.34 any match on an int-or-string is priced as if it filled the request.
const (
	unsignedQuantity  = `(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE](-\d\d?|\+?(0?\d|1[0-8])))?$`
	signedSyntax      = `^[+-]?` + unsignedQuantity
	nonNegativeSyntax = `^\+?` + unsignedQuantity

	maxQuantityLength = 64
	maxResources      = 256
)

// Quantity holds s to values that resource.Quantity reads, and writes back as ones that are admitted.
func Quantity(s *apiextv1.JSONSchemaProps) error { return quantity(s, signedSyntax) }

// QuantityString is Quantity for a schema that admits no integer.
func QuantityString() Format {
	return Format{MaxLength: maxQuantityLength, Patterns: []string{signedSyntax, quantityMagnitude()}}
}

func quantity(s *apiextv1.JSONSchemaProps, syntax string) error {
	if err := prepareQuantity(s); err != nil {
		return err
	}
	if s.Pattern == nonNegativeSyntax {
		syntax = nonNegativeSyntax
	}
	Format{MaxLength: maxQuantityLength, Patterns: []string{syntax, quantityMagnitude()}}.constrain(s)
	return nil
}

// prepareQuantity makes s an int-or-string, and takes away a pattern that any quantity gets.
func prepareQuantity(s *apiextv1.JSONSchemaProps) error {
	if s.Type != "string" && !s.XIntOrString {
		return fmt.Errorf("applies to a quantity or a string, not to %s", describe(s))
	}
	// A type that decodes itself can only tell controller-tools that it is a string.
	s.Type, s.XIntOrString, s.AnyOf = "", true, []apiextv1.JSONSchemaProps{{Type: "integer"}, {Type: "string"}}
	if s.Pattern == signedSyntax || isStockQuantityPattern(s.Pattern) {
		s.Pattern = ""
	}
	return nil
}

// isStockQuantityPattern recognises controller-gen's pattern, which ours narrows.
func isStockQuantityPattern(p string) bool {
	const number = `(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))`
	return p == "^"+number+`(([KMGTPE]i)|[numkMGTPE]|([eE]`+number+"))?$"
}

// quantityMagnitude keeps a quantity below 10^21: from there on Go has no
// suffix, and writes 1000E back as 1. Any value with at most two leading digits
// passes, so a plain typo is refused by the short syntax pattern alone.
func quantityMagnitude() string {
	tiers := []struct {
		digits   int
		suffixes string
	}{
		{30, `n|[eE]-(0?9|[1-9]\d)`},
		{27, `u|[eE]-0?[6-8]`},
		{24, `m|[eE]-0?[3-5]`},
		{21, `|[KMGTPE]i|[eE](-0?[0-2]|\+?00?)`},
		{18, `k|[eE]\+?0?[1-3]`},
		{15, `M|[eE]\+?0?[4-6]`},
		{12, `G|[eE]\+?0?[7-9]`},
		{9, `T|[eE]\+?1[0-2]`},
		{6, `P|[eE]\+?1[3-5]`},
		// The regexp package in Kubernetes 1.30 merges a bare [eE] into the E before it, and loses the e.
		{3, `E|([eE])\+?1[6-8]`},
	}
	var branches []string
	for _, t := range tiers {
		// A fraction can round up into one more digit.
		branches = append(branches, fmt.Sprintf(`\d{0,%d}(\d|\.\d*)(%s)$`, t.digits-1, t.suffixes))
	}
	return `^[+-]?(\d{0,2}([^-+\d]|$)|` + strings.Join(branches, "|") + ")"
}

// resourceList is a map from resource names to amounts that are not negative.
func resourceList(s *apiextv1.JSONSchemaProps) error {
	if err := QualifiedName().ApplyToKeys(s); err != nil {
		return err
	}
	if s.MaxProperties == nil {
		s.MaxProperties = new(int64(maxResources))
	}
	amount := s.AdditionalProperties.Schema
	if amount == nil {
		return fmt.Errorf("applies to a map of quantities")
	}
	amount.Minimum = new(0.0)
	return quantity(amount, nonNegativeSyntax)
}
