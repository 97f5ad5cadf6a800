package text

import (
	"testing"

	"github.com/onsi/gomega"
)

func TestControlCharactersStayText(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(Line("a\x1b[2J\n\u202eé'")).To(gomega.Equal(`a\x1b[2J\n\u202eé'`))
	g.Expect(Block("a\r\nb")).To(gomega.Equal("a\\r\nb"))
}

func TestNearest(t *testing.T) {
	candidates := []string{"Minimum", "Maximum", "MaxItems"}
	for word, want := range map[string]string{"Maximun": "Maximum", "maxitems": "MaxItems", "Pattern": ""} {
		got, _ := Nearest(word, candidates)
		gomega.NewWithT(t).Expect(got).To(gomega.Equal(want), word)
	}
}

func TestPhrases(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(Count(1, "pool")).To(gomega.Equal("1 pool"))
	g.Expect(Count(0, "pool")).To(gomega.Equal("0 pools"))
	g.Expect(Abridge([]string{"a", "b"}, 2)).To(gomega.Equal("a, b"))
	g.Expect(Abridge([]string{"a", "b", "c"}, 2)).To(gomega.Equal("a, b and 1 more"))
	g.Expect(Clip("äbcdef", 6)).To(gomega.Equal("äbcdef"))
	g.Expect(Clip("äbcdefg", 6)).To(gomega.Equal("äb...g"))
}
