package v1alpha1

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

func TestPriceAdjustment(t *testing.T) {
	g := gomega.NewWithT(t)
	for text, want := range map[string]struct {
		price    float64
		shortest string
	}{
		"+0.50": {2.5, "+0.5"}, "-.5": {1.5, "-0.5"}, "-3": {0, "-3"}, "-0": {2, "+0"},
		"+50.0%": {3, "+50%"}, "-100%": {0, "-100%"}, "0.109": {0.109, "0.109"},
	} {
		change, err := ParsePriceAdjustment(text)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(change.Apply(2)).To(gomega.Equal(want.price), text)
		g.Expect(change.String()).To(gomega.Equal(want.shortest))
		g.Expect(ParsePriceAdjustment(want.shortest)).To(gomega.Equal(change))
	}
	for _, text := range []string{"", "10%", "-101%", "+", "1e3", "NaN", "+Inf", "0x10", strings.Repeat("9", 310)} {
		g.Expect(ParsePriceAdjustment(text)).Error().To(gomega.HaveOccurred(), text)
	}
}

func TestSpecPriceChange(t *testing.T) {
	g := gomega.NewWithT(t)
	change, ok, err := (&NodeOverlaySpec{Price: new("0.50")}).PriceChange()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(ok).To(gomega.BeTrue())
	g.Expect(change).To(gomega.Equal(PriceChange{Op: PriceSet, Amount: 0.5}))

	for _, spec := range []NodeOverlaySpec{{Price: new("+1")}, {Price: new("1"), PriceAdjustment: new("+1")}} {
		_, _, err = spec.PriceChange()
		g.Expect(err).To(gomega.HaveOccurred())
	}
	_, ok, _ = (&NodeOverlaySpec{}).PriceChange()
	g.Expect(ok).To(gomega.BeFalse())
}
