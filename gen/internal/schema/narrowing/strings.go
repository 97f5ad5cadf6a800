package narrowing

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
)

// strings returns some that the old node may admit and c may refuse.
func (s search) strings(c constraint.Constraint) []string {
	old, meeting := admitted.StringsAt(s.Old), admitted.StringsMeeting(c)
	// A string that meets the other new constraints shows this one best.
	butForThis := old
	for _, other := range constraint.Of(c.Node) {
		if other != c {
			butForThis = butForThis.And(admitted.StringsMeeting(other))
		}
	}
	texts := outside(butForThis, meeting)
	if len(texts) == 0 || !butForThis.Exact {
		texts = append(texts, outside(old, meeting)...)
	}
	return texts
}

// outside returns short strings that old admits and next refuses: first those of which that is sure.
func outside(old, next admitted.Strings) (texts []string) {
	const long = 256
	for _, bounds := range [][2]*automata.Language{
		{old.Lower, next.Upper}, {old.Upper, next.Upper}, {old.Lower, next.Lower}, {old.Upper, next.Lower},
	} {
		rest, err := bounds[0].Minus(bounds[1])
		if err != nil {
			continue
		}
		// Long members take long to spell, so one of those will do.
		if shortest, _ := rest.Shortest(); len(shortest) > long {
			texts = append(texts, shortest)
		} else {
			texts = append(texts, rest.Members(12)...)
		}
		if old.Exact && next.Exact {
			break
		}
	}
	if i := slices.Index(texts, ""); i >= 0 {
		texts = append(slices.Delete(texts, i, i+1), "") // it makes the poorest example
	}
	return texts
}

// oddNumbers are texts that CEL's int takes, and that a pattern for digits may not.
var oddNumbers = []string{"+1", "-0", "01", "1111111111111111111"}

// stringsFor returns strings for something that the rule c reads, from both sides of the patterns that it is held to.
func (s search) stringsFor(c constraint.Constraint, use *celexpr.Use) (texts []string) {
	isOwnKey := use.Keys && use.Node == s.Old
	isOwnItem := use.Node.Parent == s.Old && s.Old.IsList() && use.Node.Schema.Type == "string"
	if isOwnKey || isOwnItem {
		texts = outside(admitted.ElementsAt(s.Old), admitted.ElementsMeeting(c))
	}
	if use.Keys || !use.Node.IsString() {
		return texts
	}
	for _, pattern := range use.Patterns {
		old, matching := admitted.StringsAt(use.Node), admitted.StringsOf(&constraint.Schema{Pattern: pattern})
		texts = slices.Concat(texts, outside(old, matching), oddNumbers)
		// A run of nines in an exponent would hang CEL's quantity functions.
		if !use.IsQuantity() {
			texts = append(texts, old.And(matching).Upper.Boundary(32)...)
		}
	}
	return texts
}
