package fix

import (
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

// patternParts splits a pattern into its flags, its ^, its body and its $.
var patternParts = regexp.MustCompile(`^(\(\?[a-zA-Z]+\))?(\^?)((?s:\\.|[^\\])*?)(\$?)$`)

// Anchor returns pattern with its outer anchors around all of its branches: ^(on|off)$ for ^on|off$.
// It returns "" if that matches the same strings.
func Anchor(pattern string) string {
	if !strings.Contains(pattern, "|") {
		return ""
	}
	parts := patternParts.FindStringSubmatch(pattern)
	if parts == nil {
		return ""
	}
	flags, start, body, end := parts[1], parts[2], parts[3], parts[4]
	anchored := flags + start + "(" + body + ")" + end

	written, err := automata.Regexp(pattern)
	if err != nil {
		return ""
	}
	meant, err := automata.Regexp(anchored)
	if err != nil {
		return ""
	}
	if same, err := written.Equal(meant); same || err != nil {
		return ""
	}
	return anchored
}
