package automata

import (
	"testing"

	"github.com/onsi/gomega"
)

func TestECMAScript(t *testing.T) {
	for pattern, want := range map[string]string{
		`^(\d+[hms])+$|^Never$`:  `^([0-9]+[hms])+$|^Never$`,
		`(?i)\Aab\z`:             `^[Aa][Bb]$`,
		`[[:upper:]]{2,}\s?.`:    `[A-Z]{2,}[\x09-\x0a\x0c-\x0d ]?[^\n]`,
		`(?P<name>[^/-])\Q.*\E`:  `([^\-/])\.\*`,
		`(?s)(?:ab)*?x(?:c|de).`: `(?:ab)*x(?:c|de)[\s\S]`,
		`µ{3}\-`:                 `µ{3}-`,
	} {
		g := gomega.NewWithT(t)
		g.Expect(ECMAScript(pattern)).To(gomega.Equal(want))
		// What is left is common to both dialects, so Go can say whether it means the same.
		g.Expect(MustRegexp(want).Equal(MustRegexp(pattern))).To(gomega.BeTrue(), pattern)
	}
}
