package crds

import (
	"testing"

	"github.com/onsi/gomega"
)

func TestOnlyAnEqualsSignOnItsOwnIsQuoted(t *testing.T) {
	const text = "description: |-\n  Operators:\n  - =\n"
	got := quoteEqualsSigns([]byte("---\n" + text + "enum:\n- =\n- =~\nmap:\n  =: =\n  é: =\n"))
	gomega.NewWithT(t).Expect(string(got)).
		To(gomega.Equal("---\n" + text + "enum:\n- \"=\"\n- =~\nmap:\n  \"=\": \"=\"\n  é: \"=\"\n"))
}
