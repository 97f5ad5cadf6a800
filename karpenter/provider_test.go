package karpenter

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

const spotOnly = "karpenter.sh/capacity-type In spot"

func TestCallersOfApplyDisturbNobody(t *testing.T) {
	const overlaid = "node.kubernetes.io/instance-type In overlaid"
	types := []*cloudprovider.InstanceType{machine("overlaid", 2), machine("plain", 4)}
	s := onePool(offer(types...), newOverlay("a", 0, "+1", overlaid), newOverlay("b", 0, fuse+"=1", overlaid)).
		crdsmith().evaluated(t)
	other, mine := s.read(0), must(s.decorated.(*Provider).Apply(s.ctx, s.pools[0], types))

	_ = append(mine[0].Offerings, mine[0].Offerings[0])
	expectType(t, mine[1], "[4 2] []")
	slices.Reverse(mine)
	for _, it := range mine {
		it.Offerings[1].Price = 99
		it.Offerings = slices.Delete(it.Offerings, 0, 1)
		it.Allocatable()
	}
	for _, result := range [][]*cloudprovider.InstanceType{other, s.read(0)} {
		expectType(t, result[0], "[3* 2*] [smarter-devices/fuse=1]*")
		expectType(t, result[1], "[4 2] []")
	}
	gomega.NewWithT(t).Expect(types).To(gomega.Equal(
		[]*cloudprovider.InstanceType{machine("overlaid", 2), machine("plain", 4)}))
}

func TestAReadSharesWhatNoOverlayChanges(t *testing.T) {
	g := gomega.NewWithT(t)
	types := []*cloudprovider.InstanceType{machine("overlaid", 2), machine("plain", 4)}
	discount := newOverlay("a", 0, "+1", spotOnly, "node.kubernetes.io/instance-type In overlaid")
	got := onePool(offer(types...), discount).crdsmith().evaluated(t).read(0)
	g.Expect(got[1]).To(gomega.BeIdenticalTo(types[1]))
	g.Expect(got[0].Offerings[0]).To(gomega.BeIdenticalTo(types[0].Offerings[0]))
	expectType(t, types[0], "[2 1] []")

	slices.Reverse(onePool(offer(types...)).crdsmith().evaluated(t).read(0))
	g.Expect(types[0].Name).To(gomega.Equal("overlaid"), "the list is the caller's, even with no overlay")
}

func TestStacksOnce(t *testing.T) {
	fee := newOverlay("fee", 0, "+0.5", spotOnly)
	fee.Spec.ResolutionPolicy = v1alpha1.ResolutionPolicyStack
	s := onePool(offer(machine("small", 2)), newOverlay("discount", 0, "-25%"), fee).crdsmith().evaluated(t)
	expectType(t, s.read(0)[0], "[1.5* 1.25*] []")
	expectType(t, must(s.decorated.(*Provider).Apply(s.ctx, s.pools[0], s.read(0)))[0], "[1.5* 1.25*] []")
}

func TestReadsAreNeverStale(t *testing.T) {
	g := gomega.NewWithT(t)
	base := machine("small", 2)
	s := onePool(offer(base), newOverlay("a", 0, "+50%"),
		newOverlay("b", 0, "hugepages-2Mi=1Gi")).crdsmith().evaluated(t)
	base.Allocatable()
	g.Expect(new(s.read(0)[0].Allocatable()["memory"]).String()).To(gomega.Equal("7Gi"), "8Gi less the huge pages")

	base.Capacity[corev1.ResourceMemory] = resources("x", "9Gi")["x"]
	g.Expect(s.read(0)[0].Capacity.Memory().String()).To(gomega.Equal("9Gi"))

	base.Offerings[0].Price, base.Offerings[1].Available = 10, false
	base.Capacity["example.com/new"] = resources("x", "1")["x"]
	got := s.read(0)[0]
	expectType(t, got, "[15* 1.5*] [example.com/new=1 hugepages-2Mi=1073741824]*")
	g.Expect(got.AllocatableOfferingsList()[0].Offerings).To(gomega.ConsistOf(gomega.HaveField("Price", 15.0)))
}

func TestCatalogChangesAreOverlaidOnFirstRead(t *testing.T) {
	provider := offer(machine("small", 2))
	s := onePool(provider, newOverlay("a", 0, "+1", spotOnly),
		newOverlay("b", 0, fuse+"=1", "disk Gt 100")).crdsmith().evaluated(t)
	for _, tc := range []struct {
		want   string
		change func(*cloudprovider.InstanceType)
	}{
		{"[2 2*] []", func(it *cloudprovider.InstanceType) { it.Name = "new" }},
		{"[2* 2] []", func(it *cloudprovider.InstanceType) { slices.Reverse(it.Offerings) }},
		{"[2*] []", func(it *cloudprovider.InstanceType) { it.Offerings = it.Offerings[1:] }},
		{"[2* 2*] []", func(it *cloudprovider.InstanceType) { it.Offerings[0] = it.Offerings[1] }},
		{"[2 2*] [smarter-devices/fuse=1]*", func(it *cloudprovider.InstanceType) {
			it.Requirements.Add(scheduling.NewRequirement("disk", corev1.NodeSelectorOpExists))
		}},
		{"[2 2*] []", func(it *cloudprovider.InstanceType) {
			it.Requirements.Add(scheduling.NewRequirement("disk", corev1.NodeSelectorOpLt, "102"),
				scheduling.NewRequirement("disk", corev1.NodeSelectorOpNotIn, "101"))
		}},
	} {
		it := machine("small", 2)
		tc.change(it)
		provider.types = offer(it).types
		expectType(t, s.read(0)[0], tc.want)
		expectType(t, s.evaluated(t).read(0)[0], tc.want)
	}
}

func TestLabelsEditedInPlaceAreSeenAtOnce(t *testing.T) {
	base := machine("small", 2)
	s := onePool(offer(base), newOverlay("a", 0, "+1", "kubernetes.io/arch In arm64", spotOnly)).crdsmith().evaluated(t)
	expectType(t, s.read(0)[0], "[2 1] []")
	base.Requirements[corev1.LabelArchStable].Insert("arm64")
	expectType(t, s.read(0)[0], "[2 2*] []")
	base.Offerings[0].Requirements[karpv1.CapacityTypeLabelKey].Insert("spot")
	expectType(t, s.read(0)[0], "[3* 2*] []")
}

func TestEvaluationsSeeLabelsEditedInPlace(t *testing.T) {
	for name, trigger := range map[string]func(*Provider){
		"after Invalidate":   (*Provider).Invalidate,
		"after the interval": func(p *Provider) { p.types.trustedSince = p.types.trustedSince.Add(-p.types.trustFor) },
	} {
		base := machine("small", 2)
		s := onePool(offer(base), newOverlay("a", 0, "+1", "kubernetes.io/arch In arm64")).crdsmith().evaluated(t)
		base.Requirements[corev1.LabelArchStable].Insert("arm64")
		trigger(s.decorated.(*Provider))
		gomega.NewWithT(t).Expect(*s.evaluated(t).status("a").MatchedOfferings).To(gomega.BeEquivalentTo(2), name)
	}
}

func TestOneEngineTypeServesEveryPoolAndOrder(t *testing.T) {
	g := gomega.NewWithT(t)
	provider, name := offer(), "old"
	provider.types = func(pool *karpv1.NodePool) ([]*cloudprovider.InstanceType, error) {
		it := machine(name, 2)
		if pool.Name == "reversed" {
			slices.Reverse(it.Offerings)
		}
		return []*cloudprovider.InstanceType{it}, nil
	}
	w := onePool(provider, newOverlay("a", 0, "+5", spotOnly))
	w.pools = append(w.pools, newPool("reversed"))
	s := w.crdsmith().evaluated(t)
	name = "new"
	s.evaluated(t)
	expectType(t, s.read(0)[0], "[2 6*] []")
	expectType(t, s.read(1)[0], "[6* 2] []")
	cached := s.decorated.(*Provider).types.byName
	g.Expect(len(cached)).To(gomega.Equal(1))
	g.Expect(cached["new"]).To(gomega.HaveLen(1))
}

func TestProviderExtendsTheRules(t *testing.T) {
	g := gomega.NewWithT(t)
	w := onePool(offer(machine("small", 2)), newOverlay("a", 0, "+1", "karpenter.sh/capacity-type In metal"),
		newOverlay("b", 0, fuse+"=1"))
	ready := func() (states [2]bool) {
		s := w.crdsmith().evaluated(t)
		for i, o := range w.overlays {
			states[i] = meta.IsStatusConditionTrue(s.status(o.Name).Conditions, v1alpha1.ConditionTypeReady)
		}
		return states
	}
	before := ready()
	defer karpv1.WellKnownValuesForRequirements[karpv1.CapacityTypeLabelKey].Insert("metal").Delete("metal")
	defer karpv1.WellKnownResources.Insert(fuse).Delete(fuse)
	g.Expect([][2]bool{before, ready()}).To(gomega.Equal([][2]bool{{false, true}, {true, false}}))
}

func TestRefusesToRunBesideKarpentersController(t *testing.T) {
	g := gomega.NewWithT(t)
	err := Decorate(offer()).Controller(nil).Register(withGate(true), nil)
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("NodeOverlay=false")))
}

// Every read sees one whole evaluation: all prices of one revision, never a mix.
func TestConcurrentReadsAndEvaluations(t *testing.T) {
	g := gomega.NewGomega(func(message string, _ ...int) { t.Error(message) })
	provider := offer()
	provider.types = func(*karpv1.NodePool) (types []*cloudprovider.InstanceType, _ error) {
		for _, name := range strings.Split("abcdefgh", "") {
			types = append(types, machine(name, 2))
		}
		return types, nil
	}
	s := onePool(provider, newOverlay(changingOverlay, 0, "+1"),
		newOverlay("fuse", 0, fuse+"=1")).crdsmith().evaluated(t)
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for range 100 {
				types := s.read(0)
				g.Expect(types[0].IsPricingOverlayApplied()).To(gomega.BeTrue())
				g.Expect(describe(types[7])).To(gomega.Equal(describe(types[0])))
			}
		})
	}
	for revision := range 20 {
		s.revise(t, revision)
		s.evaluated(t)
	}
	readers.Wait()
}

func TestCatalog(t *testing.T) {
	g := gomega.NewWithT(t)
	provider := offer()
	provider.types = func(pool *karpv1.NodePool) ([]*cloudprovider.InstanceType, error) {
		common := machine("common", 2)
		common.Requirements.Add(scheduling.NewRequirement("gpu", corev1.NodeSelectorOpDoesNotExist),
			scheduling.NewRequirement("any", corev1.NodeSelectorOpExists))
		if pool.Name == "b" {
			slices.Reverse(common.Offerings)
		}
		return []*cloudprovider.InstanceType{{Name: "varied",
			Capacity: resources("pods", map[string]string{"a": "8", "b": "16"}[pool.Name])}, common}, nil
	}
	pools := []karpv1.NodePool{*newPool("b"), *newPool("a")}
	var written bytes.Buffer
	check(t, must(Catalog(t.Context(), Decorate(provider), pools)).Write(&written))

	offering := func(capacityType string, price float64) catalog.Offering {
		return catalog.Offering{Labels: catalog.Labels{karpv1.CapacityTypeLabelKey: {capacityType},
			corev1.LabelTopologyZone: {"a"}}, Price: price, Available: true}
	}
	want := []catalog.InstanceType{
		{
			Name: "common",
			Labels: catalog.Labels{
				corev1.LabelInstanceTypeStable: {"common"}, corev1.LabelArchStable: {"amd64"},
				corev1.LabelOSStable:     {"linux"},
				corev1.LabelTopologyZone: {"a"}, karpv1.CapacityTypeLabelKey: {"on-demand", "spot"}, "gpu": {},
			},
			OpenLabels: []catalog.Requirement{{Key: "any", Operator: "Exists"}},
			Capacity:   map[string]string{"cpu": "4", "memory": "8Gi", "pods": "10"},
			Offerings:  []catalog.Offering{offering("on-demand", 2), offering("spot", 1)},
		},
		{Name: "varied", Capacity: map[string]string{"pods": "8"}, NodePools: []string{"a"}},
		{Name: "varied", Capacity: map[string]string{"pods": "16"}, NodePools: []string{"b"}},
	}
	g.Expect(must(catalog.Read("written", &written)).InstanceTypes).To(gomega.BeComparableTo(want))

	overlaid := onePool(offer(machine("small", 2)), newOverlay("a", 0, "+1")).crdsmith().evaluated(t).read(0)
	_, err := Catalog(t.Context(), offer(overlaid...), pools)
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("already has overlays")))
}
