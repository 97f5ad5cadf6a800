package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

func TestNarrowingsHaveWitnesses(t *testing.T) {
	for _, test := range []struct{ old, next, want, value string }{
		{
			`{type: string, pattern: "^(([0-9]+(s|m|h))+)|(Never)$"}`,
			`{type: string, pattern: "^(([0-9]+(s|m|h))+|Never)$"}`, "pattern spec.x", "",
		},
		{str, "{type: string, maxLength: 3}", "maxLength spec.x", ""},
		{"{type: string, maxLength: 100001}", "{type: string, maxLength: 100000}", "maxLength spec.x", ""},
		{str, "{type: string, minLength: 1}", "minLength spec.x", ""},
		{str, "{type: string, format: date-time}", "format spec.x", "a"},
		{"{type: string, enum: [a, b, c]}", "{type: string, enum: [a, c, d]}", "enum spec.x", "b"},
		{"{type: string, pattern: '^[a-c]$'}", "{type: string, enum: [a, b]}", "enum spec.x", "c"},
		{"{type: integer, enum: [1, 2]}", "{type: integer, enum: [1]}", "enum spec.x", "2"},
		{"{type: integer, maximum: 100}", "{type: integer, maximum: 99}", "maximum spec.x", "100"},
		{"{type: number, minimum: 0}", "{type: number, minimum: 0, exclusiveMinimum: true}", "minimum spec.x", "0"},
		{"{type: number, maximum: 0.3}", "{type: number, maximum: 0.2}", "maximum spec.x", ""},
		{"{type: integer, multipleOf: 2}", "{type: integer, multipleOf: 4}", "multipleOf spec.x", ""},
		{"{type: integer, format: int64}", "{type: integer, format: int32}", "format spec.x", ""},
		{
			"{type: integer, format: int32}", "{type: integer, format: int64, maximum: 2147483647}", "maximum spec.x",
			"2147483648",
		},
		{
			"{x-kubernetes-preserve-unknown-fields: true}",
			"{x-kubernetes-preserve-unknown-fields: true, format: ipv4}", "format spec.x", "a",
		},
		{
			"{x-kubernetes-int-or-string: true}", "{x-kubernetes-int-or-string: true, minimum: 0}", "minimum spec.x",
			"-1",
		},
		{strs, "{type: array, maxItems: 2, items: {type: string}}", "maxItems spec.x", ""},
		{strs, "{type: array, minItems: 1, items: {type: string}}", "minItems spec.x", "[]"},
		{strs, "{type: array, x-kubernetes-list-type: set, items: {type: string}}", "list-type spec.x", `["a","a"]`},
		{strs, "{type: array, items: {type: string, pattern: '^a'}}", "pattern spec.x[*]", ""},
		{dict, "{type: object, maxProperties: 1, additionalProperties: {type: string}}", "maxProperties spec.x", ""},
		{dict, ruled(dict, "self.all(k, k.matches('^[a-z]+$'))"), "rule spec.x", ""},
		{two, ruled(two, "!has(self.a) || !has(self.b) || self.a <= self.b"), "rule spec.x", ""},
		{
			two,
			"{type: object, properties: {a: {type: integer}, b: {type: integer}}, " +
				"oneOf: [{required: [a]}, {required: [b]}]}",
			"oneOf spec.x", "{}",
		},
		{ruled(integer, "self > 0"), ruled(integer, "self > 5"), "rule spec.x", ""},
		{str, ruled(str, "self == oldSelf"), "rule spec.x", ""},
		{str, ruled(str, "!self.matches('^[0-9]{10}$') || self <= '2147483647'"), "rule spec.x", "2147483648"},
		{
			two, "{type: object, required: [a], properties: {a: {type: integer}, b: {type: integer}}}",
			"required spec.x.a", "",
		},
		{
			two,
			"{type: object, required: [c], properties: {a: {type: integer}, b: {type: integer}, c: {type: integer}}}",
			"required spec.x.c", "",
		},
		{str, integer, "type spec.x", "a"},
		{"{type: number}", integer, "type spec.x", "0.5"},
		{
			open, "{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: integer}}}",
			"type spec.x.a", "",
		},
	} {
		t.Run(test.next, func(t *testing.T) {
			g := gomega.NewWithT(t)
			summaries, findings := compare(t, widget(leaf(test.old)), widget(leaf(test.next)))
			g.Expect(summaries).To(gomega.ConsistOf("error " + test.want))
			g.Expect(findings[0].Refusal).To(gomega.HavePrefix("spec.x"))
			g.Expect(findings[0].Pos.Line).To(gomega.Equal(16))
			if test.value != "" {
				g.Expect(findings[0].Value).To(gomega.Equal(test.value))
			}
		})
	}
}

func TestAWitnessHasANameThatTheRulesAllow(t *testing.T) {
	const named = "        x-kubernetes-validations: [{rule: \"self.metadata.name.startsWith('w-')\"}]\n"
	old, next := widget(leaf("{type: integer, maximum: 9}")), widget(leaf("{type: integer, maximum: 5}"))
	got, _ := compare(t, old+named, next+named)
	gomega.NewWithT(t).Expect(got).To(gomega.ConsistOf("error maximum spec.x"))
}

func TestHarmlessChanges(t *testing.T) {
	for _, test := range [][2]string{
		{`{type: string, pattern: "^[0-9]+(s|m|h)$"}`, `{type: string, pattern: '^\d\d*[hms]$'}`},
		{`{type: string, pattern: "^[a-z]+$"}`, `{type: string, pattern: "^[a-z0-9]*$"}`},
		{`{type: string, pattern: "^[a-z]{1,5}$"}`, `{type: string, pattern: "^[a-z]+$", maxLength: 5}`},
		{`{type: string, pattern: "^[ab]$"}`, "{type: string, enum: [a, b, c]}"},
		{`{type: string, pattern: "^a+$"}`, ruled(str, "self.matches('^a*$')")},
		{"{type: string, enum: [a, b]}", ruled(`{type: string, pattern: "^[a-c]$"}`, "self.lowerAscii() == self")},
		{
			"{type: string, format: email, maxLength: 5}",
			"{type: string, format: email, maxLength: 6, description: text}",
		},
		{"{type: integer, minimum: 0, exclusiveMinimum: true}", "{type: integer, minimum: 1}"},
		{"{type: integer, minimum: 1, maximum: 3}", "{type: integer, enum: [1, 2, 3]}"},
		{"{type: integer, multipleOf: 4}", "{type: integer, multipleOf: 2}"},
		{
			"{type: array, maxItems: 2, items: {type: string}}",
			"{type: array, maxItems: 3, minItems: 0, items: {type: string}}",
		},
		{"{type: array, maxItems: 9, items: {type: string, maxLength: 3}}", ruled(strs, "self.all(s, size(s) < 5)")},
		{ruled(two, "has(self.a) && has(self.b)"), ruled(two, "has( self.b )", "has(self.a)")},
		{ruled(two, "self.a < self.b"), ruled(two, "!has(self.a) || self.a < self.b")},
		{two, ruled(three, "!has(self.c) || self.c > self.a", "!(has(self.a) && has(self.c))")},
		{
			two,
			"{type: object, required: [c], " +
				"properties: {a: {type: integer}, b: {type: integer}, c: {type: integer, default: 1}}}",
		},
		{two, open},
		{
			"{type: object, required: [type], properties: {type: {type: string, enum: [A]}}}",
			ruled("{type: object, required: [type], "+
				"properties: {type: {type: string, enum: [A, B]}, b: {type: string}}}",
				"self.type != 'B' || has(self.b)"),
		},
		{ruled(str, "self != ''"), "{type: string, minLength: 1}"},
		{
			"{type: object, required: [a], properties: {a: {type: integer}}}",
			"{type: object, properties: {a: {type: integer, default: 1}}}",
		},
		{ruled(integer, "self == self"), integer},
		{
			"{type: array, items: " + ruled(integer, "self == self") + "}",
			ruled("{type: array, items: {type: integer}}", "self == self"),
		},
	} {
		t.Run(test[1], func(t *testing.T) {
			summaries, _ := compare(t, widget(leaf(test[0])), widget(leaf(test[1])))
			gomega.NewWithT(t).Expect(summaries).To(gomega.BeEmpty())
		})
	}
}

func TestOtherChanges(t *testing.T) {
	base := widget(leaf(str))
	edit := func(from, to string) string { return strings.Replace(base, from, to, 1) }
	for _, test := range []struct{ old, next, want string }{
		{widget(three), widget(two), "error removed-field spec.c"},
		{widget(leaf(open)), widget(leaf("{type: object}")), "error pruning spec.x"},
		{widget(leaf(dict)), widget(leaf("{type: object, properties: {a: {type: string}}}")), "error pruning spec.x"},
		{
			widget(leaf("{type: string, default: a}")), widget(leaf("{type: string, default: b}")),
			"error default spec.x",
		},
		{widget(leaf("{type: string, default: a}")), base, "error default spec.x"},
		{base, widget(leaf("{type: string, default: a}")), "error default spec.x"},
		{widget(leaf("{type: string, nullable: true}")), base, "error nullable spec.x"},
		{widget(leaf(ruled(str, "self == oldSelf"))), base, "warning removed-rule spec.x"},
		{
			widget(leaf(ruled(str, "self in ['a.io/b'] || !self.find('^[^/]+').endsWith('a.io')", "self != 'c'"))),
			widget(leaf(ruled(str, "self != 'c'"))), "warning removed-rule spec.x",
		},
		{widget(leaf(integer)), widget(leaf(ruled(integer, "self == self"))), "warning type-guard spec.x"},
		{
			widget(leaf("{type: string, format: ipv4}")),
			widget(leaf("{type: string, format: ipv4, minItems: 1, maxItems: 0}")), "error type-guard spec.x",
		},
		{base, edit("scope: Cluster", "scope: Namespaced"), "error scope"},
		{base, edit("kind: Widget", "kind: Gadget"), "error kind"},
		{base, edit("name: v1", "name: v2"), "error removed-version"},
		{base, edit("served: true", "served: false"), "error removed-version"},
		{base, strings.ReplaceAll(base, "widgets", "gadgets"), "error removed-crd"},
		{edit("storage: true", "storage: true\n    subresources: {status: {}}"), base, "error subresource"},
		{base, edit("shortNames: [w]", "shortNames: []"), "warning short-name"},
		{
			base, base + "          metadata: {type: object, properties: {name: {type: string, maxLength: 10}}}\n",
			"error maxLength metadata.name",
		},
		{
			widget(leaf("{type: array, x-kubernetes-list-type: set, items: {type: string}}")), widget(leaf(strs)),
			"warning list-type spec.x",
		},
	} {
		t.Run(test.want, func(t *testing.T) {
			summaries, _ := compare(t, test.old, test.next)
			gomega.NewWithT(t).Expect(summaries).To(gomega.ConsistOf(test.want))
		})
	}
}

func TestUndecidedIsAWarningThatSaysSo(t *testing.T) {
	for _, test := range [][2]string{
		{ruled(integer, "self > 0"), ruled(integer, "self + 1 > 1")},
		// Either automaton is past the limit on states.
		{`{type: string, pattern: "^[ab]*a[ab]{20}$"}`, `{type: string, pattern: "^(a|b)*a(a|b){20}$"}`},
	} {
		g := gomega.NewWithT(t)
		summaries, findings := compare(t, widget(leaf(test[0])), widget(leaf(test[1])))
		g.Expect(summaries).To(gomega.ConsistOf(gomega.HavePrefix("warning")))
		g.Expect(findings[0].Message).To(gomega.ContainSubstring("cannot decide"))
	}
}

func TestBoundsAgreeWithArithmetic(t *testing.T) {
	bounded := func(low, high int, open bool) string {
		const format = "{type: integer, minimum: %d, exclusiveMinimum: %t, maximum: %d}"
		return widget(leaf(fmt.Sprintf(format, low, open, high)))
	}
	for low := -1; low <= 1; low++ {
		for high := 9999; high <= 10001; high++ {
			for _, open := range []bool{false, true} {
				var want []string
				if low > 0 || open && low == 0 {
					want = append(want, "error minimum spec.x")
				}
				if high < 10000 {
					want = append(want, "error maximum spec.x")
				}
				summaries, _ := compare(t, bounded(0, 10000, false), bounded(low, high, open))
				gomega.NewWithT(t).Expect(summaries).To(gomega.Equal(want), "%d %d %t", low, high, open)
			}
		}
	}
}

func TestOutput(t *testing.T) {
	g := gomega.NewWithT(t)
	old, next := widget(leaf(`{type: string, enum: [a, "\e[2J"]}`)), widget(leaf("{type: string, enum: [a]}"))
	_, findings := compare(t, old, next)
	var out strings.Builder
	g.Expect(Result{Findings: findings}.WriteText(&out, false)).To(gomega.Succeed())
	g.Expect(out.String()).To(gomega.MatchRegexp(`crd.yaml:16:\d+: Widget v1 spec.x: enum changes from .*\n` +
		` +old admits: +\{.*\n +new refuses: spec.x: Unsupported value.*\n\n` +
		`1 breaking change, 0 warnings\nA stricter CRD .*\n$`))
	g.Expect(out.String()).NotTo(gomega.ContainSubstring("\x1b"))

	out.Reset()
	_, none := compare(t, widget(two), widget(two))
	g.Expect(Result{Findings: none}.WriteJSON(&out)).To(gomega.Succeed())
	g.Expect(out.String()).To(gomega.MatchJSON(`{"findings": []}`))
}
