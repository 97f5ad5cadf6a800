package docs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/text"
)

var (
	inlineMarkup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#]")
	// A paragraph that starts so would become a list or a rule.
	blockMarkup = regexp.MustCompile(`^(\d*)([-+=.)])`)
	backquotes  = regexp.MustCompile("`+")
	// address leaves out the punctuation after one.
	address = regexp.MustCompile(`\bhttps?://[\w.~:/?#@!$&*+,;=%-]*[\w/]`)
)

// plain returns s as one line of Markdown that renders as the same text.
func plain(s string) string { return escapeStart(escape(oneLine(s))) }

func oneLine(s string) string { return text.Line(strings.Join(strings.Fields(s), " ")) }

func escape(s string) string { return inlineMarkup.ReplaceAllString(s, `\$0`) }

func escapeStart(s string) string { return blockMarkup.ReplaceAllString(s, `$1\$2`) }

// withSpans is plain, but keeps the code spans. As in Markdown, one ends at the next run of as many backquotes.
func withSpans(s string) string {
	s = oneLine(s)
	var out strings.Builder
	done := 0
	runs := backquotes.FindAllStringIndex(s, -1)
	for i, start := range runs {
		j := slices.IndexFunc(runs[i+1:], func(end []int) bool { return end[1]-end[0] == start[1]-start[0] })
		if start[0] < done || j < 0 {
			continue
		}
		end := runs[i+1+j]
		out.WriteString(withLinks(s[done:start[0]]) + code(strings.TrimSpace(s[start[1]:end[0]])))
		done = end[1]
	}
	return escapeStart(out.String() + withLinks(s[done:]))
}

// withLinks is escape, but makes a link of each address, in which a backslash would be taken for a part.
func withLinks(s string) string {
	var out strings.Builder
	done := 0
	for _, at := range address.FindAllStringIndex(s, -1) {
		out.WriteString(escape(s[done:at[0]]) + "<" + s[at[0]:at[1]] + ">")
		done = at[1]
	}
	return out.String() + escape(s[done:])
}

// code returns s as a code span, fenced by more backquotes than it holds.
func code(s string) string {
	s = text.Line(s)
	fence := fenceFor(s, "`")
	if len(fence) > 1 || strings.TrimSpace(s) != s || s == "" {
		s = " " + s + " "
	}
	return fence + s + fence
}

// fenceFor returns a run of backquotes that is longer than any in s, and no shorter than least.
func fenceFor(s, least string) string {
	for _, run := range backquotes.FindAllString(s, -1) {
		least = max(least, run+"`")
	}
	return least
}

func codes(items []string) string {
	spans := make([]string, len(items))
	for i, item := range items {
		spans[i] = code(item)
	}
	return strings.Join(spans, ", ")
}

// blocks joins those parts that are not empty, with a blank line between them.
func blocks(parts ...string) string { return strings.Join(without(parts, []string{""}), "\n\n") }

// bullet makes an item of a list from some blocks.
func bullet(item string) string {
	lines := strings.Split(item, "\n")
	for i, line := range lines[1:] {
		if line != "" {
			lines[i+1] = "  " + line
		}
	}
	return "- " + strings.Join(lines, "\n")
}

func bullets(items []string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = bullet(item)
	}
	return strings.Join(lines, "\n")
}

// introduced puts a label before some blocks, and in the same line if they start with a paragraph.
func introduced(words, body string) string {
	firstLine, _, _ := strings.Cut(body, "\n")
	if itemStart.MatchString(firstLine) || codeFence.MatchString(firstLine) {
		return blocks(words, body)
	}
	return strings.TrimSpace(words + " " + body)
}
