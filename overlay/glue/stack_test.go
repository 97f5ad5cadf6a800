package glue_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/overlay"
)

func TestStackedArithmetic(t *testing.T) {
	g := gomega.NewWithT(t)
	// Adjustments of a price of 0.10, by falling weight. Those after "&" stack.
	for adjustments, want := range map[string]float64{
		"-10% &+0.05":      0.14,
		"&+0.05 -10%":      0.14,
		"-10% &+0.05 &+3%": 0.1442,
		"-10% &+3% &+0.05": 0.1427,
		"-10% -50% &+0.05": 0.14,
		"0.5 &-10%":        0.45,
		"-1 &+0.05":        0.05,
		"&-0.15 &+0.1":     0.05,
		"&+0.1 &-1":        0,
	} {
		var objects []*v1alpha1.NodeOverlay
		for i, word := range strings.Fields(adjustments) {
			text, stacks := strings.CutPrefix(word, "&")
			o := &v1alpha1.NodeOverlay{
				Spec: v1alpha1.NodeOverlaySpec{PriceAdjustment: &text, Weight: new(int32(10 - i))},
			}
			o.Name = fmt.Sprint(i)
			if stacks {
				o.Spec.ResolutionPolicy = v1alpha1.ResolutionPolicyStack
			}
			objects = append(objects, o)
		}
		hooks := nodeoverlay.NewHooks(nodeoverlay.Evaluate(overlay.Input{}, objects))
		price, _, err := hooks.Price(t.Context(), overlay.Pool{}, &overlay.Type{Offerings: []overlay.Labels{nil}}, 0,
			0.1)
		g.Expect(price, err).To(gomega.BeNumerically("~", want, 1e-12), adjustments)
	}
}
