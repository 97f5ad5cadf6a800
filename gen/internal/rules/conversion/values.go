package conversion

import (
	"go/constant"
	"go/types"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

const (
	// maxItems and maxLength are the greatest bounds at which a list and a string are tried.
	maxItems  = 128
	maxLength = 1 << 20
)

func isScalar(n *model.Node) bool { return n.IsLeaf() && n.Schema.Type != "object" && !n.IsList() }

// valid returns those of some values that n admits, without repeats.
func valid(b *synth.Builder, n *model.Node, values ...any) (found []any) {
	seen := map[string]bool{}
	for _, value := range values {
		if id := known.Identity(value); !seen[id] && value != nil && b.Valid(n, value) {
			seen[id] = true
			found = append(found, value)
		}
	}
	return found
}

// values returns what to try at n, the most ordinary first.
func values(b *synth.Builder, n *model.Node) []any {
	all := []any{b.Value(n)}
	switch {
	case isScalar(n):
		all = slices.Concat(all, choices(b, n), spellings(n), bounds(b, n))
	case n.Elem != nil:
		least, most := n.SizeRange()
		all = append(all, b.Sized(n, least), b.Sized(n, max(least, 2)))
		if items, ok := b.Value(n).([]any); ok && len(items) > 0 {
			several := distinctItems(b, n, withScalars(b, n.Elem, items[0]), 3)
			all = append(all, several, rotated(several))
		}
		if most <= maxItems {
			all = append(all, b.Sized(n, most))
		}
	case n.IsLeaf():
		all = append(all, b.Values(n)...)
	}
	return valid(b, n, all...)
}

var wordInPattern = regexp.MustCompile(`[A-Za-z]{3,}`)

// choices returns the values of a scalar that code is likely to tell apart: those that the schema or Go names.
func choices(b *synth.Builder, n *model.Node) []any {
	var all []any
	for _, member := range n.Schema.Enum {
		all = append(all, model.Decode(member))
	}
	if n.Schema.Type == "boolean" {
		all = append(all, true, false)
	}
	if !n.IsString() || len(all) > 0 {
		return valid(b, n, all...)
	}
	words, patterns := constants(n), []string{n.Schema.Pattern}
	for holder := n; holder != nil; holder = holder.Parent {
		for _, rule := range holder.Schema.XValidations {
			for _, use := range celexpr.Uses(holder, rule.Rule) {
				if use.Node == n {
					words, patterns = append(words, use.Strings...), append(patterns, use.Patterns...)
				}
			}
		}
	}
	for _, word := range append(words, wordInPattern.FindAllString(strings.Join(patterns, " "), -1)...) {
		all = append(all, word)
	}
	return valid(b, n, all...)
}

// constants returns the Go constants of a named string type.
func constants(n *model.Node) (texts []string) {
	if n.Go == nil {
		return nil
	}
	named, ok := n.Go.Base().(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return nil
	}
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		c, ok := scope.Lookup(name).(*types.Const)
		if ok && types.Identical(c.Type(), named) && c.Val().Kind() == constant.String {
			texts = append(texts, constant.StringVal(c.Val()))
		}
	}
	return texts
}

// spellings returns texts that code which parses them is likely to write differently.
func spellings(n *model.Node) []any {
	decoder := known.For(n)
	switch {
	case decoder != nil && len(decoder.Respelt) > 0:
		return []any{decoder.Respelt[0], "1500ms"}
	case n.Schema.XIntOrString:
		return []any{"50%"}
	case n.Schema.Pattern != "" || len(n.Schema.XValidations) > 0:
		return []any{"90m", "1500ms", "1024Mi"}
	}
	return nil
}

// bounds returns the empty value of a scalar, and those at the ends of its range.
func bounds(b *synth.Builder, n *model.Node) []any {
	s := n.Schema
	var all []any
	if n.IsNumber() {
		// Without a bound, a number is tried just past 32 bits: all 64 would overflow whatever is done with it.
		all = append(all, int64(0), int64(-1), int64(math.MaxInt32), 0.5)
		if s.Maximum == nil && s.Format == "int64" {
			all = append(all, int64(1<<32))
		}
		for _, bound := range []*float64{s.Minimum, s.Maximum} {
			if bound != nil && math.Abs(*bound) < 1<<53 {
				all = append(all, valid(b, n, synth.Neighbours(*bound, 1)...)...)
			}
		}
	}
	text, isText := b.Value(n).(string)
	if !isText || text == "" || n.Go != nil && n.Go.DecodesItself() {
		return all
	}
	all = append(all, "")
	if s.MaxLength != nil && *s.MaxLength <= maxLength && int(*s.MaxLength) > len(text) {
		all = append(all, strings.Repeat(text[:1], int(*s.MaxLength)-len(text))+text)
	}
	return all
}

func rotated(items []any) []any { return slices.Concat(items[1:], items[:1]) }
