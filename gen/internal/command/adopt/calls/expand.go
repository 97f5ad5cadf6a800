package calls

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The limits of one line's expansion.
const (
	maxReferences = 2000
	maxExpansion  = 64 << 10
)

// expand replaces make's references. A variable that the Makefile does not set becomes a placeholder.
func (m *makefile) expand(ctx context.Context, s string) string {
	var out strings.Builder
	for out.Len() < maxExpansion {
		before, after, found := strings.Cut(s, "$")
		out.WriteString(before)
		if !found || after == "" {
			return out.String()
		}
		reference, rest := after[:1], after[1:]
		if reference == "(" || reference == "{" {
			end := closing(after)
			reference, rest = after[1:end], after[min(end+1, len(after)):]
		}
		if after[0] == '$' {
			out.WriteByte('$')
		} else {
			out.WriteString(m.resolve(ctx, reference))
		}
		s = rest
	}
	return placeholder("...")
}

// closing returns the index of the bracket that closes the one with which s starts, or else its length.
func closing(s string) int {
	open, closer := s[0], map[byte]byte{'(': ')', '{': '}'}[s[0]]
	depth := 0
	for i := range len(s) {
		switch s[i] {
		case open:
			depth++
		case closer:
			depth--
		}
		if depth == 0 {
			return i
		}
	}
	return len(s)
}

// splitArguments splits at the commas outside brackets.
func splitArguments(s string) (args []string) {
	start := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '(', '{':
			i += closing(s[i:])
		case ',':
			args, start = append(args, s[start:i]), i+1
		}
	}
	return append(args, s[start:])
}

func (m *makefile) resolve(ctx context.Context, reference string) string {
	m.expansions++
	if m.expansions > maxReferences {
		return placeholder("...")
	}
	if name, rest, isFunction := strings.Cut(reference, " "); isFunction && !strings.ContainsAny(name, "$:") {
		return m.apply(ctx, name, strings.TrimSpace(rest))
	}
	name, substitution, _ := strings.Cut(m.expand(ctx, reference), ":")
	m.used[name] = true
	value, isSet := m.variables[name]
	if !isSet {
		return placeholder(name)
	}
	value = m.expand(ctx, value)
	from, to, substitutes := strings.Cut(substitution, "=")
	if !substitutes {
		return value
	}
	if !strings.Contains(from, "%") {
		from, to = "%"+from, "%"+to
	}
	return eachWord(value, func(word string) string { return substitute(from, to, word) })
}

// apply calls one of make's functions.
func (m *makefile) apply(ctx context.Context, function, operands string) string {
	args := splitArguments(operands)
	arg := func(i int) string {
		if i >= len(args) {
			return ""
		}
		return m.expand(ctx, args[i])
	}
	switch function {
	case "shell":
		var printed strings.Builder
		s := &shell{finder: m.finder, invocation: invocation{dir: m.dir, stdout: &printed}}
		s.run(ctx, m.expand(ctx, operands))
		return strings.Join(strings.Fields(printed.String()), " ")
	case "call":
		bound := map[string]string{}
		for i := range args {
			bound[strconv.Itoa(i)] = arg(i)
		}
		return m.expandWith(ctx, bound, "$("+strings.TrimSpace(bound["0"])+")")
	case "foreach":
		return eachWord(arg(1), func(word string) string {
			body := strings.Join(args[min(2, len(args)):], ",")
			return m.expandWith(ctx, map[string]string{strings.TrimSpace(args[0]): word}, body)
		})
	case "if":
		if isTrue(arg(0)) {
			return arg(1)
		}
		return arg(2)
	case "or":
		for i := range args {
			if value := arg(i); isTrue(value) {
				return value
			}
		}
		return ""
	case "subst":
		return strings.ReplaceAll(arg(2), arg(0), arg(1))
	case "patsubst":
		from, to := arg(0), arg(1)
		return eachWord(arg(2), func(word string) string { return substitute(from, to, word) })
	case "addprefix":
		return eachWord(arg(1), func(word string) string { return arg(0) + word })
	case "addsuffix":
		return eachWord(arg(1), func(word string) string { return word + arg(0) })
	}
	return m.applyToWords(function, m.expand(ctx, operands))
}

// applyToWords calls a function that takes one list.
func (m *makefile) applyToWords(function, list string) string {
	words := strings.Fields(list)
	switch function {
	case "strip":
		return strings.Join(words, " ")
	case "firstword":
		return strings.Join(words[:min(1, len(words))], "")
	case "lastword":
		return strings.Join(words[max(0, len(words)-1):], "")
	case "abspath", "realpath":
		return eachWord(list, func(word string) string { return absolute(m.dir, word) })
	case "dir":
		return eachWord(list, func(word string) string { return path.Dir(word) + "/" })
	case "notdir":
		return eachWord(list, path.Base)
	case "wildcard":
		return strings.Join(m.glob(list), " ")
	case "info", "warning", "error":
		return ""
	}
	return placeholder(function)
}

func (m *makefile) expandWith(ctx context.Context, bound map[string]string, s string) string {
	outer := m.variables
	defer func() { m.variables = outer }()
	m.variables = maps.Clone(outer)
	for name, value := range bound {
		m.variables[name] = strings.ReplaceAll(value, "$", "$$")
	}
	return m.expand(ctx, s)
}

func (m *makefile) glob(patterns string) (files []string) {
	for pattern := range strings.FieldsSeq(patterns) {
		matches, _ := filepath.Glob(absolute(m.dir, pattern)) // A malformed one matches nothing.
		files = slices.Concat(files, matches)
	}
	return files
}

func isTrue(value string) bool {
	return strings.TrimSpace(placeholders.ReplaceAllString(value, "")) != ""
}

func eachWord(list string, change func(string) string) string {
	words := strings.Fields(list)
	for i, word := range words {
		words[i] = change(word)
	}
	return strings.Join(words, " ")
}

// substitute is patsubst for one word.
func substitute(from, to, word string) string {
	prefix, suffix, hasStem := strings.Cut(from, "%")
	stem, hasPrefix := strings.CutPrefix(word, prefix)
	stem, hasSuffix := strings.CutSuffix(stem, suffix)
	if !hasPrefix || !hasSuffix || !hasStem && stem != "" {
		return word
	}
	return strings.Replace(to, "%", stem, 1)
}
