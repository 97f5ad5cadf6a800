package docs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/text"
)

// This file turns a Go comment into Markdown. Its paragraphs, lists, code blocks and code spans stay what they are,
// and all else is escaped. Package go/doc/comment will not do: it sees a list only if it is indented, and the comments
// of fields, which gofmt leaves alone, rarely have that.

var (
	itemStart = regexp.MustCompile(`^\s*(?:[-*+•]|(\d{1,9})[.)])\s+(\S.*)`)
	codeFence = regexp.MustCompile("^\\s*(```+|~~~+)\\s*(\\w*)\\s*$")
	// label matches a line such as "Note: ..." or "Retain (default): ...", which is meant to stand apart.
	label = regexp.MustCompile(`^\p{Lu}\w*( \(\w+\))?: `)
)

// endOfList keeps a list from running on into the next one.
const endOfList = "\n\n<!-- -->"

// prose returns a comment as blocks of Markdown.
func prose(comment string) string {
	var blocks []string
	endsInList := false
	for lines := strings.Split(text.Block(comment), "\n"); len(lines) > 0; {
		read := readParagraph
		switch line := lines[0]; {
		case isBlank(line):
			lines = lines[1:]
			continue
		case codeFence.MatchString(line):
			read = readFenced
		case itemStart.MatchString(line):
			read = readList
		case isIndented(line) && len(blocks) > 0:
			read = readIndented
		}
		endsInList = itemStart.MatchString(lines[0])
		block, length := read(lines)
		blocks = append(blocks, block)
		lines = lines[length:]
	}
	if endsInList {
		return strings.Join(blocks, "\n\n") + endOfList
	}
	return strings.Join(blocks, "\n\n")
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// isIndented passes over a single space, which is more often a slip than a block.
func isIndented(line string) bool { return indent(line) > 1 }

// lengthUntil counts the first line, and those after it up to one that ends the block.
func lengthUntil(lines []string, ends func(string) bool) int {
	if i := slices.IndexFunc(lines[1:], ends); i >= 0 {
		return i + 1
	}
	return len(lines)
}

// Each of the following reads the block that starts at the first line, and says how many lines it has.

func readParagraph(lines []string) (string, int) {
	length := lengthUntil(lines, func(line string) bool {
		// A number other than 1 is more likely the end of a sentence.
		item := itemStart.FindStringSubmatch(line)
		startsList := item != nil && (item[1] == "" || item[1] == "1")
		return isBlank(line) || startsList || isIndented(line) || codeFence.MatchString(line)
	})
	for i := 1; i < length; i++ {
		if strings.HasSuffix(lines[i-1], ".") && label.MatchString(lines[i]) {
			length = i
		}
	}
	return withSpans(strings.Join(lines[:length], " ")), length
}

func readFenced(lines []string) (string, int) {
	opening := codeFence.FindStringSubmatch(lines[0])
	closes := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), opening[1]) }
	length := lengthUntil(lines, closes)
	return codeBlock(opening[2], lines[1:length]), min(length+1, len(lines))
}

func readIndented(lines []string) (string, int) {
	length := lengthUntil(lines, func(line string) bool { return !isBlank(line) && !isIndented(line) })
	return codeBlock("", lines[:length]), length
}

// readList nests an item below the nearest one above it that has less indentation.
func readList(lines []string) (string, int) {
	type level struct{ indent, width int }
	var above []level
	var items []string
	length := 0
	for length < len(lines) && itemStart.MatchString(lines[length]) {
		rest := lines[length:]
		size := lengthUntil(rest, func(line string) bool {
			isOutside := indent(line)+1 < indent(lines[0])
			return isBlank(line) || isOutside || itemStart.MatchString(line) || codeFence.MatchString(line)
		})
		item := itemStart.FindStringSubmatch(rest[0])
		bullet := "- "
		if item[1] != "" {
			bullet = item[1] + ". "
		}
		above = slices.DeleteFunc(above, func(l level) bool { return l.indent+1 >= indent(rest[0]) })
		margin := 0
		for _, l := range above {
			margin += l.width
		}
		words := item[2] + " " + strings.Join(rest[1:size], " ")
		items = append(items, strings.Repeat(" ", margin)+bullet+withSpans(words))
		above = append(above, level{indent(rest[0]), len(bullet)})

		length += size
		for length < len(lines) && isBlank(lines[length]) {
			length++
		}
	}
	return strings.Join(items, "\n"), length
}

// codeBlock fences some lines, less the indentation that they share.
func codeBlock(language string, lines []string) string {
	shared := -1
	for _, line := range lines {
		if !isBlank(line) && (shared < 0 || indent(line) < shared) {
			shared = indent(line)
		}
	}
	var body strings.Builder
	for _, line := range lines {
		if !isBlank(line) {
			body.WriteString(line[shared:])
		}
		body.WriteString("\n")
	}
	fence := fenceFor(body.String(), "```")
	return fence + language + "\n" + strings.Trim(body.String(), "\n") + "\n" + fence
}
