package mutation

import (
	"cmp"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/text"
)

// Regexp is a pattern as its author wrote it. Package regexp/syntax would
// merge its branches and forget where they were.
type Regexp struct {
	Pattern string
	// Mutants has those of an inner group before those of the branch around it.
	Mutants []*RegexpMutant

	// capturing is the pattern with every group capturing, or nil if it does not compile.
	capturing *regexp.Regexp
	// verdicts has what Matches found, since each mutant asks about the same strings.
	verdicts sync.Map
}

// RegexpMutant is a pattern with an anchor or a branch dropped, or a repeat count moved by one.
type RegexpMutant struct {
	Of          *Regexp
	Description string

	// edits are one change, in each copy of its group.
	edits []edit
	// through is the branch with the change. A string feels the change if it
	// matches that branch as edited by forced, which is nil for an anchor.
	through  branch
	forced   *edit
	compiled func() (*regexp.Regexp, error)
}

type span struct{ start, end int }

type edit struct {
	span
	with string
}

// group is a pair of parentheses, or the whole pattern.
type group struct {
	// outer covers the parentheses and a quantifier that makes them optional; inner only the content.
	outer, inner span
	number       int
	parent       branch
	branches     []span
}

type branch struct {
	*group
	index int
}

// manyMutants is the size from which a pattern is taken to be built by code, so
// that groups with the same text have one source and are mutated together.
const manyMutants = 40

var regexps sync.Map // pattern to func() *Regexp

// RegexpOf reads a pattern. One that does not compile has no mutants.
func RegexpOf(pattern string) *Regexp {
	once, _ := regexps.LoadOrStore(pattern, sync.OnceValue(func() *Regexp { return readRegexp(pattern) }))
	return once.(func() *Regexp)()
}

var (
	tokens = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*\]|` +
		`\(\?[imsU-]*[:)]|\(\?P?<\w+>|\{\d+(?:,\d*)?\}|.`)
	optional = regexp.MustCompile(`^(?:[?*]|\{0(?:,\d*)?\})\??`)
	counted  = regexp.MustCompile(`^\{(\d+)(?:,(\d+))?\}$`)
)

func readRegexp(pattern string) *Regexp {
	r := &Regexp{Pattern: pattern}
	if _, err := syntax.Parse(pattern, syntax.Perl); err != nil {
		return r
	}
	var capturing strings.Builder
	g, groups := &group{branches: []span{{}}}, 0
	for _, at := range tokens.FindAllStringIndex(pattern, -1) {
		here, token := span{at[0], at[1]}, pattern[at[0]:at[1]]
		current := branch{g, len(g.branches) - 1}
		switch {
		case token[0] == '(' && !strings.HasSuffix(token, ")"):
			groups++
			g = &group{outer: here, inner: span{start: here.end}, number: groups, parent: current, branches: []span{{start: here.end}}}
			if flags, ok := strings.CutSuffix(token, ":"); ok {
				token = strings.TrimSuffix("("+flags+")", "(?)")
			}
		case token == "|":
			g.branches[current.index].end = here.start
			g.branches = append(g.branches, span{start: here.end})
		case token == ")":
			g.outer.end = here.end + len(optional.FindString(pattern[here.end:]))
			r.close(g, here.start)
			g = g.parent.group
		case slices.Contains([]string{"^", "$", `\A`, `\z`}, token):
			r.add(fmt.Sprintf("drop the anchor %s at offset %d", token, here.start), current, edit{here, ""}, nil)
		default:
			r.moveCount(token, current, here)
		}
		capturing.WriteString(token)
	}
	r.close(g, len(pattern))
	r.capturing, _ = regexp.Compile(capturing.String())
	if len(r.Mutants) > manyMutants {
		r.mergeCopies()
	}
	return r
}

func (r *Regexp) add(description string, through branch, change edit, forced *edit) {
	m := &RegexpMutant{Of: r, Description: description, edits: []edit{change}, through: through, forced: forced}
	m.compiled = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(m.Pattern()) })
	// Dropping a branch cannot break the syntax. The other changes can, as in ^* or {1001}.
	if forced == nil || forced.start < forced.end {
		if _, err := syntax.Parse(m.Pattern(), syntax.Perl); err != nil {
			return
		}
	}
	r.Mutants = append(r.Mutants, m)
}

func (r *Regexp) close(g *group, end int) {
	g.inner.end, g.branches[len(g.branches)-1].end = end, end
	if len(g.branches) == 1 {
		return
	}
	for i, b := range g.branches {
		gone := span{b.start - 1, b.end}
		if i == 0 {
			gone = span{b.start, b.end + 1}
		}
		description := fmt.Sprintf("drop the branch `%s` at offset %d", text.Clip(r.Pattern[b.start:b.end], 40), b.start)
		r.add(description, branch{g, i}, edit{gone, ""}, &edit{span: span{b.start, b.start}})
	}
}

func (r *Regexp) moveCount(token string, through branch, here span) {
	m := counted.FindStringSubmatch(token)
	if m == nil {
		return
	}
	least, _ := strconv.Atoi(m[1])
	most, _ := strconv.Atoi(cmp.Or(m[2], m[1]))
	for _, to := range []int{most - 1, most + 1} {
		if to >= least {
			moved := fmt.Sprintf("{%d,%d}", least, to)
			description := fmt.Sprintf("move %s at offset %d to %s", token, here.start, moved)
			r.add(description, through, edit{here, moved}, &edit{here, fmt.Sprintf("{%d}", max(most, to))})
		}
	}
}

func (r *Regexp) mergeCopies() {
	type change struct {
		group string
		edit
	}
	first := map[change]*RegexpMutant{}
	r.Mutants = slices.DeleteFunc(r.Mutants, func(m *RegexpMutant) bool {
		inner, e := m.through.inner, m.edits[0]
		key := change{r.Pattern[inner.start:inner.end], edit{span{e.start - inner.start, e.end - inner.start}, e.with}}
		if original, ok := first[key]; ok {
			original.edits = append(original.edits, e)
			return true
		}
		first[key] = m
		return false
	})
}

// Pattern returns the changed pattern.
func (m *RegexpMutant) Pattern() string {
	pattern := m.Of.Pattern
	for _, e := range slices.Backward(m.edits) {
		pattern = pattern[:e.start] + e.with + pattern[e.end:]
	}
	return pattern
}

// Matches reports whether the pattern finds a match in s.
func (r *Regexp) Matches(s string) bool {
	matches, ok := r.verdicts.Load(s)
	if !ok {
		matches = r.capturing != nil && r.capturing.MatchString(s)
		r.verdicts.Store(s, matches)
	}
	return matches.(bool)
}

// Differs reports whether the mutant and the original disagree about s.
func (m *RegexpMutant) Differs(s string) bool {
	mutant, err := m.compiled()
	return err == nil && mutant.MatchString(s) != m.Of.Matches(s)
}
