package mutant

import (
	"maps"
	"slices"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

// specNode returns the node of a spec with this schema.
func specNode(schema string) *model.Node {
	return model.FromCRDs(widget.Spec(schema)).Kinds[0].Root.Child("spec")
}

// mutantsOf returns the mutants of a schema by their descriptions.
func mutantsOf(schema string) map[string]Mutant {
	all := map[string]Mutant{}
	for _, c := range Constraints(specNode(schema)) {
		for _, m := range Of(c) {
			all[m.Description] = m
		}
	}
	return all
}

func TestConstraints(t *testing.T) {
	root := model.FromCRDs(widget.CRD(`{type: object, required: [size], properties: {
		kind: {type: string},
		metadata: {type: object, properties: {name: {type: string, maxLength: 9}}},
		size: {type: integer, format: int32, maximum: 9, not: {enum: [3]}},
		day: {type: string, format: date, minLength: 0},
		label: {type: string, format: k8s-short-name},
		tags: {type: array, x-kubernetes-list-type: atomic}}}`)).Kinds[0].Root
	var got []string
	for n := range root.All() {
		for _, c := range Constraints(n) {
			got = append(got, n.Path.String()+" "+c.String())
		}
	}
	gomega.NewWithT(t).Expect(got).To(gomega.HaveExactElements("day type", "day format", "label type",
		"metadata.name maxLength 9", "size type", "size required", "size maximum 9", "tags type"))
}

func TestMutantsOfKeywords(t *testing.T) {
	for schema, want := range map[string]map[string]string{
		`{type: string}`: {},
		`{maximum: 9, exclusiveMaximum: true}`: {
			"drop maximum 9":           `{}`,
			"move maximum 9 to 8":      `{maximum: 8, exclusiveMaximum: true}`,
			"move maximum 9 to 10":     `{maximum: 10, exclusiveMaximum: true}`,
			"make maximum 9 inclusive": `{maximum: 9}`,
		},
		`{minimum: 10000000000000000}`: {"drop minimum 10000000000000000": `{}`},
		`{minItems: 1}`:                {"drop minItems 1": `{}`, "move minItems 1 to 2": `{minItems: 2}`},
		`{allOf: [{maxLength: 1}]}`: {
			"drop maxLength 1":      `{allOf: [{}]}`,
			"move maxLength 1 to 0": `{allOf: [{maxLength: 0}]}`,
			"move maxLength 1 to 2": `{allOf: [{maxLength: 2}]}`,
		},
		`{enum: [1]}`: {"drop enum": `{}`, "add 7919 to enum": `{enum: [1, 7919]}`},
		`{enum: [A, Mutant]}`: {
			"drop enum":                 `{}`,
			`add "OtherMutant" to enum`: `{enum: [A, Mutant, OtherMutant]}`,
			`drop "A" from enum`:        `{enum: [Mutant]}`,
			`drop "Mutant" from enum`:   `{enum: [A]}`,
		},
		`{pattern: ^a}`: {"drop pattern": `{}`, "pattern: drop the anchor ^ at offset 0": `{pattern: a}`},
	} {
		g := gomega.NewWithT(t)
		got := mutantsOf(schema)
		g.Expect(slices.Sorted(maps.Keys(got))).To(gomega.Equal(slices.Sorted(maps.Keys(want))), schema)
		for description, m := range got {
			g.Expect(m.Schema()).To(gomega.Equal(specNode(want[description]).Schema), description)
			g.Expect(m.Node.Schema).To(gomega.Equal(specNode(schema).Schema), "the original has changed")
		}
	}
}

func TestMutantsOfRules(t *testing.T) {
	for rule, want := range map[string][]string{
		`self < 5`:           {`!(self < 5)`, `self <= 5`, `self < 4`},
		`5 < self`:           {`!(5 < self)`, `5 <= self`, `6 < self`},
		`self == oldSelf`:    {`!(self == oldSelf)`, `self != oldSelf`},
		`a && b && c`:        {`!(a && b && c)`, `b && c`, `a && c`, `a && b`},
		`self in [1, 2]`:     {`!(self in [1, 2])`, `self in [1]`, `self in [2]`},
		`self.all(x, x.ok)`:  {`!(self.all(x, x.ok))`},
		`self.matches("^a")`: {`!(self.matches("^a"))`, `self.matches("a")`},
	} {
		g := gomega.NewWithT(t)
		mutants := Of(Constraints(specNode(`{x-kubernetes-validations: [{rule: '` + rule + `'}]}`))[0])
		g.Expect(mutants[0].ChangedRule().Rule).To(gomega.Equal("true"), "the first drops the rule")
		var got []string
		for _, m := range mutants[1:] {
			got = append(got, m.ChangedRule().Rule)
			g.Expect(m.ChangedRule().Message).To(gomega.Equal("failed rule: " + rule))
		}
		g.Expect(got).To(gomega.ConsistOf(want), rule)
	}
}

func TestDifference(t *testing.T) {
	rules := func(rule string) string { return `x-kubernetes-validations: [{message: r, rule: "` + rule + `"}]` }
	const dropB = "rule \"r\": drop the branch `b` at offset 4"
	list := `type: array, items: {type: string}, `
	for _, test := range []struct {
		schema, mutant string
		// want is nil where the difference cannot be told.
		want []string
	}{
		{`type: string, pattern: "^(a|b)$"`, "pattern: drop the branch `b` at offset 4", []string{"b"}},
		{`type: string, pattern: "^(a|bb)$", maxLength: 1`, "pattern: drop the branch `bb` at offset 4", []string{}},
		{`type: string, enum: [a, bb], maxLength: 2`, "move maxLength 2 to 1", []string{"bb"}},
		{list + rules("self.all(x, x.matches('^(a|b)$'))"), dropB, []string{"b"}},
		{list + rules("self.exists(x, x.matches('^(a|b)$'))"), dropB, nil},
		{`type: string, ` + rules("self.matches('^(a|b)$') || int(self) > 0"), dropB, []string{"b"}},
		{`type: string, ` + rules("self.matches('^(a|b)$') || self == oldSelf"), dropB, nil},
		{`type: string, ` + rules("self.matches('^(a|b)$') && self != 'oldSelf'"), dropB, []string{"b"}},
		{`type: integer, maximum: 9`, "drop maximum 9", nil},
	} {
		g := gomega.NewWithT(t)
		mutants := mutantsOf("{" + test.schema + "}")
		g.Expect(mutants).To(gomega.HaveKey(test.mutant))
		difference, ok := mutants[test.mutant].Difference()
		g.Expect(ok).To(gomega.Equal(test.want != nil), test.schema)
		if ok {
			g.Expect(difference.Members(5)).To(gomega.ConsistOf(test.want), test.schema)
		}
	}
}
