package score

import (
	"fmt"

	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutant"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// equivalence returns the reason why a mutant admits just what the original does, or "" if it can show none.
func equivalence(m mutant.Mutant) string {
	switch s := m.Node.Schema; m.Keyword {
	case constraint.Required:
		if s.Default != nil {
			return "the field has a default, which the server fills in before it looks for required fields"
		}
	case constraint.Minimum, constraint.Maximum:
		before, after := integers(s), integers(m.Schema())
		if m.Node.HoldsInteger() && !before.Empty() && before == after {
			const reason = "equal ranges: with the other bounds and multipleOf, both admit %.0f to %.0f"
			return fmt.Sprintf(reason, before.Min, before.Max)
		}
	case constraint.MultipleOf:
		if s.Type == "integer" && *m.Holder().MultipleOf == 1 {
			return "every integer is a multiple of 1"
		}
	default:
		if difference, ok := m.Difference(); ok && difference.Empty() {
			return "equal automata: with the field's other constraints, both admit the same " + stringsOf(m.Node)
		}
	}
	return ""
}

// integers returns the least and the greatest integer that a schema admits on any supported release.
func integers(s *constraint.Schema) constraint.Interval {
	interval := constraint.Integers(s, release.Oldest)
	if s.MultipleOf != nil {
		return interval.Multiples(*s.MultipleOf)
	}
	return interval
}

// stringsOf says what the strings of a node are called.
func stringsOf(n *model.Node) string {
	switch {
	case n.IsMap():
		return "keys"
	case n.IsList():
		return "items"
	}
	return "strings"
}
