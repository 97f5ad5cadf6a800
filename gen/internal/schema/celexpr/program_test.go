package celexpr

import (
	"math"
	"testing"

	"github.com/google/cel-go/common/types"
	"github.com/onsi/gomega"
)

func TestBareProgramsRunAsTheServersDo(t *testing.T) {
	g := gomega.NewWithT(t)
	values := []map[string]any{
		{}, {"a": "1"}, {"a": "10.0.0.1", "l": []any{1, 2}}, {"a": "1Gi", "l": []any{2, 2, 0}}, {"a": 1, "l": []any{}},
	}
	for _, text := range []string{
		"!has(self.a) || self.a in ['1', 'b']",
		"has(self.l) ? self.l.all(x, self.l.exists_one(y, x == y)) : self.a.matches('^1')",
		"self.l.map(x, 4 / x).sum() > 5 && self.l.isSorted()",
		"self.l.all(i, x, i < x)",
		"isIP(self.a) || quantity(self.a).isGreaterThan(quantity('2'))",
		"self.a.find('[A-Z]').lowerAscii() == 'g'",
		"self.?a.hasValue()",
		"self.?a.orValue('1') == '1'",
		"self.?b.or(self.?a).hasValue()",
		"self == oldSelf",
	} {
		rule, err := Compile(text)
		g.Expect(err).To(gomega.Succeed())
		seen := map[Verdict]bool{}
		for _, value := range values {
			small := Input{Self: types.DefaultTypeAdapter.NativeToValue(value)}
			if value["a"] != nil {
				small.OldSelf = small.Self
			}
			large := small
			large.Size = math.MaxInt
			verdict, trace := rule.Trace(large)
			bareVerdict, bareTrace := rule.Trace(small)
			g.Expect(bareTrace).To(gomega.Equal(trace), "%s on %v", text, value)
			g.Expect([]Verdict{bareVerdict, rule.Eval(small), rule.Eval(large)}).To(gomega.HaveEach(verdict), text)
			seen[verdict] = true
		}
		g.Expect(len(seen)).To(gomega.BeNumerically(">", 1), text)
	}
}

func TestARuleThatRunsAwayStopsAtTheServersLimit(t *testing.T) {
	g := gomega.NewWithT(t)
	long := make([]string, 200)
	in := Input{Self: types.DefaultTypeAdapter.NativeToValue(long), Size: len(long)}
	rule, err := Compile("self.all(a, self.all(b, self.all(c, self.all(d, a + b == c + d))))")
	g.Expect(err).To(gomega.Succeed())
	g.Expect(rule.Eval(in)).To(gomega.Equal(Fails))
}
