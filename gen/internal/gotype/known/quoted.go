package known

import (
	"fmt"
	"go/types"
	"math"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Quoted returns the pattern of the strings that stand for a number or a boolean whose tag has the option string.
// It returns "" for any other node.
func Quoted(n *model.Node) string {
	basic, isBasic := n.Go.Base().Underlying().(*types.Basic)
	if !n.Go.Quoted || !isBasic || n.Go.DecodesItself() {
		return ""
	}
	r, isInteger := integerRanges[basic.Kind()]
	switch {
	case basic.Info()&types.IsBoolean != 0:
		return `^(true|false)$`
	case basic.Info()&types.IsFloat != 0:
		return `^-?(0|[1-9][0-9]{0,19})(\.[0-9]{1,30})?(e-[0-9]{1,3})?$`
	case !isInteger:
		return ""
	case r.Min < 0:
		return fmt.Sprintf(`^(0|-?%s|%d)$`, countTo(strconv.FormatInt(r.Max, 10)), r.Min)
	case r.Max == math.MaxInt64:
		// As a string, it is not cut off at the largest integer that the server holds.
		return `^(0|` + countTo(strconv.FormatUint(math.MaxUint64, 10)) + `)$`
	}
	return `^(0|` + countTo(strconv.FormatInt(r.Max, 10)) + `)$`
}

// hardenQuoted makes n the string that Go reads and writes, where controller-gen overlooks the option. It leaves to
// the checker a node with constraints that would then mean something else.
func hardenQuoted(n *model.Node, pattern string) {
	s := n.Schema
	constrained := s.Minimum != nil || s.Maximum != nil || s.MultipleOf != nil || s.Default != nil ||
		len(s.XValidations) > 0
	if s.Type == "" || s.Type != "string" && constrained {
		return
	}
	s.Type, s.Format = "string", ""
	_ = format.Format{Patterns: []string{pattern}}.Apply(s) // it is a string
}

// countTo returns a pattern for the numbers from 1 to the one with these digits. It can stand beside other text.
func countTo(digits string) string {
	anyDigits := func(least, most int) string {
		switch {
		case most == 0:
			return ""
		case most == 1:
			return "[0-9]" + strings.Repeat("?", 1-least)
		case least == most:
			return fmt.Sprintf("[0-9]{%d}", most)
		}
		return fmt.Sprintf("[0-9]{%d,%d}", least, most)
	}
	if strings.Trim(digits, "9") == "" {
		return "[1-9]" + anyDigits(0, len(digits)-1)
	}
	var branches []string
	if len(digits) > 1 {
		branches = append(branches, "[1-9]"+anyDigits(0, len(digits)-2))
	}
	// A number of full length agrees with digits up to some place, and is lower there.
	for i, low := 0, byte('1'); ; i, low = i+1, '0' {
		high, rest := digits[i], digits[i+1:]
		isLast := strings.Trim(rest, "9") == ""
		if !isLast {
			high--
		}
		tail := anyDigits(len(rest), len(rest))
		switch {
		case low == high:
			branches = append(branches, digits[:i]+string(low)+tail)
		case low < high:
			branches = append(branches, fmt.Sprintf("%s[%c-%c]%s", digits[:i], low, high, tail))
		}
		if isLast && len(branches) == 1 {
			return branches[0]
		}
		if isLast {
			return "(" + strings.Join(branches, "|") + ")"
		}
	}
}
