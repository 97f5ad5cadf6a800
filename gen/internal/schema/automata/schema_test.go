package automata

import (
	"math/rand/v2"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"sigs.k8s.io/yaml"
)

func TestOfSchema(t *testing.T) {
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
		var schema apiextensionsv1.JSONSchemaProps
		if err := yaml.UnmarshalStrict([]byte(c.schema), &schema); err != nil {
			t.Fatal(err)
		}
		s := OfSchema(&schema)
		if !must(s.Upper.Equal(MustRegexp(c.upper))) || !must(s.Lower.Equal(MustRegexp(c.lower))) || s.Exact != (c.upper == c.lower) {
			t.Errorf("%s: got upper %q, lower %q, exact %t", c.schema, s.Upper.Members(5), s.Lower.Members(5), s.Exact)
		}
	}
}

func TestOfElements(t *testing.T) {
	s := OfElements(&apiextensionsv1.JSONSchemaProps{XValidations: apiextensionsv1.ValidationRules{
		{Rule: `self.all(k, k.matches('^a+$')) && self.all(k, k.size() < 3)`},
	}})
	if !s.Exact || !must(s.Upper.Equal(MustRegexp(`^aa?$`))) {
		t.Errorf("got %q, exact %t", s.Upper.Members(5), s.Exact)
	}
}

func TestFormatsBracketTheServer(t *testing.T) {
	for name := range formats {
		rng := rand.New(rand.NewPCG(2, 2))
		s := OfFormat(name)
		inside, outside := s.Lower.Members(2000), s.Upper.Complement().Members(5000)
		for range 300 {
			if member, ok := s.Lower.Random(rng, 40); ok {
				inside = append(inside, member)
			}
		}
		if i := slices.IndexFunc(inside, func(v string) bool { return !strfmt.Default.Validates(name, v) }); i >= 0 {
			t.Errorf("%s: the server refuses %q", name, inside[i])
		}
		if i := slices.IndexFunc(outside, func(v string) bool { return strfmt.Default.Validates(name, v) }); i >= 0 {
			t.Errorf("%s: the server admits %q", name, outside[i])
		}
	}
}
