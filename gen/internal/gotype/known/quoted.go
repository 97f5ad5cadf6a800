package known

import (
	"fmt"
	"go/types"
	"math"
	"math/big"
	"strconv"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Quoted returns the pattern of the strings that stand for a number or a boolean whose tag has the option string.
// An integer's keeps within the node's bounds. It returns "" for any other node.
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
	}
	return `^(` + strings.Join(quotedIntegers(r, n.Schema), "|") + `)$`
}

// quotedIntegers returns the branches of a pattern for the integers of a type that lie within the bounds of s.
func quotedIntegers(r Range, s *constraint.Schema) (branches []string) {
	low, high := big.NewInt(r.Min), big.NewInt(r.Max)
	if r.Min == 0 && r.Max == math.MaxInt64 {
		high.SetUint64(math.MaxUint64) // As a string, it is not cut off at the largest integer that the server holds.
	}
	bounds := constraint.AnyNumber
	if s.Minimum != nil {
		bounds = bounds.Meet(constraint.Above(*s.Minimum, s.ExclusiveMinimum)).Whole()
	}
	if s.Maximum != nil {
		bounds = bounds.Meet(constraint.Below(*s.Maximum, s.ExclusiveMaximum)).Whole()
	}
	// Int gives nil for an infinity.
	if least, _ := big.NewFloat(bounds.Min).Int(nil); least != nil && least.Cmp(low) > 0 {
		low = least
	}
	if most, _ := big.NewFloat(bounds.Max).Int(nil); most != nil && most.Cmp(high) < 0 {
		high = most
	}
	if bounds.Empty() || low.Cmp(high) > 0 {
		return []string{`[^\s\S]`}
	}
	if low.Sign() <= 0 && high.Sign() >= 0 {
		branches = append(branches, "0")
	}
	negated := func(x *big.Int) *big.Int { return new(big.Int).Neg(x) }
	switch {
	case new(big.Int).Not(high).Cmp(low) == 0 && high.Sign() > 0: // the range of a signed type
		return append(branches, "-?"+countTo(high.String()), low.String())
	case low.Sign() < 0:
		branches = append(branches, "-"+countBetween(negated(high), negated(low)))
	}
	if high.Sign() > 0 {
		branches = append(branches, countBetween(low, high))
	}
	return branches
}

// QuotedRest reports whether n has a constraint on its number that no pattern for its string can stand for.
func QuotedRest(n *model.Node) bool {
	s := n.Schema
	hasBounds := s.Minimum != nil || s.Maximum != nil
	return s.MultipleOf != nil || len(s.XValidations) > 0 || len(s.AllOf) > 0 || hasBounds && s.Type != "integer"
}

// hardenQuoted makes n the string that Go reads and writes, where controller-gen overlooks the option. It leaves to
// the checker a node with constraints that would then be lost.
func hardenQuoted(n *model.Node, pattern string) {
	s := n.Schema
	if s.Type == "" || s.Type != "string" && QuotedRest(n) {
		return
	}
	if s.Type != "string" {
		s.Minimum, s.Maximum, s.ExclusiveMinimum, s.ExclusiveMaximum = nil, nil, false, false
		if s.Default != nil {
			s.Default = &apiextv1.JSON{Raw: []byte(AsQuoted(*s.Default))}
		}
	}
	s.Type, s.Format = "string", ""
	_ = format.Format{Patterns: []string{pattern}}.Apply(s) // it is a string
}

// AsQuoted returns the JSON that Go writes for a number or a boolean under the option string.
func AsQuoted(value apiextv1.JSON) string { return strconv.Quote(strings.Trim(string(value.Raw), `"`)) }

// countBetween is countTo for the numbers from low, or from 1 if that is more.
func countBetween(low, high *big.Int) string {
	if low.Cmp(big.NewInt(1)) <= 0 {
		return countTo(high.String())
	}
	// Each branch is for the largest block of numbers that starts at from, shares a prefix, and ends by high.
	var branches []string
	ten := big.NewInt(10)
	for from := new(big.Int).Set(low); from.Cmp(high) <= 0; {
		digits := from.String()
		fits := func(size *big.Int) bool {
			end := new(big.Int).Add(from, size)
			return end.Sub(end, big.NewInt(1)).Cmp(high) <= 0
		}
		free, size := 0, big.NewInt(1)
		for digits[len(digits)-1-free] == '0' && fits(new(big.Int).Mul(size, ten)) {
			free++
			size.Mul(size, ten)
		}
		place := len(digits) - 1 - free
		last := digits[place]
		from.Add(from, size)
		for last < '9' && fits(size) {
			last++
			from.Add(from, size)
		}
		branches = append(branches,
			fmt.Sprintf("%s[%c-%c]%s", digits[:place], digits[place], last, anyDigits(free, free)))
	}
	return "(" + strings.Join(branches, "|") + ")"
}

func anyDigits(least, most int) string {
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

// countTo returns a pattern for the numbers from 1 to the one with these digits. It can stand beside other text.
func countTo(digits string) string {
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
