package build

import (
	"go/types"
	"math"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

const (
	apimachinery  = "k8s.io/apimachinery/pkg/"
	timeType      = apimachinery + "apis/meta/v1.Time"
	microTimeType = apimachinery + "apis/meta/v1.MicroTime"
)

var integerRanges = map[types.BasicKind][2]float64{
	types.Int8:   {math.MinInt8, math.MaxInt8},
	types.Int16:  {math.MinInt16, math.MaxInt16},
	types.Int32:  {math.MinInt32, math.MaxInt32},
	types.Uint8:  {0, math.MaxUint8},
	types.Uint16: {0, math.MaxUint16},
	types.Uint32: {0, math.MaxUint32},
	// The apiserver holds no integer above int64.
	types.Uint:   {0, math.Inf(1)},
	types.Uint64: {0, math.Inf(1)},
}

// harden narrows n's schema to what its Go type can read. An enum or a format
// marker is the author's own answer, which the checker judges instead.
func harden(kind *model.Kind, n *model.Node) {
	s := n.Schema
	// The server holds the replica counts of a scale subresource to int32 by itself.
	if n.Go != nil && kind.CountsReplicas(n) && types.Identical(n.Go.Base().Underlying(), types.Typ[types.Int32]) {
		return
	}
	if n.Go == nil || len(s.Enum) > 0 || slices.ContainsFunc(n.Markers, func(m model.Marker) bool {
		_, ok := m.Value.(marker.Format)
		return ok
	}) {
		return
	}
	// An error means that a Type marker changed the schema's type: again the checker's business.
	switch decoderOf(n.Go) {
	case apimachinery + "apis/meta/v1.Duration":
		// A format hides the text from CEL, and a list multiplies a rule's cost. A rule of
		// the author's that converts the text counts on the schema to have checked it.
		if s.Format != "" || slices.Contains(n.Path, model.Each) || isConverted(n) {
			_ = format.DurationPattern().Apply(s)
		} else {
			_ = format.Duration().Apply(s)
		}
	case timeType:
		_ = format.Time().Apply(s)
	case microTimeType:
		_ = format.MicroTime().Apply(s)
	case apimachinery + "api/resource.Quantity":
		if s.XIntOrString {
			_ = format.Quantity(s)
		} else {
			_ = format.QuantityString().Apply(s)
		}
	case apimachinery + "util/intstr.IntOrString":
		if s.XIntOrString {
			clamp(s, integerRanges[types.Int32])
		}
	case "":
		if basic, ok := n.Go.Base().Underlying().(*types.Basic); ok && s.Type == "integer" {
			if bounds, ok := integerRanges[basic.Kind()]; ok {
				clamp(s, bounds)
			}
		}
	}
}

// isConverted reports whether a rule of n, or one above it, passes n to duration().
func isConverted(n *model.Node) bool {
	for at := n; at != nil; at = at.Parent {
		for _, rule := range at.Schema.XValidations {
			if strings.Contains(rule.Rule, "duration") && slices.ContainsFunc(celexpr.Uses(at, rule.Rule), func(use *celexpr.Use) bool {
				return use.Node == n && slices.Contains(use.Functions, "duration")
			}) {
				return true
			}
		}
	}
	return false
}

// decoderOf names the type whose method decodes g, which may be an embedded one, or "" for none.
func decoderOf(g *model.Go) string {
	for _, method := range []string{"UnmarshalJSON", "UnmarshalText"} {
		obj, _, _ := types.LookupFieldOrMethod(g.Base(), true, nil, method)
		if f, ok := obj.(*types.Func); ok {
			return (&model.Go{Type: f.Signature().Recv().Type()}).Name()
		}
	}
	return ""
}

func clamp(s *apiextv1.JSONSchemaProps, bounds [2]float64) {
	lo, hi := bounds[0], bounds[1]
	if s.Minimum == nil || *s.Minimum < lo {
		s.Minimum, s.ExclusiveMinimum = &lo, false
	}
	if !math.IsInf(hi, 1) && (s.Maximum == nil || *s.Maximum > hi) {
		s.Maximum, s.ExclusiveMaximum = &hi, false
	}
}
