package roundtrip

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/decoding"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/internal/memo"
)

// maxHarmless is how many manifests are built for the values of a node that are only spelt differently.
const maxHarmless = 16

const keepSpelling = "use a type that keeps the spelling, as those of crdsmith's apis/scalar do"

// checkRespelt reports the first value whose respelling does harm, or else warns of one that does none.
func checkRespelt(r decoding.Reader) {
	n := r.Node
	encodesItself := !r.Decoder.Raw && (n.Go.HasMethod("MarshalJSON") || n.Go.HasMethod("MarshalText"))
	if !r.Decoder.Custom && r.Decoder.Typical == nil && !encodesItself {
		return // plain JSON types are written as they are read
	}
	if !r.Decoder.Custom && !n.IsLeaf() {
		r.Extra = r.Version.Builder.Values(n) // such as a list of numbers that Go writes back as base64
	}
	shared := rules.Shared[memo.Map[decoding.Key, []decoding.Reading]](r.Version)
	readings := shared.Get(r.Key(), func() []decoding.Reading { return findRespelt(r) })
	if !reportHarm(r, readings) && !reportRespeltTwins(r, readings) {
		warnOfDrift(r, readings)
	}
}

// findRespelt returns the candidates that decode, and are then written as something else or fail to encode.
func findRespelt(r decoding.Reader) (found []decoding.Reading) {
	for _, value := range slices.Concat(r.Extra, proof.EncoderCandidates(r.Admitted(), r.Decoder)) {
		if known.IsCostlyQuantity(value) {
			continue
		}
		reading := r.Read(value)
		if reading.Stuck() {
			break
		}
		if isRespelt(reading) || !reading.Failed() && reading.EncodeError != "" {
			found = append(found, reading)
		}
	}
	if len(found) == 0 || !isRespelt(found[0]) {
		return found
	}
	respeltAlike := func(other decoding.Reading) bool { return isRespelt(other) && other.Changed == found[0].Changed }
	if short, ok := r.Shrink(found[0], respeltAlike); ok {
		found = slices.Insert(found, 0, short)
	}
	return found
}

func isRespelt(r decoding.Reading) bool {
	return !r.Failed() && r.EncodeError == "" && !r.Omitted() && !reflect.DeepEqual(r.Written, r.Value)
}

// fraction matches a time with parts of a second, which metav1.Time has no room for by design.
var fraction = regexp.MustCompile(`:\d\d[.,]\d`)

// reportHarm reports the first value that cannot be encoded, is refused once respelt, or changes its meaning.
func reportHarm(r decoding.Reader, readings []decoding.Reading) bool {
	v, n, name := r.Version, r.Node, r.Decoder.Name
	harmlessLeft := 0
	if len(readings) > 0 && isWatched(n) {
		harmlessLeft = maxHarmless
	}
	for _, reading := range readings {
		unencodable := reading.EncodeError != ""
		refusedHere := !unencodable && !r.Admitted().Surely(reading.Written) && !v.Builder.Valid(n, reading.Written)
		dropsFraction := name == known.Time && fraction.MatchString(report.Spell(reading.Value))
		changed := reading.Changed && !dropsFraction
		if !unencodable && !refusedHere && !changed {
			// Only a CEL rule above the node can still mind.
			if harmlessLeft == 0 {
				continue
			}
			harmlessLeft--
		}

		t, ok := writeBack(v, n, synth.Candidate{Value: reading.Value})
		switch {
		case !ok || t.unencodable && !unencodable:
			continue
		case unencodable:
			message := report.Quote(reading.Value) + " decodes, but cannot be encoded again: " + reading.EncodeError
			advice := "make the encoder of " + name + " take all that its decoder does"
			t.report(name+" cannot encode", message, v.Site(n).Waive(advice))
		case t.refused() && refusedHere:
			advice := "widen the constraint to admit what Go writes, or " + keepSpelling
			t.report(name+" writes what the schema refuses", describe(reading), admitWritten(r, reading, advice))
		case t.refused():
			t.report(name+" respelt under a rule", describe(reading), holdCanonical(r, reading))
		case changed:
			message := describe(reading) + ", which means something else"
			advice := "refuse such values, or make the encoder of " + name + " keep all that its decoder reads"
			t.report(name+" changes the meaning", message, shutOut(r, reading, r.Decoder.Safe, advice))
		default:
			continue
		}
		return true
	}
	return false
}

// warnOfDrift reports a value that a GitOps tool would find changed after a controller's update.
func warnOfDrift(r decoding.Reader, readings []decoding.Reading) {
	v, n := r.Version, r.Node
	// A status is not kept in Git, and programs write base64 in the one form that Go does.
	if !n.IsLeaf() || n.Path[0] == "status" || r.Decoder.Name == known.Bytes {
		return
	}
	for _, reading := range readings[:min(len(readings), maxHarmless)] {
		if !isRespelt(reading) || reading.Written == nil {
			continue
		}
		if a, ok := v.Admit(n, synth.Candidate{Value: reading.Value}); ok {
			v.Report(n, report.Finding{
				Severity: report.Warning, Cause: r.Decoder.Name + " respells",
				Message: describe(reading) + ", which a GitOps tool takes for drift",
				Value:   report.Spell(reading.Value), Witness: a.Witness, Remedy: holdCanonical(r, reading),
			})
			return
		}
	}
}

func describe(r decoding.Reading) string {
	return fmt.Sprintf("%s is written back as %s", report.Quote(r.Value), report.Quote(r.Written))
}

// admitWritten returns the remedy that admits what Go writes for a value, or else refuses the value.
func admitWritten(r decoding.Reader, reading decoding.Reading, advice string) report.Remedy {
	if written, isString := reading.Written.(string); isString && canHold(r, r.Decoder.Safe) {
		if remedy, admits := r.Hold(r.Decoder.Safe); admits.Upper.Contains(written) {
			return remedy
		}
	}
	return shutOut(r, reading, r.Decoder.Safe, advice)
}

// shutOut returns the remedy that holds the node to a syntax, if that refuses a value. Otherwise it is a waiver.
func shutOut(r decoding.Reader, reading decoding.Reading, syntax known.Syntax, advice string) report.Remedy {
	if value, isString := reading.Value.(string); isString && canHold(r, syntax) {
		if remedy, admits := r.Hold(syntax); !admits.Upper.Contains(value) && !admits.Upper.Empty() {
			return remedy
		}
	}
	return r.Version.Site(r.Node).Waive(advice)
}

func canHold(r decoding.Reader, syntax known.Syntax) bool {
	return !syntax.IsZero() && len(r.Node.Schema.Enum) == 0
}

func holdCanonical(r decoding.Reader, reading decoding.Reading) report.Remedy {
	remedy := shutOut(r, reading, r.Decoder.Canonical, keepSpelling)
	if strings.Contains(remedy.Advice, keepSpelling) {
		return remedy
	}
	const onlyGos = "this admits only Go's own spelling, and so refuses values that may be stored; or "
	return fix.Advise(remedy, onlyGos+keepSpelling)
}
