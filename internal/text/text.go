// Package text holds helpers for messages that quote what users wrote.
package text

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Line escapes what a terminal would act on, line breaks included.
func Line(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// Block is Line for text that is meant to span several lines.
func Block(s string) string {
	lines := strings.Split(strings.ReplaceAll(s, "\t", "    "), "\n")
	for i, l := range lines {
		lines[i] = Line(l)
	}
	return strings.Join(lines, "\n")
}

// Nearest returns the candidate that word most likely misspells, if any is close.
func Nearest(word string, candidates []string) (string, bool) {
	best, bestDistance := "", max(2, len(word)/3)+1
	for _, c := range candidates {
		d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(c))
		winsTie := d == bestDistance && best != "" && c < best
		if d < bestDistance || winsTie {
			best, bestDistance = c, d
		}
	}
	return best, best != ""
}
