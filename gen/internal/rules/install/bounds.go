package install

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	openapi "k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// checkBounds returns the bounds with which a CRD installs, and that the server then reads otherwise than they say.
func checkBounds(v *rules.Version) (problems []problem) {
	for n := range v.Root.All() {
		s := n.Schema
		for _, b := range []struct {
			keyword string
			value   *float64
		}{{"minimum", s.Minimum}, {"maximum", s.Maximum}, {"multipleOf", s.MultipleOf}} {
			if b.value != nil {
				problems = append(problems, checkRange(n, b.keyword, *b.value)...)
			}
		}
		problems = append(problems, checkFractions(v, n)...)
		problems = append(problems, checkExclusive(n)...)
		problems = append(problems, checkOrder(n, "minimum", s.Minimum, "maximum", s.Maximum)...)
		problems = append(problems, checkSizes(n, "Length", s.MinLength, s.MaxLength)...)
		problems = append(problems, checkSizes(n, "Items", s.MinItems, s.MaxItems)...)
		problems = append(problems, checkSizes(n, "Properties", s.MinProperties, s.MaxProperties)...)
	}
	return problems
}

// checkRange returns a problem if the server cannot hold a bound in the type of the node.
func checkRange(n *model.Node, keyword string, bound float64) []problem {
	p := problem{node: n, setting: model.Setting{Keyword: keyword}}
	spelt := strconv.FormatFloat(bound, 'f', -1, 64)
	s := n.Schema
	hasNumberFormat := s.Type == "integer" && s.Format == "int32" || s.Type == "number" && s.Format == "float"
	hasFraction := bound != math.Trunc(bound)
	switch {
	// A float64 rounds the largest int64 up to 2^63, and spells the smallest with other digits.
	case s.Type == "integer" && math.Abs(bound) >= 1<<63:
		p.message = fmt.Sprintf("the server holds this %s as %s, which is no int64, and then refuses every value",
			keyword, spelt)
		if keyword == "minimum" && bound < 0 {
			p.from = release.NumberFormats.Since()
			p.message += ", from Kubernetes " + p.from.String()
		}
		p.remedy.Fix = "delete the marker: no integer beyond an int64 is admitted anyway"
	// What Go makes of so large a float as an int64 depends on the processor.
	case s.Type == "number" && bound >= 1<<63:
		p.message = fmt.Sprintf("the server turns this %s into an int64 to judge a whole number, "+
			"and on amd64 that makes it negative", keyword)
		p.remedy.Fix = "keep it below 9.2e18, or use a CEL rule"
	case keyword == "multipleOf" && bound <= 0:
		p.message = "the server refuses every value under a multipleOf of " + spelt
		p.remedy.Fix = "make it positive"
	case keyword == "multipleOf" && hasFraction && bound < 1:
		p.message = fmt.Sprintf("the server cuts the fraction off the multipleOf %s, "+
			"and then refuses every whole number", spelt)
		p.remedy.Fix = "delete the marker, or count in a smaller unit"
	case s.Type == "integer" && hasFraction:
		p.from = release.NumberFormats.Since()
		p.message = fmt.Sprintf("the %s %s is no integer, so Kubernetes %s and later refuse every value",
			keyword, spelt, p.from)
		p.remedy.Fix = "make it a whole number"
	case keyword == "multipleOf" && hasFraction:
		p.message = fmt.Sprintf("for a whole number, the server reads the multipleOf %s as %d", spelt, int64(bound))
		p.remedy.Fix = "delete the marker, or count in a smaller unit"
	case hasNumberFormat && openapi.IsValueValidAgainstRange(bound, s.Type, s.Format, "", "") != nil:
		p.from = release.NumberFormats.Since()
		p.message = fmt.Sprintf("the %s %s is outside the format %s, so Kubernetes %s and later refuse every value",
			keyword, spelt, s.Format, p.from)
		p.remedy.Fix = "keep the bound within the format, or give the field a wider type or Format"
	default:
		return nil
	}
	p.message += "; " + p.remedy.Fix
	return []problem{p}
}

// checkFractions returns the bounds of a number that let a whole one in, or keep one out, against what they say.
// The server cuts the fraction off a bound before it compares an int64, so minimum: 0.5 admits 0.
func checkFractions(v *rules.Version, n *model.Node) (problems []problem) {
	s := n.Schema
	if s.Type != "number" || len(s.Enum) > 0 {
		return nil
	}
	for _, b := range []struct {
		keyword, exclusiveKeyword, operator string
		value                               *float64
		exclusive                           bool
	}{
		{"minimum", "exclusiveMinimum", ">", s.Minimum, s.ExclusiveMinimum},
		{"maximum", "exclusiveMaximum", "<", s.Maximum, s.ExclusiveMaximum},
	} {
		if b.value == nil || *b.value == math.Trunc(*b.value) {
			continue
		}
		whole := int64(*b.value)
		isWithin := (float64(whole) > *b.value) == (b.keyword == "minimum")
		// To the server, whole is the bound itself.
		isAdmitted := !b.exclusive
		if isWithin == isAdmitted {
			continue
		}
		verb, operator := "refuses", b.operator
		if isAdmitted {
			verb, operator = "admits", b.operator+"="
		}
		p := problem{node: n, setting: model.Setting{Keyword: b.keyword}}
		p.message = fmt.Sprintf("the server cuts the fraction off the %s %v to judge a whole number, so it %s %d; "+
			"use a CEL rule", b.keyword, *b.value, verb, whole)
		site := v.Site(n)
		rule := fmt.Sprintf(`%sXValidation:rule="self %s %v"`, fix.Validation, operator, *b.value)
		p.remedy = site.Removing(site.Replace(p.setting, rule), b.exclusiveKeyword)
		problems = append(problems, p)
	}
	return problems
}

// checkExclusive returns a problem if both bounds are one number, which one of them shuts out.
func checkExclusive(n *model.Node) []problem {
	s := n.Schema
	boundsMeet := s.Minimum != nil && s.Maximum != nil && *s.Minimum == *s.Maximum
	if !boundsMeet || !s.ExclusiveMinimum && !s.ExclusiveMaximum {
		return nil
	}
	return []problem{{
		node: n, setting: model.Setting{Keyword: "maximum"},
		message: fmt.Sprintf("minimum and maximum are both %v and one is exclusive, so no value is admitted",
			*s.Minimum),
	}}
}

// checkSizes is checkOrder for a size, which is at least 0 without a bound.
func checkSizes(n *model.Node, unit string, least, most *int64) []problem {
	return checkOrder(n, "min"+unit, cmp.Or(least, new(int64)), "max"+unit, most)
}

// checkOrder returns a problem if a lower bound is above the upper one.
func checkOrder[T int64 | float64](n *model.Node, lowName string, low *T, highName string, high *T) []problem {
	if low == nil || high == nil || *low <= *high {
		return nil
	}
	return []problem{{
		node: n, setting: model.Setting{Keyword: highName},
		message: fmt.Sprintf("%s is %v and %s is %v, so no value is admitted", lowName, *low, highName, *high),
	}}
}
