package preview

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

const cheaper = `priceAdjustment: "-1%"`

func TestWarnings(t *testing.T) {
	demand, gpus := in(capacityType, "on-demand"), in(instanceType, "gpu1", "gpu8")
	top := func(requirements, effect string) string { return overlayOf("top", requirements, "weight: 1, "+effect) }
	tier := in("example.com/tier", "gold")
	for _, test := range []struct{ code, requirements, effect, others, want string }{
		{"no-match", in(instanceType, "lareg"), cheaper, "", `did you mean "large"?`},
		{"no-match", in(arch, "riscv"), cheaper, "", "its values are amd64, arm64"},
		{"no-match", in(arch, "arm64") + "," + gpus, cheaper, "", "In [gpu1, gpu8] and the requirements before it"},
		{"no-match", in(arch, "arm64") + "," + in(arch, "amd64"), cheaper, "", "contradict each other"},
		{"unknown-value", in(instanceType, "small", "lareg"), cheaper, "", `did you mean "large"?`},
		{"unknown-label", in("instance-type", "large"), cheaper, "",
			`did you mean "node.kubernetes.io/instance-type"?`},
		{"unknown-label", "{key: rack, operator: DoesNotExist}", cheaper, "", "nor a pool has the label rack"},
		{
			"unknown-label", tier, cheaper, pool("p", "", "{key: example.com/tier, operator: Exists}"),
			"pool p leaves the value of example.com/tier open, and an overlay cannot follow a pod's choice",
		},
		{"hidden", demand, cheaper, top("", `price: "1"`), "such as top"},
		{"hidden", "", "capacity: {example.com/x: 1}", top("", "capacity: {example.com/x: 2}"), "such as top"},
		{
			"partly-hidden", "", `priceAdjustment: "+0.05"`, top(demand, `priceAdjustment: "-10%"`),
			"its +0.05 does not apply to 4 offerings, where another overlay wins, such as top; resolutionPolicy: Stack",
		},
		{"unsigned-adjustment", "", `priceAdjustment: "0.109"`, "", `write "+0.109" to add`},
		{"zero-price", "", `priceAdjustment: "-10"`, "", "makes 8 offerings free"},
		{"no-effect", "", "weight: 1", "", "sets no price"},
		{"departure-1", "", cheaper, overlayOf("z", demand, cheaper), "(departure 1)"},
		{"departure-5", tier, cheaper, pool("p", "", tier), "(departure 5)"},
		{"departure-11", "", cheaper + ", resolutionPolicy: Stack", top("", cheaper), "flatten"},

		{"lowered-capacity", gpus, "capacity: {nvidia.com/gpu: 4}", "",
			"to 4 on 1 instance type (gpu8 has 8); for time"},
		{"uneven-capacity", gpus, "capacity: {nvidia.com/gpu: 32}", "", "whose own amounts differ (1, 8)"},
		{"no-device", "", "capacity: {nvidia.com/gpu: 32}", "", "on 2 instance types (large, small) without that GPU"},
		{"unadvertised-resource", "", "capacity: {example.com/vram: 16Gi}", "", "stays uninitialized"},
		{"unadvertised-resource", gpus, "capacity: {nvidia.com/gpus: 8}", "", `did you mean "nvidia.com/gpu"?`},
		{"resource-name", "", "capacity: {gpu: 1}", "", "no node will advertise gpu"},
		{"resource-name", "", "capacity: {hugepages-2mi: 2Mi}", "", "no node will advertise hugepages-2mi"},
		{"no-memory", "", "capacity: {hugepages-2Mi: 4Gi}", "", "no memory for pods on 1 instance type (small)"},
		{"page-multiple", "", "capacity: {hugepages-2Mi: 512}", "", "512 is no multiple of the page size"},
		{"page-multiple", "", "capacity: {hugepages-1Gi: 1500Mi}", "", "1500Mi is no multiple of the page size"},
		{"spot-undercut", demand, `priceAdjustment: "-70%"`, "",
			"on-demand (0.03) below all spot offerings (from 0.04)"},
		{"spot-undercut", in(capacityType, "spot"), `price: "9"`, "",
			"on-demand (0.1) below all spot offerings (from 9)"},
	} {
		t.Run(test.code, func(t *testing.T) {
			g := gomega.NewWithT(t)
			manifests := overlayOf("a", test.requirements, test.effect) + test.others
			r := reportOf(t, anywhere, manifests, Options{})
			g.Expect(r.Errors).To(gomega.BeEmpty())
			g.Expect(WarningCodes()).To(gomega.ContainElement(test.code))
			g.Expect(r.overlay("a").Warnings).To(gomega.ContainElement(test.code))
			g.Expect(r.Warnings).To(
				gomega.ContainElement(gomega.And(gomega.HavePrefix("a: "), gomega.ContainSubstring(test.want))))
		})
	}
}

func TestNoWarningWhereNothingIsAmiss(t *testing.T) {
	demand := in(capacityType, "on-demand")
	for name, manifests := range map[string]string{
		"a discount":              overlayOf("a", demand, `priceAdjustment: "-50%"`) + pool("p", "", ""),
		"a deep one without spot": overlayOf("a", demand, `priceAdjustment: "-70%"`) + pool("p", "", demand),
		"slices": overlayOf("a", in(instanceType, "gpu8"), "capacity: {nvidia.com/gpu: 32}") +
			pool("p", "", ""),
		"pages that fit": overlayOf("a", "", "capacity: {hugepages-2Mi: 4Gi}") +
			pool("p", "", in(arch, "arm64")),
		"an equal change on top": overlayOf("a", "", cheaper) + overlayOf("b", demand, "weight: 1, "+cheaper) +
			pool("p", "", ""),
	} {
		r := reportOf(t, anywhere, manifests, Options{Strict: true})
		gomega.NewWithT(t).Expect(r.Warnings).To(gomega.BeEmpty(), name)
		gomega.NewWithT(t).Expect(r.Failed()).To(gomega.BeFalse(), name)
	}
}

func TestStrictAndIgnoredWarnings(t *testing.T) {
	g := gomega.NewWithT(t)
	manifests := overlayOf("a", "", "capacity: {example.com/x: 1}") + pool("p", "", "")
	g.Expect(reportOf(t, anywhere, manifests, Options{}).Failed()).To(gomega.BeFalse())
	g.Expect(reportOf(t, anywhere, manifests, Options{Strict: true}).Failed()).To(gomega.BeTrue())
	ignoring := Options{Strict: true, Ignored: []string{"unadvertised-resource"}}
	g.Expect(reportOf(t, anywhere, manifests, ignoring).Failed()).To(gomega.BeFalse())
}

func TestEveryPoolRefused(t *testing.T) {
	r := reportOf(t, anywhere, overlayOf("a", "", cheaper)+pool("p", "", "")+"  wieght: 1\n", Options{})
	gomega.NewWithT(t).Expect(r.Warnings).To(gomega.ConsistOf(gomega.HavePrefix("every NodePool given was refused")))
}

func TestTheSearchForSuggestionsIsBounded(t *testing.T) {
	g := gomega.NewWithT(t)
	const types, searches = 2000, suggestionBudget / 2000
	var entries, manifests strings.Builder
	for i := range types {
		fmt.Fprintf(&entries, "- {name: t%d, labels: {k: t%d}, offerings: [{price: 1}]}\n", i, i)
	}
	for i := range searches + 5 {
		manifests.WriteString(overlayOf(fmt.Sprint("o", i), in("k", "t1", fmt.Sprint("u", i)), `price: "1"`))
	}
	r := reportOf(t, entries.String(), manifests.String(), Options{Engine: Crdsmith})
	g.Expect(r.Overlays).To(gomega.HaveEach(gomega.HaveField("Warnings", gomega.ContainElement("unknown-value"))))
	g.Expect(strings.Count(strings.Join(r.Warnings, "\n"), "did you mean")).To(gomega.Equal(searches))
}
