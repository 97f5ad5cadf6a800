package docs

import (
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/internal/text"
)

var (
	inlineMarkup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#]")
	// A paragraph that starts so would become a list or a rule.
	blockMarkup = regexp.MustCompile(`^(\d*)([-+=.)])`)
	backquotes  = regexp.MustCompile("`+")
	paragraphs  = regexp.MustCompile(`\n\s*\n`)
)

// plain returns s as one line of Markdown that renders as the same text.
func plain(s string) string {
	s = text.Line(strings.Join(strings.Fields(s), " "))
	return blockMarkup.ReplaceAllString(inlineMarkup.ReplaceAllString(s, `\$0`), `$1\$2`)
}

// prose is plain for text with paragraphs.
func prose(s string) string {
	parts := paragraphs.Split(strings.TrimSpace(s), -1)
	for i, p := range parts {
		parts[i] = plain(p)
	}
	return strings.Join(parts, "\n\n")
}

// code returns s as a code span, fenced by more backquotes than it holds.
func code(s string) string {
	s = text.Line(s)
	fence := "`"
	for _, run := range backquotes.FindAllString(s, -1) {
		fence = max(fence, run+"`")
	}
	if len(fence) > 1 || strings.TrimSpace(s) != s || s == "" {
		s = " " + s + " "
	}
	return fence + s + fence
}

func codes(items []string) string {
	spans := make([]string, len(items))
	for i, item := range items {
		spans[i] = code(item)
	}
	return strings.Join(spans, ", ")
}
