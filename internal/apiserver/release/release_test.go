package release

import (
	"testing"

	"github.com/onsi/gomega"
)

func TestParse(t *testing.T) {
	g := gomega.NewWithT(t)
	for text, want := range map[string]Release{"1.30": 30, "v1.33.4": 33, "v1.34.3-eks+abc": 34, "1.99": 99} {
		g.Expect(Parse(text)).To(gomega.Equal(want), text)
	}
	for _, text := range []string{"", "30", "1.3", "1.29", "2.30", "latest"} {
		_, err := Parse(text)
		g.Expect(err).To(gomega.MatchError(`want a release from 1.30 on, not "` + text + `"`))
	}
}

// FeatureCount lets the tests on a real server notice a row that they lack.
const FeatureCount = len(since)
