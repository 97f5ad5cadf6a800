package admitted

import (
	"math/rand/v2"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

func parse(t *testing.T, text string) *apiextv1.JSONSchemaProps {
	var s apiextv1.JSONSchemaProps
	gomega.NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(text), &s)).To(gomega.Succeed(), "%s", text)
	return &s
}

func TestStringsOf(t *testing.T) {
	rule := func(text string) string { return `{x-kubernetes-validations: [{rule: "` + text + `"}]}` }
	const none = `[^\x00-\x{10FFFF}]`
	for _, c := range []struct{ schema, upper, lower string }{
		{`{pattern: "^a+$", maxLength: 3, allOf: [{minLength: 2}]}`, `^a{2,3}$`, `^a{2,3}$`},
		{`{enum: [a, "b.", 1, null]}`, `^(a|b\.)$`, `^(a|b\.)$`},
		{`{anyOf: [{type: integer}, {type: string}], not: {pattern: a}}`, `^[^a]*$`, `^[^a]*$`},
		{`{oneOf: [{enum: [a, b]}, {enum: [b, c]}]}`, `^[ac]$`, `^[ac]$`},
		{rule(`self == 'x' || self.matches('^a+$') && 2 >= size(self)`), `^(x|aa?)$`, `^(x|aa?)$`},
		{rule(`self in ['a', 'b'] && self != 'a'`), `^b$`, `^b$`},
		{rule(`type(self) == int ? self > 0 : self.endsWith('%')`), `%$`, `%$`},
		{rule(`self.startsWith('a') && isURL(self)`), `^a`, none},
		{rule(`self.contains('a') || !isURL(self)`), ``, `a`},
		{rule(`self == oldSelf && self == 'a'`), ``, ``},
		{rule(`self.matches(`), ``, none},
		{`{pattern: "a[ab]{20}$", allOf: [{pattern: "^a"}]}`, `^a`, none},
	} {
		g := gomega.NewWithT(t)
		s := StringsOf(parse(t, c.schema))
		g.Expect(s.Upper.Equal(automata.MustRegexp(c.upper))).To(gomega.BeTrue(), "upper bound of %s", c.schema)
		g.Expect(s.Lower.Equal(automata.MustRegexp(c.lower))).To(gomega.BeTrue(), "lower bound of %s", c.schema)
		g.Expect(s.Exact).To(gomega.Equal(c.upper == c.lower), c.schema)
	}
}

func TestElementsOf(t *testing.T) {
	g := gomega.NewWithT(t)
	s := ElementsOf(&apiextv1.JSONSchemaProps{XValidations: apiextv1.ValidationRules{
		{Rule: `self.all(k, k.matches('^a+$')) && self.all(k, k.size() < 3)`},
	}})
	g.Expect(s.Exact).To(gomega.BeTrue())
	g.Expect(s.Upper.Equal(automata.MustRegexp(`^aa?$`))).To(gomega.BeTrue())
}

func TestFormatsBracketTheServer(t *testing.T) {
	g := gomega.NewWithT(t)
	for name := range formats {
		rng := rand.New(rand.NewPCG(2, 2))
		s := stringsOfFormat(name)
		inside := s.Lower.Members(2000)
		for range 300 {
			if member, ok := s.Lower.Random(rng, 40); ok {
				inside = append(inside, member)
			}
		}
		for _, text := range inside {
			g.Expect(strfmt.Default.Validates(name, text)).To(gomega.BeTrue(), "%s: %q", name, text)
		}
		for _, text := range s.Upper.Complement().Members(5000) {
			g.Expect(strfmt.Default.Validates(name, text)).To(gomega.BeFalse(), "%s: %q", name, text)
		}
	}
}
