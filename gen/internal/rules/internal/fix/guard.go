package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

const whyGuard = "the rule holds for every value of the right type; `crdsmith generate` adds such guards by default"

// GuardInteger returns the remedy that refuses a float such as 30.000000000000004 for the node's integers.
func (s Site) GuardInteger() report.Remedy {
	if s.node.Schema.XIntOrString {
		return s.guard(model.ReadIntOrString, "must be an integer or a string")
	}
	return s.guard(model.ReadAll, "must be an integer")
}

// GuardFormat returns the remedy that refuses the lists and strings which the node's format lets in.
func (s Site) GuardFormat() report.Remedy {
	schema := s.node.Schema
	switch {
	case schema.Type != "string":
		return s.Removing(s.Markers(Validation+`Format=""`), "format")
	case schema.Format == "byte":
		return s.guardBytes()
	case slices.Contains([]string{"date", "date-time", "duration"}, schema.Format):
		return s.guard(model.ReadAll, "must be a string")
	}
	// To compare two strings is priced by their length.
	return s.guard("size(self) >= 0", "must be a string")
}

// guardBytes puts a pattern in place of the format, since CEL reads another base64 alphabet than Go writes.
func (s Site) guardBytes() report.Remedy {
	base64 := known.Syntax{Pattern: known.Base64Pattern}
	markers := []string{Validation + `Format=""`}
	switch own := s.PresentPattern(); {
	case own == "":
		markers = append(markers, Pattern(base64.Pattern))
	case known.Syntax{Pattern: own}.Language().Within(base64.Language()):
	case slices.Contains(s.node.Path, model.Each):
		// A list or a map multiplies the cost of a rule.
		return s.Waive("let crdsmith write the CRDs, or cut the pattern down to a part of " + base64.Pattern)
	default:
		rule := Argument(format.Rule{Pattern: base64.Pattern}.CEL("self"))
		markers = append(markers, fmt.Sprintf("%sXValidation:rule=%s,message=%q", Validation, rule, "must be base64"))
	}
	if s.node.Schema.MinLength == nil {
		markers = append(markers, Validation+"MinLength=1") // The format refuses an empty string.
	}
	return s.Removing(s.Markers(markers...), "format")
}

func (s Site) guard(rule, message string) report.Remedy {
	return Advise(s.Markers(fmt.Sprintf("%sXValidation:rule=%q,message=%q", Validation, rule, message)), whyGuard)
}

// Join returns one remedy with the markers of two. If they do not go in one place, or the first is a waiver or a
// declaration, it returns the first.
func Join(first, second report.Remedy) report.Remedy {
	isMarkers := func(r report.Remedy) bool { return strings.HasPrefix(r.Fix, "//") && !strings.Contains(r.Fix, waive) }
	if first.At != second.At || !isMarkers(first) || !isMarkers(second) {
		return first
	}
	lines := strings.Split(first.Fix, "\n")
	for line := range strings.SplitSeq(second.Fix, "\n") {
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	first.Fix = strings.Join(lines, "\n")
	for _, pos := range second.Replaces {
		if !slices.Contains(first.Replaces, pos) {
			first.Replaces = append(slices.Clip(first.Replaces), pos)
		}
	}
	if !strings.Contains(second.Advice, first.Advice) {
		second = Advise(second, first.Advice)
	}
	first.Advice = second.Advice
	return first
}
