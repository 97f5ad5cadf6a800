package mutant

import (
	"regexp"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

var patternMutants = map[string][]string{
	`^(s|m)+|No$`:      {`(s|m)+|No$`, `^(m)+|No$`, `^(s)+|No$`, `^(s|m)+|No`, `No$`, `^(s|m)+`},
	`[^|(][]$]\|\(\$`:  nil,
	`[[:alpha:]|]\Q|$`: nil,
	`(?i)(?:a|)\z`:     {`(?i)(?:)\z`, `(?i)(?:a)\z`, `(?i)(?:a|)`},
	`(?P<n>\p{L}{2})`:  {`(?P<n>\p{L}{2,3})`},
	`a{1,1000}b{2,}`:   {`a{1,999}b{2,}`},
	`(`:                nil,
}

func changedPatterns(pattern string) (all []string) {
	for _, m := range readRegexp(pattern).Mutants {
		all = append(all, m.Pattern())
	}
	return all
}

func TestRegexpMutants(t *testing.T) {
	for pattern, want := range patternMutants {
		gomega.NewWithT(t).Expect(changedPatterns(pattern)).To(gomega.Equal(want), pattern)
	}
}

func TestCopiesOfAGroupChangeTogetherInALargePattern(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(changedPatterns(strings.Repeat("(a|b)", 20))).To(gomega.HaveLen(40))
	g.Expect(changedPatterns(strings.Repeat("(a|b)", 21))).To(
		gomega.HaveExactElements(strings.Repeat("(b)", 21), strings.Repeat("(a)", 21)))
}

func TestNearGoesThroughTheChange(t *testing.T) {
	g := gomega.NewWithT(t)
	for _, m := range RegexpOf(`^id-(?:\d{1,3}|(?i:x(ab|cd)?))(\.(k|M))?$`).Mutants {
		g.Expect(m.Near("id-1")).To(gomega.ContainElement(gomega.Satisfy(m.Differs)), m.Description)
	}
	withoutM := RegexpOf(`^\d+(h|m)$`).Mutants[2]
	g.Expect(withoutM.Near("12h")).To(gomega.HaveExactElements("12m"))
}

// Package regexp judges our reading of a pattern: we must match what it matches, and make mutants that it compiles.
func FuzzReadRegexp(f *testing.F) {
	for pattern := range patternMutants {
		f.Add(pattern, "No")
	}
	f.Add(`^(?i:x(ab|cd)?){1,2}(?:\.|\x{41})*?$`, "XAB.")
	f.Fuzz(func(t *testing.T, pattern, s string) {
		g := gomega.NewWithT(t)
		r := readRegexp(pattern)
		original, err := regexp.Compile(pattern)
		if err != nil {
			g.Expect(r.Mutants).To(gomega.BeEmpty())
			return
		}
		g.Expect(r.Matches(s)).To(gomega.Equal(original.MatchString(s)))
		for _, m := range r.Mutants {
			g.Expect(regexp.Compile(m.Pattern())).NotTo(gomega.BeNil())
			g.Expect(func() { m.Near(s) }).NotTo(gomega.Panic())
		}
	})
}
