package decoding

import (
	"slices"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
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
	// provedFrom is the first release on which there would be a proof, if there is none now.
	provedFrom string
	// failed has the best witnesses first.
	passed, failed []Reading
	// strays has the gap in the server's check of types that some of failed get through, by their known.Identity.
	strays map[string]admitted.Gap
}

func (r Reader) analyse() *analysis {
	result := r.prove()
	if result.Gap == "" {
		return &analysis{}
	}
	a := &analysis{gap: result.Gap, provedFrom: r.provedFrom(), strays: map[string]admitted.Gap{}}
	a.passed, a.failed = r.try(slices.Concat(r.Extra, result.Candidates))
	a.failed = r.bestFirst(a.failed)
	for _, stray := range r.unreadStrays() {
		for _, value := range stray.Candidates {
			if reading := r.Read(value); reading.Failed() {
				a.failed = append(a.failed, reading)
				a.strays[known.Identity(value)] = stray.Gap
			}
		}
	}
	return a
}

// prove accounts for all that can reach the code: the values that the schema describes, those that it keeps
// without describing them, and those of another type that the server lets through.
func (r Reader) prove() proof.Result {
	result := proof.Compare(r.Admitted(), r.Decoder)
	if result.Gap == "" && r.keepsUnknown {
		result.Gap = "the schema keeps values that it does not describe, and Go has types for them"
	}
	if strays := r.unreadStrays(); result.Gap == "" && len(strays) > 0 {
		result.Gap = "a server may admit " + string(strays[0].Gap)
	}
	return result
}

// IsProvedFor reports whether there would be a proof if the code got the values of another source.
func (r Reader) IsProvedFor(source admitted.Source) bool {
	r.Source = source
	return r.prove().Gap == ""
}

// unreadStrays returns the open gaps in the server's check of types whose values the code may refuse.
func (r Reader) unreadStrays() []admitted.Stray {
	// A parser gets only what has been decoded.
	if r.Decoder.Raw || r.IsParser {
		return nil
	}
	return slices.DeleteFunc(r.Source.Strays(), func(stray admitted.Stray) bool {
		return stray.Gap == admitted.NearInteger && r.Decoder.MaxFloat > 0
	})
}

// provedFrom returns the first release that is strict enough for a proof, or "".
func (r Reader) provedFrom() string {
	if r.Decoder.Custom || r.Keys || r.Node.Schema.Type == "string" {
		return ""
	}
	for _, feature := range []release.Feature{release.StringOnlyFormats, release.NumberFormats} {
		newer := r
		newer.Source = r.Source.On(feature.Since())
		if !r.Version.Release.Has(feature) && newer.prove().Gap == "" {
			return feature.Since().String()
		}
	}
	return ""
}

// bestFirst sorts failures by how good a witness they make, and cuts the best one down.
func (r Reader) bestFirst(failed []Reading) []Reading {
	// A plain refusal makes the better witness, and is quicker to confirm.
	slices.SortStableFunc(failed, func(x, y Reading) int { return synth.FalseFirst(x.Stuck(), y.Stuck()) })

	i := slices.IndexFunc(failed, func(f Reading) bool { return f.Stuck() || !r.refusesString(f.Value) })
	if i < 0 || failed[i].Stuck() {
		return failed
	}
	failsAlike := func(other Reading) bool { return other.Outcome == failed[i].Outcome }
	if short, ok := r.Shrink(failed[i], failsAlike); ok {
		return slices.Insert(failed, 0, short)
	}
	return failed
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
