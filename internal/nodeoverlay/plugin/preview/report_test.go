package preview

import (
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func priceOf(r *Report, typeName, kind string) Outcome {
	for o := range r.Offerings() {
		if o.InstanceType == typeName && capacityTypeOf(o.Labels) == kind {
			return o.Outcome
		}
	}
	return Outcome{}
}

func TestEngines(t *testing.T) {
	g := gomega.NewWithT(t)
	manifests := overlayOf("a", in(instanceType, "small", "large"), cheaper) +
		overlayOf("b", in(instanceType, "large"), cheaper)

	both := reportOf(t, anywhere, manifests, Options{})
	g.Expect(both.Failed()).To(gomega.BeTrue())
	g.Expect(both.overlay("a").Ready).To(gomega.BeTrue())
	g.Expect(both.overlay("a").Stock).To(gomega.HaveField("ConflictsWith", gomega.ConsistOf("b")))
	g.Expect(priceOf(both, "small", "on-demand").Price).To(gomega.Equal(0.099))

	stock := reportOf(t, anywhere, manifests, Options{Engine: Stock})
	g.Expect(stock.overlay("a").Reason).To(gomega.Equal("Conflict"))
	g.Expect(describeCheap(stock.Pools[0].After)).To(gomega.ContainElement("small on-demand 0.1"))

	ours := reportOf(t, anywhere, manifests+pool("p", "", ""), Options{Engine: Crdsmith, Strict: true})
	g.Expect(ours.Failed()).To(gomega.BeFalse())
	g.Expect(ours.overlay("a").Stock).To(gomega.BeNil())

	unsigned := overlayOf("a", "", `priceAdjustment: "0.109"`)
	for engine, fails := range map[Engine]bool{Both: true, Stock: true, Crdsmith: false} {
		report := reportOf(t, anywhere, unsigned, Options{Engine: engine})
		g.Expect(report.Failed()).To(gomega.Equal(fails), "%q", engine)
	}
}

func TestStacking(t *testing.T) {
	g := gomega.NewWithT(t)
	manifests := overlayOf("contract", in(capacityType, "on-demand"), `weight: 20, priceAdjustment: "-10%"`) +
		overlayOf("licence", "", `weight: 10, priceAdjustment: "+0.05", resolutionPolicy: Stack`) +
		overlayOf("tax", "", `priceAdjustment: "+3%", resolutionPolicy: Stack`)
	r := reportOf(t, anywhere, manifests, Options{})
	g.Expect(priceOf(r, "small", "on-demand")).To(gomega.And(gomega.HaveField("Price", 0.1442),
		gomega.HaveField("PricedBy", PricedBy{"contract", []string{"contract", "licence", "tax"}})))
	g.Expect(r.overlay("licence").PriceChange.Amount).To(gomega.Equal(Range{0.05, 0.05}))
	g.Expect(r.overlay("tax").PriceChange.Percent).To(gomega.Equal(&Range{3, 3}))

	explained, err := r.Explain("small")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(explained[0].Offerings[0].Arithmetic).To(gomega.Equal("0.1 * (1 - 10/100) = 0.09"))
	g.Expect(explained[0].Offerings[0].Stacked).To(gomega.HaveExactElements(
		Stacked{"licence", "0.09 + 0.05 = 0.14"}, Stacked{"tax", "0.14 * (1 + 3/100) = 0.1442"}))

	g.Expect(priceOf(reportOf(t, anywhere, manifests, Options{Engine: Stock}), "small", "on-demand").Price).To(
		gomega.Equal(0.09))
}

func TestTheCheapestOfASize(t *testing.T) {
	cheapest := func(overlays string, size corev1.ResourceList) string {
		r := reportOf(t, anywhere, pool("p", "", in(capacityType, "on-demand"))+overlays, Options{Size: size})
		return strings.Join(describeCheap(r.Pools[0].After), ", ")
	}
	g := gomega.NewWithT(t)
	big := corev1.ResourceList{"cpu": resource.MustParse("8"), "memory": resource.MustParse("32Gi")}
	g.Expect(cheapest("", big)).To(gomega.HavePrefix("large on-demand 0.4, gpu1"))
	twoGPUs := corev1.ResourceList{"nvidia.com/gpu": resource.MustParse("2")}
	g.Expect(cheapest("", twoGPUs)).To(gomega.Equal("gpu8 on-demand 8"))
	sliced := overlayOf("a", in(instanceType, "gpu1"), "capacity: {nvidia.com/gpu: 4}")
	g.Expect(cheapest(sliced, twoGPUs)).To(gomega.HavePrefix("gpu1 "))

	pages := overlayOf("a", "", "capacity: {hugepages-2Mi: 4Gi}")
	g.Expect(cheapest(pages, big)).To(gomega.Equal("gpu8 on-demand 8"))
	g.Expect(cheapest(pages, nil)).To(gomega.HavePrefix("large "), "small has no memory left")
	g.Expect(reportOf(t, anywhere, pages, Options{}).Explain("small")).To(
		gomega.ConsistOf(gomega.HaveField("Memory", &Memory{Before: "4Gi", After: "0"})))
}

func TestSaysWhyASizeFindsLess(t *testing.T) {
	warnings := func(entries string, name corev1.ResourceName) []string {
		size := corev1.ResourceList{name: resource.MustParse("1")}
		return reportOf(t, entries, pool("p", "", ""), Options{Size: size}).Warnings
	}
	g := gomega.NewWithT(t)
	g.Expect(warnings(anywhere, "gpu")).To(
		gomega.ContainElement(gomega.HaveSuffix(`has gpu; did you mean "nvidia.com/gpu"?`)))
	g.Expect(warnings(anywhere+machine("bare", 0.01, arch+": amd64", ""), "cpu")).To(
		gomega.ContainElement(gomega.HaveSuffix("leave out 1 instance type whose capacity is unknown")))
}

func TestAPoolThatTheCatalogDoesNotCover(t *testing.T) {
	g := gomega.NewWithT(t)
	const entries = "- {name: m, nodePools: [old], offerings: [{price: 1}]}\n"
	manifests := pool("old", "", "") + pool("new", "", "") + overlayOf("all", "", `price: "1"`)
	r := reportOf(t, entries, manifests, Options{})
	g.Expect(r.Warnings).To(gomega.ConsistOf(gomega.MatchRegexp(`^NodePool "new": .*does not cover it.*is unknown`)))
	g.Expect(r.Failed()).To(gomega.BeFalse())

	r = reportOf(t, entries, manifests+overlayOf("only-new", in("karpenter.sh/nodepool", "new"), `price: "2"`),
		Options{})
	g.Expect(r.overlay("all").MayConflictWith).To(gomega.ConsistOf("only-new"))
	g.Expect(r.Failed()).To(gomega.BeTrue())
	g.Expect(r.Unknowns()).To(gomega.ConsistOf("the instance types of pool new"))
}

func TestLabelsThatTheCatalogDoesNotKnow(t *testing.T) {
	g := gomega.NewWithT(t)
	entries := machine("known", 0.1, arch+": amd64", "") +
		strings.Replace(machine("nano", 0.01, "", ""), "capacity: {}", "unknownLabels: ["+arch+"]", 1)
	notArm := overlayOf("not-arm", "{key: "+arch+", operator: NotIn, values: [arm64]}", `priceAdjustment: "-50%"`)

	r := reportOf(t, entries, pool("amd64", "", in(arch, "amd64"))+pool("any", "", "")+notArm, Options{})
	g.Expect(r.overlay("not-arm")).To(
		gomega.And(gomega.HaveField("MatchedOfferings", 4), gomega.HaveField("UnknownOfferings", 4)))
	g.Expect(r.Pools[0].After).To(gomega.HaveEach(gomega.HaveField("InstanceType", "known")))
	g.Expect(r.Pools[0].UnknownTypes).To(gomega.Equal(1))
	g.Expect(r.Pools[1].After[0]).To(gomega.And(gomega.HaveField("Price", 0.004), gomega.HaveField("Unknown", true)))
	g.Expect(slices.Collect(r.Offerings())).To(gomega.HaveEach(gomega.HaveField("InstanceType", "known")))
	explained, err := r.Explain("nano")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(explained[0].Offerings[0].NotMatched).To(gomega.ConsistOf(gomega.HaveField("Unknown", true)))

	// No one value of the label meets both, so these cannot conflict. The next two can.
	g.Expect(reportOf(t, entries, notArm+overlayOf("arm", in(arch, "arm64"), cheaper), Options{}).Failed()).To(
		gomega.BeFalse())
	r = reportOf(t, entries, notArm+overlayOf("a", in(instanceType, "nano"), cheaper), Options{})
	g.Expect(r.overlay("a").MayConflictWith).To(gomega.ConsistOf("not-arm"))
}
