package karpenter

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

const spotOnly = "karpenter.sh/capacity-type In spot"

func TestCallersDisturbNobody(t *testing.T) {
	types := []*cloudprovider.InstanceType{machine("overlaid", 2), machine("plain", 4)}
	s := onePool(offer(types...),
		newOverlay("a", 0, "+1", "node.kubernetes.io/instance-type In overlaid"), newOverlay("b", 0, fuse+"=1", "node.kubernetes.io/instance-type In overlaid"),
	).crdsmith().evaluated(t)
	other, mine := s.read(0), s.read(0)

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
	if !reflect.DeepEqual(types, []*cloudprovider.InstanceType{machine("overlaid", 2), machine("plain", 4)}) {
		t.Error("the provider's objects changed")
	}
}

func TestReadsAreNeverStale(t *testing.T) {
	base := machine("small", 2)
	s := onePool(offer(base), newOverlay("a", 0, "+50%"), newOverlay("b", 0, "hugepages-2Mi=1Gi")).crdsmith().evaluated(t)
	base.Allocatable()
	if memory := s.read(0)[0].Allocatable()[corev1.ResourceMemory]; memory.String() != "7Gi" {
		t.Errorf("allocatable memory is %s, want 8Gi less the huge pages", &memory)
	}

	base.Capacity[corev1.ResourceMemory] = resources("x", "9Gi")["x"]
	if memory := s.read(0)[0].Capacity.Memory(); memory.String() != "9Gi" {
		t.Errorf("memory is %s after the provider changed it to 9Gi", memory)
	}

	base.Offerings[0].Price, base.Offerings[1].Available = 10, false
	base.Capacity["example.com/new"] = resources("x", "1")["x"]
	got := s.read(0)[0]
	expectType(t, got, "[15* 1.5*] [example.com/new=1 hugepages-2Mi=1073741824]*")
	if available := got.AllocatableOfferingsList()[0].Offerings; len(available) != 1 || available[0].Price != 15 {
		t.Errorf("the scheduler would see the offerings %v", available)
	}
}

func TestCatalogChangesAreOverlaidOnFirstRead(t *testing.T) {
	provider := offer(machine("small", 2))
	s := onePool(provider, newOverlay("a", 0, "+1", spotOnly), newOverlay("b", 0, fuse+"=1", "disk Gt 100")).crdsmith().evaluated(t)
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
			it.Requirements.Add(scheduling.NewRequirement("disk", corev1.NodeSelectorOpLt, "102"), scheduling.NewRequirement("disk", corev1.NodeSelectorOpNotIn, "101"))
		}},
	} {
		it := machine("small", 2)
		tc.change(it)
		provider.types = offer(it).types
		expectType(t, s.read(0)[0], tc.want)
		expectType(t, s.evaluated(t).read(0)[0], tc.want)
	}
}

func TestEveryPartOfALargeCatalogIsOverlaid(t *testing.T) {
	machines := make([]*cloudprovider.InstanceType, 2*minPart+1)
	for i := range machines {
		machines[i] = machine(fmt.Sprint("m", i), 2)
	}
	types := onePool(offer(machines...), newOverlay("a", 0, "+1", spotOnly)).crdsmith().evaluated(t).read(0)
	for i, base := range machines {
		if expectType(t, types[i], "[2 2*] []"); types[i].Name != base.Name {
			t.Fatalf("type %d is %s, want %s", i, types[i].Name, base.Name)
		}
	}
}

func TestLabelEditedInPlaceIsSeen(t *testing.T) {
	for name, trigger := range map[string]func(*Provider){
		"after Invalidate":   (*Provider).Invalidate,
		"after the interval": func(p *Provider) { p.types.doubted = p.types.doubted.Add(-p.interval) },
	} {
		t.Run(name, func(t *testing.T) {
			base := machine("small", 2)
			s := onePool(offer(base), newOverlay("a", 0, "+1", "kubernetes.io/arch In arm64")).crdsmith().evaluated(t)
			base.Requirements[corev1.LabelArchStable].Insert("arm64")
			trigger(s.decorated.(*Provider))
			expectType(t, s.evaluated(t).read(0)[0], "[3* 2*] []")
		})
	}
}

func TestOneEngineTypeServesEveryPoolAndOrder(t *testing.T) {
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
	if cached := s.decorated.(*Provider).types.load(); len(cached) != 1 || len(cached["new"]) != 1 {
		t.Errorf("the cache holds %v, want one variant of the new type", cached)
	}
}

func TestProviderExtendsTheRules(t *testing.T) {
	w := onePool(offer(machine("small", 2)), newOverlay("a", 0, "+1", "karpenter.sh/capacity-type In metal"), newOverlay("b", 0, fuse+"=1"))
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
	if after := ready(); before != [2]bool{false, true} || after != [2]bool{true, false} {
		t.Errorf("ready before: %v, after: %v", before, after)
	}
}

func TestRefusesToRunBesideKarpentersController(t *testing.T) {
	if err := Decorate(offer()).Controller(nil).Register(withGate(true), nil); err == nil || !strings.Contains(err.Error(), "NodeOverlay=false") {
		t.Errorf("got %v", err)
	}
}

// Every read sees one whole evaluation: all prices of one revision, never a mix.
func TestConcurrentReadsAndEvaluations(t *testing.T) {
	provider := offer()
	provider.types = func(*karpv1.NodePool) (types []*cloudprovider.InstanceType, _ error) {
		for _, name := range strings.Split("abcdefgh", "") {
			types = append(types, machine(name, 2))
		}
		return types, nil
	}
	s := onePool(provider, newOverlay(changingOverlay, 0, "+1"), newOverlay("fuse", 0, fuse+"=1")).crdsmith().evaluated(t)
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for range 100 {
				types := s.read(0)
				if first := describe(types[0]); !types[0].IsPricingOverlayApplied() || describe(types[7]) != first {
					t.Errorf("one read has %s and %s", first, describe(types[7]))
				}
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
	provider := offer()
	provider.types = func(pool *karpv1.NodePool) ([]*cloudprovider.InstanceType, error) {
		common := machine("common", 2)
		common.Requirements.Add(scheduling.NewRequirement("gpu", corev1.NodeSelectorOpDoesNotExist), scheduling.NewRequirement("any", corev1.NodeSelectorOpExists))
		if pool.Name == "b" {
			slices.Reverse(common.Offerings)
		}
		return []*cloudprovider.InstanceType{{Name: "varied", Capacity: resources("pods", map[string]string{"a": "8", "b": "16"}[pool.Name])}, common}, nil
	}
	pools := []karpv1.NodePool{*newPool("b"), *newPool("a")}
	var written bytes.Buffer
	check(t, must(Catalog(t.Context(), Decorate(provider), pools)).Write(&written))

	offering := func(capacityType string, price float64) catalog.Offering {
		return catalog.Offering{Labels: catalog.Labels{karpv1.CapacityTypeLabelKey: {capacityType}, corev1.LabelTopologyZone: {"a"}}, Price: price, Available: true}
	}
	want := []catalog.InstanceType{
		{
			Name: "common",
			Labels: catalog.Labels{
				corev1.LabelInstanceTypeStable: {"common"}, corev1.LabelArchStable: {"amd64"}, corev1.LabelOSStable: {"linux"},
				corev1.LabelTopologyZone: {"a"}, karpv1.CapacityTypeLabelKey: {"on-demand", "spot"}, "gpu": {},
			},
			Capacity:  map[string]string{"cpu": "4", "memory": "8Gi", "pods": "10"},
			Offerings: []catalog.Offering{offering("on-demand", 2), offering("spot", 1)},
		},
		{Name: "varied", Capacity: map[string]string{"pods": "8"}, NodePools: []string{"a"}},
		{Name: "varied", Capacity: map[string]string{"pods": "16"}, NodePools: []string{"b"}},
	}
	if diff := cmp.Diff(want, must(catalog.Read("written", &written)).InstanceTypes); diff != "" {
		t.Error(diff)
	}

	overlaid := onePool(offer(machine("small", 2)), newOverlay("a", 0, "+1")).crdsmith().evaluated(t).read(0)
	if _, err := Catalog(t.Context(), offer(overlaid...), pools); err == nil {
		t.Error("overlaid prices were exported as the provider's")
	}
}
