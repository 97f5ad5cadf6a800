package text

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Count returns "1 pool" or "2 pools".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Abridge lists up to limit items, and counts the rest.
func Abridge(items []string, limit int) string { return AbridgeWith(items, limit, ", ") }

// AbridgeWith is Abridge with another separator, for items that hold commas.
func AbridgeWith(items []string, limit int, separator string) string {
	if len(items) <= limit {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], separator), len(items)-limit)
}

// Clip shortens s to limit characters. It cuts out the middle, since both ends of a name or an error tell the most.
func Clip(s string, limit int) string {
	const gap = "..."
	if utf8.RuneCountInString(s) <= limit {
		return s
	}
	runes := []rune(s)
	kept := max(limit-len(gap), 0)
	return string(runes[:kept-kept/2]) + gap + string(runes[len(runes)-kept/2:])
}

// DidYouMean returns a suggestion to append to a message, or "" if no candidate is close to word.
func DidYouMean(word string, candidates []string) string {
	if near, ok := Nearest(word, candidates); ok {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}
