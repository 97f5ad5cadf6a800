package automata

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// ECMAScript rewrites one of Go's patterns for JavaScript's engine with the flag u, which is what JSON Schema
// means by a pattern. The two differ in flags, named classes, anchors, and even in what . and \s match.
func ECMAScript(pattern string) (string, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return "", err
	}
	return ecma(tree), nil
}

// ecmaConstants are the operators that have no operands.
var ecmaConstants = map[syntax.Op]string{
	syntax.OpNoMatch: `[^\s\S]`, syntax.OpEmptyMatch: ``, syntax.OpAnyChar: `[\s\S]`, syntax.OpAnyCharNotNL: `[^\n]`,
	syntax.OpBeginText: `^`, syntax.OpEndText: `$`, syntax.OpBeginLine: `(?<![^\n])`, syntax.OpEndLine: `(?![^\n])`,
	syntax.OpWordBoundary: `\b`, syntax.OpNoWordBoundary: `\B`,
}

func ecma(re *syntax.Regexp) string {
	var parts []string
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			parts = append(parts, ecmaLiteral(r, re.Flags&syntax.FoldCase != 0))
		}
		return strings.Join(parts, "")
	case syntax.OpCharClass:
		return ecmaClass(re.Rune)
	case syntax.OpCapture:
		return "(" + ecma(re.Sub[0]) + ")"
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			parts = append(parts, ecma(sub))
		}
		return strings.Join(parts, "|")
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			parts = append(parts, groupIf(sub.Op == syntax.OpAlternate, ecma(sub)))
		}
		return strings.Join(parts, "")
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		return groupIf(!isAtom(re.Sub[0]), ecma(re.Sub[0])) + quantifier(repeats(re))
	}
	return ecmaConstants[re.Op]
}

func isAtom(re *syntax.Regexp) bool {
	atoms := []syntax.Op{syntax.OpCharClass, syntax.OpCapture, syntax.OpAnyChar, syntax.OpAnyCharNotNL}
	return slices.Contains(atoms, re.Op) || re.Op == syntax.OpLiteral && len(re.Rune) == 1
}

func groupIf(needed bool, pattern string) string {
	if needed {
		return "(?:" + pattern + ")"
	}
	return pattern
}

func quantifier(least, most int) string {
	switch {
	case least == 0 && most == 1:
		return "?"
	case least == 0 && most == Unbounded:
		return "*"
	case least == 1 && most == Unbounded:
		return "+"
	case most == Unbounded:
		return fmt.Sprintf("{%d,}", least)
	case least == most:
		return fmt.Sprintf("{%d}", least)
	}
	return fmt.Sprintf("{%d,%d}", least, most)
}

func ecmaLiteral(r rune, anyCase bool) string {
	if !anyCase || unicode.SimpleFold(r) == r {
		return ecmaRune(r, `\^$.*+?()[]{}|`)
	}
	ranges := []rune{r, r}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		ranges = append(ranges, other, other)
	}
	return ecmaClass(ranges)
}

// ecmaClass takes a class as pairs of a first and a last character.
func ecmaClass(ranges []rune) string {
	const special = `\^-[]`
	if len(ranges) == 0 {
		return ecmaConstants[syntax.OpNoMatch]
	}
	class := "["
	if last := len(ranges) - 1; last > 1 && ranges[0] == 0 && ranges[last] == unicode.MaxRune {
		// The gaps are what the author wrote, after a ^.
		class = "[^"
		ranges = slices.Clone(ranges[1:last])
		for gap := range slices.Chunk(ranges, 2) {
			gap[0]++
			gap[1]--
		}
	}
	for pair := range slices.Chunk(ranges, 2) {
		class += ecmaRune(pair[0], special)
		if pair[1] > pair[0] {
			class += "-" + ecmaRune(pair[1], special)
		}
	}
	return class + "]"
}

func ecmaRune(r rune, special string) string {
	switch {
	case strings.ContainsRune(special, r):
		return `\` + string(r)
	case r <= unicode.MaxLatin1 && !unicode.IsPrint(r):
		return fmt.Sprintf(`\x%02x`, r)
	case utf16.IsSurrogate(r):
		return fmt.Sprintf(`\u%04x`, r)
	}
	return string(r)
}
