package synth

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/cel-go/common/operators"

	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// maxSize is the longest list or map that is built to meet a constant in a rule.
const maxSize = 10_000

// edits returns the changes that may sway a rule on n: for each thing that it
// reads, the constants that it is held against and their neighbours.
func (b *Builder) edits(n *model.Node, r *rule) []edit {
	if r.edits != nil {
		return r.edits
	}
	uses := celexpr.Uses(n, r.source.Rule)
	edits := []edit{}
	// What a rule reads last is most often what it demands, and what it reads first only selects.
	for _, u := range slices.Backward(uses) {
		for _, c := range b.changes(n, u, uses) {
			edits = append(edits, edit{node: u.Node, change: c})
		}
		for _, peer := range u.Peers {
			for _, delta := range []int64{0, 1, -1} {
				edits = append(edits, edit{node: n, change: follow(n, u.Subject, peer, delta)})
			}
		}
	}
	r.edits = edits
	return edits
}

// follow changes a value of n so that one subject equals another, or lies
// beside it. Against a number, a list or a map counts as its size.
func follow(n *model.Node, subject, peer celexpr.Subject, delta int64) change {
	return func(s search, current any) any {
		if subject.Keys || peer.Keys {
			return current
		}
		value := s.read(n, s.Defaulted(n, current), peer.Node)
		switch v := value.(type) {
		case nil:
			return current
		case int64:
			value = v + delta
		case float64:
			value = Number(v + float64(delta))
		case []any:
			if subject.Node.IsNumber() || delta != 0 {
				value = int64(len(v)) + delta
			}
		}
		size, isSize := value.(int64)
		if isSize && subject.Node.Elem != nil && size >= 0 && size <= maxSize {
			value = s.sized(subject.Node, int(size))
		}
		if s.schemaErrors(subject.Node, value) > 0 {
			return current
		}
		return s.edited(n, current, edit{node: subject.Node, change: set(value)})
	}
}

// changes returns the changes to try on one thing that a rule reads. The rule is on holder, and reads all of uses.
func (b *Builder) changes(holder *model.Node, u *celexpr.Use, uses []*celexpr.Use) []change {
	n := u.Node
	if u.Keys {
		return b.keyChanges(u)
	}
	var changes []change
	if n != holder && !n.Required && n.Name != model.Each {
		changes = append(changes, remove)
	}
	var values []any
	switch {
	case n.IsLeaf() && n.Schema.Type != "object":
		values = b.scalarChoices(u)
	case n.Elem != nil:
		changes = append(changes, b.sizeChanges(u)...)
	case n == holder:
		// Replacing the whole object would undo the edits to its fields.
	case slices.ContainsFunc(uses, func(other *celexpr.Use) bool { return other.Node.Parent == n }):
		// The fields that the rule reads get changes of their own.
		values = []any{b.Value(n)}
	default:
		values = b.Values(n)
	}
	if len(u.Functions) > 0 && !n.IsLeaf() {
		// The rule compares the whole of n, so any difference inside it counts.
		for _, e := range b.variations(n) {
			changes = append(changes, func(s search, current any) any { return s.edited(n, current, e) })
		}
	}
	for _, value := range values {
		changes = append(changes, set(value))
	}
	return append(changes, b.textChanges(u)...)
}

func (b *Builder) scalarChoices(u *celexpr.Use) []any {
	n := u.Node
	fits := func(v any) bool { return b.schemaErrors(n, v) == 0 }
	candidates := slices.Concat(b.search().scalars(n, 3), ordinary(n))
	if len(n.Schema.Enum) == 0 {
		candidates = firstDistinct(candidates, 3, fits)
		candidates = append(candidates, numbersNear(n, u.Numbers)...)
		if n.IsString() {
			// The second set also suits the rules of n itself, which a repair must not break.
			valid := Likely(admitted.StringsOf(n.Schema))
			for _, text := range slices.Concat(stringsNear(u, stringsByKeywords(n)), stringsNear(u, valid)) {
				candidates = append(candidates, text)
			}
		}
	}
	return firstDistinct(candidates, math.MaxInt, fits)
}

func (b *Builder) keyChanges(u *celexpr.Use) (changes []change) {
	n := u.Node
	for _, key := range append(stringsNear(u, automata.All()), "a", "example.com/a") {
		onlyKey := func(search, any) any { return b.Entry(n, key) }
		addKey := func(_ search, current any) any {
			old, _ := current.(map[string]any)
			return merged(b.Entry(n, key), old)
		}
		changes = append(changes, onlyKey, addKey)
	}
	return changes
}

func (b *Builder) sizeChanges(u *celexpr.Use) (changes []change) {
	n := u.Node
	sizes := []int{1, 0, 2}
	for _, size := range u.Sizes {
		sizes = append(sizes, size, size+1, size-1)
	}
	least, most := n.SizeRange()
	for i, size := range sizes {
		if size < least || size > min(most, maxSize) || slices.Index(sizes, size) < i {
			continue
		}
		changes = append(changes, func(s search, current any) any {
			if n.IsMap() {
				return b.entries(n, size)
			}
			list, _ := current.([]any)
			kept := min(len(list), size)
			return append(append([]any{}, list[:kept]...), s.items(n, size, distinctKeys)[kept:]...)
		})
	}
	if n.IsList() && most > 1 {
		lastItemTwice := func(_ search, current any) any {
			item := b.Value(n.Elem)
			if list, _ := current.([]any); len(list) > 0 {
				item = list[len(list)-1]
			}
			return []any{item, item}
		}
		changes = append(changes, lastItemTwice)
	}
	return changes
}

var (
	orderings      = []string{operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals}
	substringTests = []string{"contains", "startsWith", "endsWith"}
)

// arguments are texts that the functions of Kubernetes' CEL libraries tell apart.
var arguments = map[string][]string{
	"int":        {"1", "0", "-1", "a"},
	"double":     {"1", "0", "-1", "0.5"},
	"duration":   {"1h", "0s", "1s", "-1s", "10000h"},
	"timestamp":  {"2025-01-01T00:00:00Z", "2035-01-01T00:00:00Z"},
	"quantity":   {"1", "0", "-1", "1m", "1Ei"},
	"isQuantity": {"1", "a"},
	"isIP":       {"192.0.2.1", "2001:db8::1"},
	"ip":         {"192.0.2.1", "2001:db8::1"},
	"isCIDR":     {"192.0.2.0/24", "2001:db8::/32"},
	"cidr":       {"192.0.2.0/24", "2001:db8::/32"},
	"isURL":      {"https://example.com/a", "http://example.com"},
	"url":        {"https://example.com/a", "http://example.com"},
	"isSemver":   {"1.0.0"},
	"semver":     {"1.0.0", "2.0.0"},
	"lowerAscii": {"a", "A"},
	"upperAscii": {"a", "A"},
	"validate":   {"a", "-"},
}

// stringsNear returns texts on both sides of each test that a rule makes, from within where it can.
func stringsNear(u *celexpr.Use, within *automata.Language) (texts []string) {
	texts = slices.Clone(u.Strings)
	for _, number := range u.Numbers {
		for _, beside := range []float64{number - 1, number + 1} {
			texts = append(texts, strconv.FormatFloat(beside, 'f', -1, 64))
		}
	}
	for _, function := range u.Functions {
		texts = append(texts, arguments[function]...)
	}
	calls := func(functions []string) bool {
		return slices.ContainsFunc(u.Functions, func(f string) bool { return slices.Contains(functions, f) })
	}
	if calls(substringTests) {
		for _, s := range u.Strings {
			texts = append(texts, s+"a", "a"+s, s+"/a", "a"+s+"a", "a"+s+"/a")
		}
	}
	if calls(orderings) {
		texts = append(texts, "0", "9", "A", "z")
		for _, s := range u.Strings {
			if last, size := utf8.DecodeLastRuneInString(s); size > 0 {
				head := s[:len(s)-size]
				texts = append(texts, head+string(last+1), head+string(last-1))
			}
		}
	}
	for _, pattern := range u.Patterns {
		matching, err := automata.Regexp(pattern)
		if err != nil {
			continue
		}
		for _, side := range []*automata.Language{matching, matching.Complement()} {
			if side, err := side.Intersect(within); err == nil {
				texts = append(texts, side.Members(3)...)
			}
		}
	}
	for _, size := range u.Sizes {
		for length := max(size-1, 0); length <= size+1; length++ {
			if text, ok := within.OfLength(length); ok {
				texts = append(texts, text)
			}
			// A text with fewer characters than bytes gets past a maxLength, to a rule that counts the bytes.
			if slices.Contains(u.Functions, "bytes") && length <= maxSize {
				texts = append(texts, strings.Repeat("é", length/2)+strings.Repeat("a", length%2))
			}
		}
	}
	return texts
}
