package celerror

import (
	"testing"

	"github.com/onsi/gomega"
)

func TestEachStepThatCanFailGetsAGuard(t *testing.T) {
	for rule, want := range map[string]string{
		"self.a < self.b.c":          "!has(self.a) || !has(self.b) || !has(self.b.c) || self.a < self.b.c",
		"self.a || self.b":           "(has(self.a) && self.a) || (has(self.b) && self.b)",
		"has(self.a.b)":              "has(self.a) && has(self.a.b)",
		"self[0] == 1":               "size(self) > 0 && self[0] == 1",
		`self["k"] == 1`:             `"k" in self && self["k"] == 1`,
		"10 / self > 1":              "self != 0 && 10 / self > 1",
		"url(self).getHost() != ''":  `isURL(self) && url(self).getHost() != ""`,
		"int(self.count) > 0":        "!has(self.count) || int(self.count) > 0",
		"self.all(x, x.a > 0)":       "self.all(x, !has(x.a) || x.a > 0)",
		"self.exists(x, x.a > 0)":    "self.exists(x, has(x.a) && x.a > 0)",
		"self.?a.b.orValue(0) > 0":   "self.?a.b.orValue(0) > 0",
		"this is not an expression?": "",
	} {
		g := &guarder{numeric: []string{"count"}}
		gomega.NewWithT(t).Expect(g.rewrite(rule)).To(gomega.Equal(want), rule)
	}
}
