package flatten

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/catalogindex"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/testing/scenario"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// In types, a is on demand at the price at which b is spot, and AWS has no price for c.
const types = `instanceTypes:
- name: a
  labels: {node.kubernetes.io/instance-type: a, karpenter.k8s.aws/instance-family: a}
  offerings:
  - {labels: &demand {karpenter.sh/capacity-type: on-demand}, price: 0.1}
  - {labels: &spot {karpenter.sh/capacity-type: spot}, price: 0.04}
- name: b
  labels: {node.kubernetes.io/instance-type: b}
  offerings: [{labels: *demand, price: 0.2}, {labels: *spot, price: 0.1}]
- name: c
  labels: {node.kubernetes.io/instance-type: c}
  offerings: [{labels: *demand, price: 0, available: false}]
`

var (
	onDemand = "requirements: [" + scenario.InYAML(karpenterrules.CapacityTypeLabel, "on-demand") + "], "
	notC     = "requirements: [" + scenario.InYAML(karpenterrules.InstanceTypeLabel, "a", "b") + "], "
	onlyC    = "requirements: [" + scenario.InYAML(karpenterrules.InstanceTypeLabel, "c") + "], "
	short    = strings.NewReplacer("karpenter.sh/", "", "node.kubernetes.io/", "")
)

// compile flattens overlays, given as a name and a spec each, and describes each result on a line.
func compile(t *testing.T, catalogText string, overlays ...string) (lines []string, err error) {
	g := gomega.NewWithT(t)
	file, err := catalog.Read("c", strings.NewReader(catalogText))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	setup := evaluation.Setup{Rules: karpenterrules.Default(), Catalog: catalogindex.New(file), Pools: []overlay.Pool{
		{Name: "p"},
		{Name: "q", Requirements: []overlay.Requirement{{Key: "team", Operator: overlay.In, Values: []string{"red"}}}},
	}}
	for i := 0; i < len(overlays); i += 2 {
		var object v1alpha1.NodeOverlay
		g.Expect(yaml.UnmarshalStrict([]byte(scenario.OverlayYAML(overlays[i], overlays[i+1])), &object)).To(
			gomega.Succeed())
		setup.Add(&object)
	}
	plain, err := Compile(evaluation.New(setup))
	for _, o := range plain {
		var adapted evaluation.Setup
		adapted.Add(o.Object)
		a := adapted.Overlays[0]
		lines = append(lines,
			short.Replace(fmt.Sprint(a.Weight, " ", a.Name, " ", a.Settings[0].Text, " ", a.Requirements)))
	}
	return lines, err
}

func stacked(adjustment string) string {
	return fmt.Sprintf("resolutionPolicy: Stack, priceAdjustment: %q", adjustment)
}

func TestOneOverlayForEachCombination(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(compile(t, types, "discount", onDemand+`priceAdjustment: "-10%"`, "tax", stacked("+3%"))).To(
		gomega.HaveExactElements("2 discount-and-tax -7.3% [capacity-type In [on-demand]]", "1 tax +3% []"))
	g.Expect(compile(t, types, "agent", stacked("+0.1"), "licence", onDemand+stacked("+0.2"))).To(
		gomega.HaveExactElements("2 licence-and-agent +0.3 [capacity-type In [on-demand]]", "1 agent +0.1 []"))
	g.Expect(compile(t, types, "flat", `price: "1"`, "tax", stacked("+3%"))).To(
		gomega.HaveExactElements("1 flat-and-tax 1.03 []"))
}

func TestAMixGetsOneForEachBasePrice(t *testing.T) {
	gomega.NewWithT(t).Expect(compile(t, types, "discount", notC+`priceAdjustment: "-10%"`, "fee",
		notC+stacked("+0.05"))).To(
		gomega.HaveExactElements(
			"2 discount-and-fee-0.1 0.14 [instance-type In [a] capacity-type In [on-demand]]",
			"2 discount-and-fee-0.1-2 0.14 [instance-type In [b] capacity-type In [spot]]",
			"1 discount-and-fee-0.04 0.086 [instance-type In [a] capacity-type In [spot]]",
			"1 discount-and-fee-0.2 0.23 [instance-type In [b] capacity-type In [on-demand]]"))
}

func TestAWinnerThatStopsAtZero(t *testing.T) {
	gomega.NewWithT(t).Expect(compile(t, types, "credit", notC+`priceAdjustment: "-0.05"`, "fee",
		notC+stacked("+1"))).To(
		gomega.HaveExactElements(
			"2 credit-and-fee-0.04 1 [instance-type In [a] capacity-type In [spot]]",
			"1 credit-and-fee +0.95 [instance-type In [a, b]]"))
}

func TestWhatStockKarpenterReadsOtherwise(t *testing.T) {
	red := "requirements: [" + scenario.InYAML("team", "red") + "], "
	gomega.NewWithT(t).Expect(compile(t, types, "red", red+`priceAdjustment: ".5", capacity: {example.com/x: 1}`)).To(
		gomega.HaveExactElements("1 red 0.5 [nodepool In [q]]", "1 red-capacity 1 [nodepool In [q]]"))
}

func TestAnUnpricedTypeStaysAsAvailableAsItWas(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(compile(t, types, "trial", onlyC+`price: "2"`, "fee", onlyC+stacked("+1"))).To(gomega.HaveExactElements(
		"2 trial-and-fee 3 [instance-type In [c] nodepool Exists]", "1 trial 2 [instance-type In [c]]"))
	g.Expect(compile(t, types, "unsigned", onlyC+`priceAdjustment: "2"`)).To(
		gomega.HaveExactElements("1 unsigned 2 [instance-type In [c] nodepool Exists]"))
}

func TestAnUnpricedTypeFollowsThePriceThatItGetsLater(t *testing.T) {
	lines, err := compile(t, types, "discount", `requirements: [], priceAdjustment: "-10%"`, "fee", stacked("+0.05"))
	gomega.NewWithT(t).Expect(lines, err).To(gomega.ContainElement(
		gomega.HaveSuffix(" discount-and-fee-0 +0.05 [capacity-type In [on-demand] instance-type In [c]]")))
}

func TestOfferingsThatNoLabelTellsApart(t *testing.T) {
	_, err := compile(t, "instanceTypes: [{name: a, offerings: [{price: 1}, {price: 2}]}]",
		"discount", `priceAdjustment: "-10%"`, "fee", stacked("+0.05"))
	gomega.NewWithT(t).Expect(err).To(gomega.MatchError(gomega.HavePrefix("no plain overlay can give a ")))
}
