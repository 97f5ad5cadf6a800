package mutant

import (
	"regexp"
	"slices"

	"github.com/crdsmith/crdsmith/internal/memo"
)

// Regexp is a pattern with its mutants. It is safe for concurrent use.
type Regexp struct {
	Pattern string
	// Mutants has those of an inner group before those of the branch around it.
	Mutants []*RegexpMutant

	// capturing is the pattern with every group capturing, or nil if it does not compile.
	capturing *regexp.Regexp
	// matches remembers each answer, since all the mutants ask about the same strings.
	matches memo.Map[string, bool]
}

// RegexpMutant is a pattern with an anchor or a branch dropped, or a repeat count moved by one.
type RegexpMutant struct {
	Of          *Regexp
	Description string

	// edits make the change. There are several if it is made in each copy of a group.
	edits []edit
	// branch has the change.
	branch branch
	// isolating edits the branch so that it matches just the strings that the change is about. Where {1,3} becomes
	// {1,4}, it writes {4}. For a dropped branch it changes nothing, and for an anchor it is nil.
	isolating *edit
	compiled  func() (*regexp.Regexp, error)
}

var regexps memo.Map[string, *Regexp]

// RegexpOf reads a pattern. One that does not compile has no mutants.
func RegexpOf(pattern string) *Regexp {
	return regexps.Get(pattern, func() *Regexp { return readRegexp(pattern) })
}

// Matches reports whether the pattern finds a match in s.
func (r *Regexp) Matches(s string) bool {
	return r.matches.Get(s, func() bool { return r.capturing != nil && r.capturing.MatchString(s) })
}

// Pattern returns the changed pattern.
func (m *RegexpMutant) Pattern() string {
	pattern := m.Of.Pattern
	for _, e := range slices.Backward(m.edits) {
		pattern = pattern[:e.start] + e.with + pattern[e.end:]
	}
	return pattern
}

// Differs reports whether the mutant and the original disagree about s.
func (m *RegexpMutant) Differs(s string) bool {
	changed, err := m.compiled()
	return err == nil && changed.MatchString(s) != m.Of.Matches(s)
}
