package automata

import (
	"regexp"
	"strings"
)

// Token splits a pattern that compiles, so that a | or a ( that is only text stays inside a longer token. It is for
// editing a pattern as its author wrote it, which package regexp/syntax forgets.
var Token = regexp.MustCompile("(?s)" + strings.Join([]string{
	`\\Q.*?(?:\\E|$)`,  // quoted text
	`\\[pPx]\{[^}]*\}`, // an escape with braces
	`\\.`,              // any other escape
	`\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*\]`, // a class
	`\(\?[imsU-]*[:)]`,                         // flags, or the start of a group that does not capture
	`\(\?P?<\w+>`,                              // the start of a named group
	`\{\d+(?:,\d*)?\}`,                         // a repeat count
	`.`,
}, "|"))
