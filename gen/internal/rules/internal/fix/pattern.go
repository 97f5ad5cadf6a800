package fix

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// PresentPattern returns the node's pattern. Of several, it is the one from the authors' own marker.
func (s Site) PresentPattern() string {
	pos, _ := s.ownMarker(model.Setting{Keyword: "pattern"})
	// The marker for a list's items stands on the list.
	for n := s.node; n != nil; n = n.Parent {
		for pattern, m := range model.Markers[crdmarkers.Pattern](n) {
			isIn := func(part apiextv1.JSONSchemaProps) bool { return part.Pattern == string(pattern) }
			if m.Pos == pos && slices.ContainsFunc(s.node.Schema.AllOf, isIn) {
				return string(pattern)
			}
		}
	}
	return s.node.Schema.Pattern
}

// AlsoHold returns the remedy that holds the node to a syntax as well as to its pattern, if any marker can.
func (s Site) AlsoHold(syntax known.Syntax) (report.Remedy, bool) {
	schema := s.node.Schema
	// A list or a map multiplies the cost of a rule.
	repeated := slices.Contains(s.node.Path, model.Each)
	ruleFits := schema.Type == "string" && celexpr.SeesString(schema.Format) && !repeated
	switch {
	case syntax.Format != "" && (s.Generated || syntax.Pattern == "" || !ruleFits):
		return s.Markers("+crdsmith:format=" + syntax.Format), true
	case !ruleFits:
		return report.Remedy{}, false
	}
	rule := Argument(format.Rule{Pattern: syntax.Pattern}.CEL("self"))
	marker := fmt.Sprintf("%sXValidation:rule=%s,message=%q", Validation, rule, "is malformed or out of range")
	if schema.MaxLength == nil {
		return s.Markers(Validation+"MaxLength=64", marker), true
	}
	return s.Markers(marker), true
}

var repeatCount = regexp.MustCompile(`^\{(\d+),(\d*)\}$`)

// BoundRepeats returns a part of pattern in which a number has at most some digits, and a group repeats a few times
// at most: ^([0-9]{1,5}[hm]){1,8}$ for ^([0-9]+[hm])+$ and 5.
func BoundRepeats(pattern string, digits int) string {
	const mostGroups, mostDecimals = 8, 9
	tokens := automata.Token.FindAllString(pattern, -1)
	for i := 1; i < len(tokens); i++ {
		least, most := repeats(tokens[i])
		limit := most
		switch {
		case tokens[i-1] == ")":
			limit = mostGroups
		case isDigits(tokens[i-1]) && i > 1 && tokens[i-2] == `\.`:
			limit = mostDecimals
		case isDigits(tokens[i-1]):
			limit = digits
		}
		if least <= limit && limit < most {
			tokens[i] = fmt.Sprintf("{%d,%d}", least, limit)
		}
	}
	return strings.Join(tokens, "")
}

// repeats returns the range that a token stands for, or zeros if it is no range of repeats.
func repeats(token string) (least, most int) {
	switch token {
	case "*":
		return 0, math.MaxInt
	case "+":
		return 1, math.MaxInt
	}
	count := repeatCount.FindStringSubmatch(token)
	if count == nil {
		return 0, 0
	}
	least, _ = strconv.Atoi(count[1])
	if count[2] == "" {
		return least, math.MaxInt
	}
	most, _ = strconv.Atoi(count[2])
	return least, most
}

// isDigits reports whether a token is a class with digits in it, and no letters.
func isDigits(token string) bool {
	class, err := regexp.Compile("^" + token + "$")
	return err == nil && class.MatchString("5") && !class.MatchString("a") && !class.MatchString("A")
}
