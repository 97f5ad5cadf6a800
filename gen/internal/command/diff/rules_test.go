package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

func TestANewRuleHidesNoRemovedOne(t *testing.T) {
	g := gomega.NewWithT(t)
	const obscure, other = "self * self != 1522756", "self * self != 1525225"
	got, findings := compare(t, widget(leaf(ruled(integer, obscure))), widget(leaf(ruled(integer, "self != 0"))))
	g.Expect(got).To(gomega.ConsistOf("error rule spec.x"))
	g.Expect(findings[0].Message).To(gomega.Equal("rule changes from `" + obscure + "` to `self != 0`"))

	got, _ = compare(t, widget(leaf(ruled(integer, obscure, other))), widget(leaf(ruled(integer, "self != 0"))))
	g.Expect(got).To(gomega.ConsistOf(
		"error rule spec.x", "warning removed-rule spec.x", "warning removed-rule spec.x"))
}

// words is a list of lower-case words, and lowerCase a rule that is true of it.
func words(items, length int) string {
	const format = "{type: array, maxItems: %d, items: {type: string, maxLength: %d, pattern: '^[a-z]*$'}}"
	return fmt.Sprintf(format, items, length)
}

const lowerCase = "self.all(s, s.matches('^([a-z]|[a-z][a-z]|[a-z][a-z][a-z]|[a-z][a-z][a-z][a-z])*$'))"

func TestATrueRuleThatRunsOutOfCost(t *testing.T) {
	g := gomega.NewWithT(t)
	next := widget(leaf(ruled(words(1000, 1000), lowerCase)))
	got, _ := compare(t, widget(leaf(words(1000, 1000))), next)
	g.Expect(got).To(gomega.ConsistOf("warning rule-cost spec.x"))

	server, err := admit.New(read(t, next).CRDs[0], "v1", release.Newest)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	reply := server.Store(map[string]any{
		"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"name": "large"},
		"spec": map[string]any{"x": slices.Repeat([]any{strings.Repeat("a", 1000)}, 1000)},
	}, false)
	g.Expect(reply.Causes).To(gomega.ConsistOf(gomega.HaveField("Message", gomega.ContainSubstring("cost"))))
}

func TestWhichRulesAreTooCostly(t *testing.T) {
	many := func(item string) string { return "{type: array, maxItems: 100, items: " + item + "}" }
	large := words(1000, 1000)
	costly := "{type: object, properties: {a: " + ruled(many(ruled(words(100, 1000), lowerCase)), "size(self) > 0")
	for name, test := range map[string]struct{ old, next, want string }{
		"a small list":           {words(10, 10), ruled(words(10, 10), lowerCase), ""},
		"a list that was small":  {words(10, 10), ruled(large, lowerCase), ""},
		"a new alternative last": {ruled(large, "size(self) > 0"), ruled(large, "size(self) > 0 || "+lowerCase), ""},
		"a cheap one first":      {ruled(large, lowerCase), ruled(large, "size(self) == 0 || "+lowerCase), ""},
		"a costly one first": {
			ruled(large, "size(self) > 0"), ruled(large, lowerCase+" || size(self) > 0"), "warning rule-cost spec.x",
		},
		"many copies": {
			many(words(100, 1000)), many(ruled(words(100, 1000), lowerCase)), "warning rule-cost spec.x[*]",
		},
		"a new field beside a costly one": {
			costly + "}}", ruled(costly+", b: "+large+"}}", "!has(self.b) || self.b.all(s, s != '')"), "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := compare(t, widget(leaf(test.old)), widget(leaf(test.next)))
			gomega.NewWithT(t).Expect(strings.Join(got, "; ")).To(gomega.Equal(test.want))
		})
	}
}
