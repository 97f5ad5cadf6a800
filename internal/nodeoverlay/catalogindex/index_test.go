package catalogindex

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

func indexOf(t *testing.T, entries ...string) *Index {
	file, err := catalog.Read("c", strings.NewReader("instanceTypes:\n- "+strings.Join(entries, "\n- ")))
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return New(file)
}

// matches counts the offerings that meet "key Operator value...".
func matches(ix *Index, requirement string) int {
	words := strings.Fields(requirement)
	r := overlay.Requirement{Key: words[0], Operator: overlay.Operator(words[1]), Values: words[2:]}
	return overlay.Evaluate(overlay.Input{
		Overlays: []overlay.Overlay{{Name: "a", Requirements: []overlay.Requirement{r}}},
		Pools:    []overlay.Pool{{Name: "p", Types: ix.Types("p")}},
	}).Results()[0].Matched.Offerings
}

func TestEachPoolGetsItsTypes(t *testing.T) {
	g := gomega.NewWithT(t)
	const forAll, forA, forB = "{name: large}", "{name: small, nodePools: [a]}", "{name: small, nodePools: [b]}"
	ix := indexOf(t, forAll, forA, forB)
	g.Expect(ix.Entry(ix.Types("b")[1]).NodePools).To(gomega.ConsistOf("b"))
	g.Expect(ix.Types("c")).To(gomega.ConsistOf(gomega.HaveField("Name", "large")))
	g.Expect(ix.Covers("a")).To(gomega.BeTrue())
	g.Expect(ix.Covers("c")).To(gomega.BeFalse(), "small differs by pool")
	g.Expect(indexOf(t, forA).Covers("c")).To(gomega.BeFalse(), "it gets nothing")
	g.Expect(indexOf(t, forAll, forA).Covers("c")).To(gomega.BeTrue())
}

func TestUnknownAndOpenLabels(t *testing.T) {
	g := gomega.NewWithT(t)
	ix := indexOf(t, `{name: a, unknownLabels: [arch, id], offerings: [{price: 1, labels: {id: x}}, {price: 1}],
    openLabels: [{key: rack, operator: Gt, values: [1]}, {key: rack, operator: Lt, values: [5]}]}`)
	for requirement, want := range map[string][2]int{
		"arch In arm64": {0, 2}, "arch NotIn arm64": {0, 2}, "arch DoesNotExist": {0, 2}, "arch Gt 1": {0, 2},
		"id In x": {1, 2}, "id NotIn x": {0, 1},
		"rack In 3": {2, 2}, "rack In 5": {0, 0},
	} {
		certain, possible := matches(ix, requirement), matches(ix.Possible(), requirement)
		g.Expect([2]int{certain, possible}).To(gomega.Equal(want), requirement)
	}
}

func TestLabelsThatAnAWSCatalogLeavesOut(t *testing.T) {
	g := gomega.NewWithT(t)
	const gpu = "karpenter.k8s.aws/instance-gpu-name"
	ix := indexOf(t,
		"{name: g, labels: {kubernetes.io/arch: amd64, "+gpu+": t4}, offerings: [{price: 1}]}",
		"{name: m, labels: {kubernetes.io/arch: amd64}, offerings: [{price: 1}]}",
		"{name: undescribed, offerings: [{price: 1}]}")
	g.Expect(matches(ix, gpu+" DoesNotExist")).To(gomega.Equal(1))
	g.Expect(matches(ix, "kubernetes.io/arch NotIn arm64")).To(gomega.Equal(2))
	g.Expect(matches(ix.Possible(), "kubernetes.io/arch NotIn arm64")).To(gomega.Equal(3))

	needsGPU := overlay.Pool{Requirements: []overlay.Requirement{{Key: gpu, Operator: overlay.Exists}}}
	launchable := new(overlay.Rules).Launchable(needsGPU)
	g.Expect(launchable(ix.Types("p")[0], 0)).To(gomega.BeTrue())
	g.Expect(launchable(ix.Types("p")[1], 0)).To(gomega.BeFalse())
}
