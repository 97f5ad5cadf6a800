package mutate

import (
	"fmt"
	"math"

	"github.com/crdsmith/crdsmith/gen/internal/suite/mutation"
)

// equivalence returns the reason why a mutant admits just what the original does, or "" if it can show none.
func equivalence(m mutation.Mutant) string {
	switch s := m.Node.Schema; m.Keyword {
	case mutation.Required:
		if s.Default != nil {
			return "the field has a default, which the server fills in before it looks for required fields"
		}
	case mutation.Minimum, mutation.Maximum:
		if before, after := wholeNumbers(s), wholeNumbers(m.Schema()); s.Type != "number" && before == after {
			return fmt.Sprintf("equal ranges: with the other bounds and multipleOf, both admit %.0f to %.0f", before.least, before.most)
		}
	case mutation.MultipleOf:
		if s.Type == "integer" && *m.Holder().MultipleOf == 1 {
			return "every integer is a multiple of 1"
		}
	default:
		if changed, ok := m.Difference(); ok && changed.Empty() {
			return "equal automata: with the field's other constraints, both admit the same " + subjects(m)
		}
	}
	return ""
}

func subjects(m mutation.Mutant) string {
	switch {
	case m.Node.IsMap():
		return "keys"
	case m.Node.IsList():
		return "items"
	}
	return "strings"
}

type interval struct{ least, most float64 }

// wholeNumbers returns the least and the greatest integer that a schema's bounds and multipleOf allow.
func wholeNumbers(s *mutation.Schema) interval {
	r := interval{math.Inf(-1), math.Inf(1)}
	for _, part := range append([]mutation.Schema{*s}, s.AllOf...) {
		if bound := part.Minimum; bound != nil && part.ExclusiveMinimum {
			r.least = max(r.least, math.Floor(*bound)+1)
		} else if bound != nil {
			r.least = max(r.least, math.Ceil(*bound))
		}
		if bound := part.Maximum; bound != nil && part.ExclusiveMaximum {
			r.most = min(r.most, math.Ceil(*bound)-1)
		} else if bound != nil {
			r.most = min(r.most, math.Floor(*bound))
		}
	}
	if step := s.MultipleOf; step != nil {
		r = interval{math.Ceil(r.least / *step) * *step, math.Floor(r.most / *step) * *step}
	}
	return r
}
