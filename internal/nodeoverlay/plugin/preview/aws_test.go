package preview

import (
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

func TestWhatAWSRefuses(t *testing.T) {
	const domain = "karpenter.k8s.aws/"
	for want, manifest := range map[string]string{
		"capacity[vpc.amazonaws.com/efa] cannot be set": overlayOf("a", "", "capacity: {vpc.amazonaws.com/efa: 1}"),
		"CRD lets no overlay select": overlayOf("a", in(domain+"instance-tenancy", "dedicated"),
			cheaper),
		"by karpenter.sh/nodepool, or by a label": overlayOf("a", in(domain+"ec2nodeclass", "default"), cheaper),
		`did you mean "` + family:                 overlayOf("a", in(domain+"instance-famly", "m5"), cheaper),
	} {
		g := gomega.NewWithT(t)
		r := reportOf(t, onAWS, manifest, Options{})
		g.Expect(r.overlay("a").Reason).To(gomega.Equal("RuntimeValidation"))
		g.Expect(r.overlay("a").Message).To(gomega.ContainSubstring(want))
		g.Expect(r.Failed()).To(gomega.BeTrue())
		g.Expect(reportOf(t, anywhere, manifest, Options{}).Failed()).To(gomega.BeFalse(), "elsewhere")
	}
	r := reportOf(t, onAWS,
		pool("p", "", in(domain+"instance-famly", "m5")+","+in(domain+"instance-tenancy", "default")), Options{})
	gomega.NewWithT(t).Expect(r.Errors).To(gomega.ConsistOf(gomega.HavePrefix(`NodePool "p": AWS's CRD restricts`)))
}

func TestATypeWithoutAPrice(t *testing.T) {
	g := gomega.NewWithT(t)
	g7, trial := in(instanceType, "g7.xlarge"), pool("trial", "", in(family, "g7")+","+in(capacityType, "on-demand"))

	r := reportOf(t, onAWS, trial+overlayOf("a", g7, `price: "1.5"`), Options{})
	g.Expect(r.overlay("a").MadeAvailable).To(gomega.Equal(2))
	g.Expect(describeCheap(r.Pools[0].After)).To(gomega.ConsistOf("g7.xlarge on-demand 1.5"))
	g.Expect(r.Pools[0].Before).To(gomega.BeEmpty())
	g.Expect(slices.Collect(r.Offerings())).To(gomega.HaveEach(gomega.HaveField("Available", true)))
	g.Expect(r.Warnings).To(gomega.BeEmpty())

	r = reportOf(t, onAWS, trial+overlayOf("a", g7+","+in("karpenter.sh/nodepool", "trial"), `price: "1.5"`), Options{})
	g.Expect(r.Pools[0].After).To(gomega.BeEmpty())
	g.Expect(r.Warnings).To(gomega.ContainElement(gomega.MatchRegexp(
		`^a: leaves g7.xlarge unavailable: .*; remove the requirement karpenter.sh/nodepool In \[trial\]$`)))

	scraped := strings.Replace(onAWS, "g7}, capacity: {}", "g7}, unknownLabels: [topology.kubernetes.io/zone]", 1)
	r = reportOf(t, scraped, trial+overlayOf("a", g7, `price: "1.5"`), Options{})
	g.Expect(r.Warnings).To(gomega.ConsistOf(gomega.HavePrefix("a: makes up to 2 offerings available")))

	elsewhere := strings.Replace(onAWS, family+": g7", family+": g7, topology.kubernetes.io/zone: z2", 1)
	r = reportOf(t, elsewhere, trial+overlayOf("a", g7, `price: "1.5"`), Options{})
	g.Expect(r.overlay("a").MadeAvailable).To(gomega.BeZero(), "EC2 does not sell it in the offerings' zone")
}

func TestTheFleetStrategy(t *testing.T) {
	g := gomega.NewWithT(t)
	demand := in(capacityType, "on-demand")
	pools := pool("both", "", "") + pool("steady", "", demand) + pool("spot", "", in(capacityType, "spot"))
	r := reportOf(t, onAWS, pools+overlayOf("a", demand, cheaper), Options{})
	g.Expect(r.Warnings).To(gomega.ConsistOf(
		gomega.ContainSubstring("-prioritized in place of price-capacity-optimized in 2 pools (both, spot)"),
		gomega.HaveSuffix("add the requirement karpenter.sh/nodepool NotIn [spot]")))

	narrowed := overlayOf("a", demand+", {key: karpenter.sh/nodepool, operator: NotIn, values: [both, spot]}", cheaper)
	g.Expect(reportOf(t, onAWS, pools+narrowed, Options{}).Warnings).To(gomega.BeEmpty())
	g.Expect(reportOf(t, anywhere, pools+overlayOf("a", demand, cheaper), Options{}).Warnings).To(gomega.BeEmpty())
}
