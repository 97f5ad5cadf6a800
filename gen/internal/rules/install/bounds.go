package install

import (
	"fmt"
	"math"
	"strconv"

	openapi "k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// checkBounds returns the bounds with which a CRD installs, and then refuses every value.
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
		problems = append(problems, checkOrder(n, "minimum", s.Minimum, "maximum", s.Maximum)...)
		problems = append(problems, checkOrder(n, "minLength", s.MinLength, "maxLength", s.MaxLength)...)
		problems = append(problems, checkOrder(n, "minItems", s.MinItems, "maxItems", s.MaxItems)...)
		problems = append(problems,
			checkOrder(n, "minProperties", s.MinProperties, "maxProperties", s.MaxProperties)...)
	}
	return problems
}

// checkRange returns a problem if the server cannot hold a bound in the type of the node.
func checkRange(n *model.Node, keyword string, bound float64) []problem {
	p := problem{node: n, setting: model.Setting{Keyword: keyword}}
	spelt := strconv.FormatFloat(bound, 'f', -1, 64)
	s := n.Schema
	hasNumberFormat := s.Type == "integer" && s.Format == "int32" || s.Type == "number" && s.Format == "float"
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
	case keyword == "multipleOf" && bound <= 0:
		p.message = "the server refuses every value under a multipleOf of " + spelt
		p.remedy.Fix = "make it positive"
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
