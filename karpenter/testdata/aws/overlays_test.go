package overlaytest

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/apis/v1alpha1"
	coretest "sigs.k8s.io/karpenter/pkg/test"
	"sigs.k8s.io/yaml"

	"github.com/aws/karpenter-provider-aws/pkg/utils"
)

const fuse = corev1.ResourceName("smarter-devices/fuse")

// apply stores an overlay with one requirement, and returns the reason of the adapter's verdict.
func (p *provider) apply(g *gomega.WithT, name, key, value, effect string) string {
	o := &v1alpha1.NodeOverlay{}
	const manifest = `{metadata: {name: %s}, spec: {requirements: [{key: %s, operator: In, values: [%s]}], %s}}`
	g.Expect(yaml.Unmarshal(fmt.Appendf(nil, manifest, name, key, value, effect), o)).To(gomega.Succeed())
	g.Expect(p.client.Create(p.ctx, o)).To(gomega.Succeed())
	g.Eventually(func() (int, error) {
		err := p.client.Get(p.ctx, client.ObjectKeyFromObject(o), o)
		return len(o.Status.Conditions), err
	}).ShouldNot(gomega.BeZero())
	return o.StatusConditions().Get(v1alpha1.ConditionTypeValidationSucceeded).Reason
}

// schedule runs Karpenter's scheduler for one pod. It returns the stored
// NodeClaim and its cheapest type, or nil if the pod fits nowhere.
func (p *provider) schedule(g *gomega.WithT, options coretest.PodOptions) (claim *karpv1.NodeClaim, cheapest string) {
	pod := coretest.UnschedulablePod(options)
	pending := pod.Status.Conditions
	g.Expect(p.client.Create(p.ctx, pod)).To(gomega.Succeed())
	defer func() { g.Expect(p.client.Delete(p.ctx, pod)).To(gomega.Succeed()) }()
	pod.Status.Conditions = pending
	g.Expect(p.client.Status().Update(p.ctx, pod)).To(gomega.Succeed())

	results := must(p.provisioner.Schedule(p.ctx))
	if len(results.PodErrors) > 0 {
		return nil, ""
	}
	name := must(p.provisioner.CreateNodeClaims(p.ctx, results.NewNodeClaims))[0]
	p.cluster.DeleteNodeClaim(name)
	claim = &karpv1.NodeClaim{}
	g.Expect(p.client.Get(p.ctx, client.ObjectKey{Name: name}, claim)).To(gomega.Succeed())
	return claim, results.NewNodeClaims[0].InstanceTypeOptions[0].Name
}

// launch calls Create, and also returns what the provider asked of EC2.
func (p *provider) launch(g *gomega.WithT, claim *karpv1.NodeClaim) (*karpv1.NodeClaim, *ec2.CreateFleetInput) {
	g.Expect(claim).NotTo(gomega.BeNil(), "the pod was not scheduled")
	launched, err := p.Create(p.ctx, claim)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	fleet := p.aws.EC2API.CreateFleetBehavior.CalledWithInput.Pop()

	// Unlike EC2, the fake leaves off the tags, by which Get and List find the pool.
	id := must(utils.ParseInstanceID(launched.Status.ProviderID))
	stored, _ := p.aws.EC2API.Instances.Load(id)
	instance := stored.(ec2types.Instance)
	instance.Tags = fleet.TagSpecifications[0].Tags
	p.aws.EC2API.Instances.Store(id, instance)
	p.aws.InstanceCache.Flush()
	return launched, fleet
}

// priorities returns the priority of each type in a fleet request. The lowest is launched first.
func priorities(fleet *ec2.CreateFleetInput) map[string]float64 {
	byType := map[string]float64{}
	for _, config := range fleet.LaunchTemplateConfigs {
		for _, override := range config.Overrides {
			byType[string(override.InstanceType)] = *override.Priority
		}
	}
	return byType
}

func TestOverlays(t *testing.T) {
	p := start(t)
	const accepted = "ValidationSucceeded"

	t.Run("a price reaches the scheduler and the fleet", func(t *testing.T) {
		g := gomega.NewWithT(t)
		claim, cheapest := p.schedule(g, coretest.PodOptions{})
		g.Expect(cheapest).NotTo(gomega.Equal("m5.xlarge"))
		_, fleet := p.launch(g, claim)
		g.Expect(fleet.OnDemandOptions.AllocationStrategy).To(gomega.BeEquivalentTo("lowest-price"))

		g.Expect(p.apply(g, "deal", corev1.LabelInstanceTypeStable, "m5.xlarge", `priceAdjustment: "-99%"`)).
			To(gomega.Equal(accepted))
		claim, cheapest = p.schedule(g, coretest.PodOptions{})
		g.Expect(cheapest).To(gomega.Equal("m5.xlarge"))
		_, fleet = p.launch(g, claim)
		listed, _ := p.aws.PricingProvider.OnDemandPrice("m5.xlarge")
		g.Expect(priorities(fleet)).
			To(gomega.HaveKeyWithValue("m5.xlarge", gomega.BeNumerically("~", listed/100, 1e-9)))
		g.Expect(fleet.OnDemandOptions.AllocationStrategy).To(gomega.BeEquivalentTo("prioritized"))
	})

	t.Run("a resource is in scheduling, Create, Get and List", func(t *testing.T) {
		g := gomega.NewWithT(t)
		one := corev1.ResourceList{fuse: resource.MustParse("1")}
		pod := coretest.PodOptions{ResourceRequirements: corev1.ResourceRequirements{Requests: one, Limits: one}}
		claim, _ := p.schedule(g, pod)
		g.Expect(claim).To(gomega.BeNil())

		g.Expect(p.apply(g, "fuse", "karpenter.k8s.aws/instance-family", "t3", `capacity: {smarter-devices/fuse: 2}`)).
			To(gomega.Equal(accepted))
		claim, _ = p.schedule(g, pod)
		launched, fleet := p.launch(g, claim)
		for name := range priorities(fleet) {
			g.Expect(name).To(gomega.HavePrefix("t3."))
		}
		id := launched.Status.ProviderID
		var listed *karpv1.NodeClaim
		g.Expect(p.List(p.ctx)).To(gomega.ContainElement(gomega.HaveField("Status.ProviderID", id), &listed))
		for call, got := range map[string]*karpv1.NodeClaim{"Create": launched, "Get": must(p.Get(p.ctx, id)),
			"List": listed} {
			g.Expect(new(got.Status.Allocatable[fuse]).String()).To(gomega.Equal("2"), call)
		}
	})

	t.Run("an overlay prices a type that has no price", func(t *testing.T) {
		g := gomega.NewWithT(t)
		pod := coretest.PodOptions{NodeSelector: map[string]string{corev1.LabelInstanceTypeStable: unpriced}}
		claim, _ := p.schedule(g, pod)
		g.Expect(claim).To(gomega.BeNil())

		g.Expect(p.apply(g, "preview", corev1.LabelInstanceTypeStable, unpriced, `price: "0.25"`)).
			To(gomega.Equal(accepted))
		// In place of waiting for the provider's caches of prices and offerings to expire.
		p.aws.InstanceTypesProvider.Reset()
		p.aws.OfferingCache.Flush()
		p.offerTypes(t)
		claim, _ = p.schedule(g, pod)
		launched, fleet := p.launch(g, claim)
		g.Expect(launched.Labels).To(gomega.HaveKeyWithValue(corev1.LabelInstanceTypeStable, unpriced))
		g.Expect(priorities(fleet)).To(gomega.Equal(map[string]float64{unpriced: 0.25}))
	})

	t.Run("the provider's own rules hold", func(t *testing.T) {
		g := gomega.NewWithT(t)
		g.Expect(p.apply(g, "efa", corev1.LabelArchStable, "amd64", `capacity: {vpc.amazonaws.com/efa: 1}`)).
			To(gomega.Equal("RuntimeValidation"))
		g.Expect(p.apply(g, "class", "karpenter.k8s.aws/ec2nodeclass", "default", `price: "1"`)).
			To(gomega.Equal("RuntimeValidation"))
	})
}
