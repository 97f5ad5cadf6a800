package decoding

import (
	"slices"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
)

const (
	// maxFailures is how many failing values are kept for a reader, in case CEL rules refuse the first ones.
	maxFailures = 48
	// maxStuck is how many values may hang a reader before the rest go untried, since each takes a second.
	maxStuck = 2
)

// analysis is what is known about a reader before any manifest is built.
type analysis struct {
	// gap says why there is no proof. It is empty if there is one.
	gap string
	// failed has the best witnesses first.
	passed, failed []Reading
}

func (r Reader) analyse() *analysis {
	result := proof.Compare(r.Admitted(), r.Decoder)
	a := &analysis{gap: result.Gap}
	if a.gap == "" && r.keepsUnknown {
		a.gap = "the schema keeps values that it does not describe, and Go has types for them"
	}
	a.passed, a.failed = r.try(slices.Concat(r.Extra, result.Candidates))
	// A plain refusal makes the better witness, and is quicker to confirm.
	slices.SortStableFunc(a.failed, func(x, y Reading) int { return synth.FalseFirst(x.Stuck(), y.Stuck()) })

	i := slices.IndexFunc(a.failed, func(f Reading) bool { return f.Stuck() || !r.refusesString(f.Value) })
	if i < 0 || a.failed[i].Stuck() {
		return a
	}
	best := a.failed[i]
	failsAlike := func(other Reading) bool { return other.Outcome == best.Outcome }
	if short, ok := r.Shrink(best, failsAlike); ok {
		a.failed = slices.Insert(a.failed, 0, short)
	}
	return a
}

func (r Reader) try(candidates []known.Value) (passed, failed []Reading) {
	hasRules := len(r.Node.Schema.XValidations) > 0
	stuck := 0
	for _, value := range candidates {
		wouldHangAgain := stuck > 0 && known.IsCostlyQuantity(value)
		// Values that a CEL rule refuses must not crowd out the ones that matter.
		if wouldHangAgain || hasRules && r.refusesString(value) {
			continue
		}
		reading := r.Read(value)
		if !reading.Failed() {
			passed = append(passed, reading)
			continue
		}
		failed = append(failed, reading)
		if reading.Stuck() {
			stuck++
		}
		if len(failed) == maxFailures || stuck == maxStuck {
			break
		}
	}
	return passed, failed
}

// refusesString reports whether value is a string that the node's own constraints refuse. It runs
// them, since the automata cannot read them all.
func (r Reader) refusesString(value known.Value) bool {
	_, isString := value.(string)
	if !isString || r.Keys || r.Node.Parent == nil || rules.HangsValidation(r.Node, value) {
		return false
	}
	return !r.Admitted().Surely(value) && !r.Version.Builder.Valid(r.Node, value)
}

// Shrink cuts pieces out of a long string for as long as it stays admitted and shows the same fault.
// It starts with halves, and ends with single bytes.
func (r Reader) Shrink(long Reading, sameFault func(Reading) bool) (shortest Reading, shrunk bool) {
	const (
		shortEnough = 24
		// From this width down, every width is tried: the repeating unit of a pattern may have any.
		widestUnit = 12
	)
	text, _ := long.Value.(string)
	if len(text) <= shortEnough {
		return long, false
	}
	values, budget := r.Admitted(), 400
	for width := len(text) / 2; width > 0; width = min(width-1, max(width/2, widestUnit)) {
		for at := 0; at+width <= len(text) && budget > 0; {
			shorter := text[:at] + text[at+width:]
			if utf8.ValidString(shorter) && values.MayAdmit(shorter) && !known.IsCostlyQuantity(shorter) {
				budget--
				if reading := r.Read(shorter); sameFault(reading) && !r.refusesString(shorter) {
					text = shorter
					shortest, shrunk = reading, true
					continue
				}
			}
			at += max(width, len(text)/16)
		}
	}
	return shortest, shrunk
}
