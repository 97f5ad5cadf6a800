package mutant

import (
	"cmp"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/internal/text"
)

// This file reads a pattern as its author wrote it. Package regexp/syntax would merge its branches, and forget
// where they were.

// span is a part of a pattern's text.
type span struct{ start, end int }

// edit replaces a span.
type edit struct {
	span
	with string
}

// group is a pair of parentheses, or the whole pattern.
type group struct {
	// outer covers the parentheses, and a quantifier that makes them optional. inner covers only the content.
	outer, inner span
	// number is that of its submatch in Regexp.capturing.
	number   int
	parent   branch
	branches []span
}

// branch is one of the alternatives of a group.
type branch struct {
	group *group
	index int
}

// ManyMutants is the number of mutants beyond which a pattern is taken to be built by code.
const ManyMutants = 40

var (
	optional = regexp.MustCompile(`^(?:[?*]|\{0(?:,\d*)?\})\??`)
	counted  = regexp.MustCompile(`^\{(\d+)(?:,(\d+))?\}$`)
	anchors  = []string{"^", "$", `\A`, `\z`}
)

func compiles(pattern string) bool {
	_, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil
}

func readRegexp(pattern string) *Regexp {
	r := &Regexp{Pattern: pattern}
	if !compiles(pattern) {
		return r
	}
	var capturing strings.Builder
	open, groups := &group{branches: []span{{}}}, 0
	for _, at := range automata.Token.FindAllStringIndex(pattern, -1) {
		here, word := span{at[0], at[1]}, pattern[at[0]:at[1]]
		current := branch{open, len(open.branches) - 1}
		switch {
		case word[0] == '(' && !strings.HasSuffix(word, ")"):
			groups++
			content := span{start: here.end}
			open = &group{outer: here, inner: content, number: groups, parent: current, branches: []span{content}}
			word = capturingStart(word)
		case word == "|":
			open.branches[current.index].end = here.start
			open.branches = append(open.branches, span{start: here.end})
		case word == ")":
			open.outer.end = here.end + len(optional.FindString(pattern[here.end:]))
			r.endGroup(open, here.start)
			open = open.parent.group
		case slices.Contains(anchors, word):
			description := fmt.Sprintf("drop the anchor %s at offset %d", word, here.start)
			r.addIfItCompiles(r.newMutant(description, current, edit{here, ""}, nil))
		default:
			r.moveCount(word, current, here)
		}
		capturing.WriteString(word)
	}
	r.endGroup(open, len(pattern))
	r.capturing, _ = regexp.Compile(capturing.String())
	if len(r.Mutants) > ManyMutants {
		r.mergeCopies()
	}
	return r
}

// capturingStart turns the start of any group into that of one that captures: (?: into (, and (?i: into ((?i).
func capturingStart(start string) string {
	flags, ok := strings.CutSuffix(start, ":")
	switch {
	case !ok:
		return start
	case start == "(?:":
		return "("
	}
	return "(" + flags + ")"
}

func (r *Regexp) newMutant(description string, in branch, change edit, isolating *edit) *RegexpMutant {
	m := &RegexpMutant{Of: r, Description: description, edits: []edit{change}, branch: in, isolating: isolating}
	m.compiled = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(m.Pattern()) })
	return m
}

// addIfItCompiles is for the changes that can break the syntax, as in ^* or {1001}.
func (r *Regexp) addIfItCompiles(m *RegexpMutant) {
	if compiles(m.Pattern()) {
		r.Mutants = append(r.Mutants, m)
	}
}

// endGroup records where a group's content ends, and adds a mutant without each of its branches.
func (r *Regexp) endGroup(g *group, end int) {
	g.inner.end = end
	g.branches[len(g.branches)-1].end = end
	if len(g.branches) == 1 {
		return
	}
	for i, b := range g.branches {
		withBar := span{b.start - 1, b.end}
		if i == 0 {
			withBar = span{b.start, b.end + 1}
		}
		source := text.Clip(r.Pattern[b.start:b.end], 40)
		description := fmt.Sprintf("drop the branch `%s` at offset %d", source, b.start)
		unchanged := &edit{span: span{b.start, b.start}}
		r.Mutants = append(r.Mutants, r.newMutant(description, branch{g, i}, edit{withBar, ""}, unchanged))
	}
}

// moveCount adds mutants if word is a repeat count with an upper end.
func (r *Regexp) moveCount(word string, in branch, here span) {
	match := counted.FindStringSubmatch(word)
	if match == nil {
		return
	}
	least, _ := strconv.Atoi(match[1])
	most, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
	for _, to := range []int{most - 1, most + 1} {
		if to < least {
			continue
		}
		moved := fmt.Sprintf("{%d,%d}", least, to)
		description := fmt.Sprintf("move %s at offset %d to %s", word, here.start, moved)
		isolating := &edit{here, fmt.Sprintf("{%d}", max(most, to))}
		r.addIfItCompiles(r.newMutant(description, in, edit{here, moved}, isolating))
	}
}

// mergeCopies makes one mutant of those that make the same change in groups with the same text. In a pattern that
// code has built, such groups have one source, and would change together.
func (r *Regexp) mergeCopies() {
	type change struct {
		group string
		// edit is counted from the start of the group.
		edit edit
	}
	first := map[change]*RegexpMutant{}
	var merged []*RegexpMutant
	for _, m := range r.Mutants {
		inner, e := m.branch.group.inner, m.edits[0]
		key := change{r.Pattern[inner.start:inner.end], edit{span{e.start - inner.start, e.end - inner.start}, e.with}}
		if earlier, ok := first[key]; ok {
			earlier.edits = append(earlier.edits, e)
			continue
		}
		first[key] = m
		merged = append(merged, m)
	}
	r.Mutants = merged
}
