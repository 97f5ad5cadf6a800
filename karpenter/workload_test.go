package karpenter

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/fake"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

const (
	aws = "karpenter.k8s.aws/instance-"
	// changingOverlay is the one that side.revise edits.
	changingOverlay = "overlay-0000"
)

// benchCatalog is the file named by CATALOG, or a synthetic one the size of AWS's us-east-1.
var benchCatalog = sync.OnceValue(func() *catalog.File {
	if path := os.Getenv("CATALOG"); path != "" {
		return must(catalog.ReadFile(path))
	}
	return syntheticCatalog(1345)
})

// syntheticCatalog has families of 8 sizes, each with 16 labels and 8 offerings.
// As at AWS, about 470 capacities are distinct.
func syntheticCatalog(size int) *catalog.File {
	r, file := rand.New(rand.NewPCG(1, 1)), &catalog.File{}
	for i := range size {
		family, cpu := i/8, 1<<(i%8)
		category := string("cmrtgi"[family%6])
		name := fmt.Sprintf("%s%d.%dx", category, family, cpu)
		t := catalog.InstanceType{
			Name: name,
			Labels: catalog.Labels{
				corev1.LabelInstanceTypeStable: {name}, corev1.LabelOSStable: {"linux"}, corev1.LabelArchStable: {
					[]string{"amd64", "amd64", "arm64"}[family%7%3],
				},
				aws + "family": {fmt.Sprint(category, family)}, aws + "category": {category}, aws + "size": {
					fmt.Sprint(cpu, "x"),
				},
				aws + "cpu": {fmt.Sprint(cpu)}, aws + "memory": {fmt.Sprint(cpu * 2048 << (family % 3))},
			},
			Capacity: map[string]string{
				"cpu": fmt.Sprint(cpu), "memory": fmt.Sprint(cpu*(1900+family%60),
					"Mi"), "pods": "110", "ephemeral-storage": "17Gi", "vpc.amazonaws.com/pod-eni": "9",
			},
		}
		const moreKeys = "hypervisor capability-flex encryption cpu-manufacturer generation clock-speed " +
			"ebs-bandwidth network-bandwidth"
		for j, key := range strings.Fields(moreKeys) {
			t.Labels[aws+key] = catalog.Values{fmt.Sprint(r.IntN(2 + j*j))}
		}
		price := float64(cpu) * (0.02 + 0.04*r.Float64())
		for _, zone := range strings.Fields("us-east-1a us-east-1b us-east-1c us-east-1d") {
			for j, capacityType := range []string{"on-demand", "spot"} {
				t.Offerings = append(t.Offerings, catalog.Offering{
					Labels: catalog.Labels{
						corev1.LabelTopologyZone: {zone}, karpv1.CapacityTypeLabelKey: {capacityType},
					},
					Price: price * []float64{1, 0.35}[j], Available: r.IntN(20) > 0,
				})
			}
		}
		file.InstanceTypes = append(file.InstanceTypes, t)
	}
	return file
}

// catalogCloud returns new InstanceType structs at each call. As in AWS's
// provider, they share their requirements and, unless rebuild is set, their offerings.
type catalogCloud struct {
	*cloud
	file    *catalog.File
	rebuild bool
}

func newCatalogCloud(file *catalog.File) *catalogCloud {
	c := &catalogCloud{cloud: &cloud{CloudProvider: fake.NewCloudProvider()}, file: file}
	var shared []*cloudprovider.InstanceType
	for _, t := range file.InstanceTypes {
		it := &cloudprovider.InstanceType{
			Name: t.Name, Requirements: catalogRequirements(t.Labels), Offerings: buildOfferings(t),
			Capacity: corev1.ResourceList{}, Overhead: &cloudprovider.InstanceTypeOverhead{},
		}
		for name, amount := range t.Capacity {
			it.Capacity[corev1.ResourceName(name)] = resource.MustParse(amount)
		}
		// Karpenter wants the values of all its offerings on the type.
		offered := catalog.Labels{}
		for _, o := range t.Offerings {
			for key, values := range o.Labels {
				offered[key] = append(offered[key], values...)
			}
		}
		it.Requirements.Add(catalogRequirements(offered).Values()...)
		shared = append(shared, it)
	}
	c.types = func(*karpv1.NodePool) ([]*cloudprovider.InstanceType, error) {
		fresh := make([]*cloudprovider.InstanceType, len(shared))
		for i, it := range shared {
			fresh[i] = &cloudprovider.InstanceType{Name: it.Name, Requirements: it.Requirements,
				Offerings: it.Offerings, Capacity: it.Capacity, Overhead: it.Overhead}
			if c.rebuild {
				fresh[i].Offerings = buildOfferings(file.InstanceTypes[i])
			}
		}
		return fresh, nil
	}
	return c
}

func catalogRequirements(labels catalog.Labels) scheduling.Requirements {
	requirements := scheduling.NewRequirements()
	for key, values := range labels {
		requirements.Add(scheduling.NewRequirement(key, corev1.NodeSelectorOpIn, values...))
	}
	return requirements
}

func buildOfferings(t catalog.InstanceType) cloudprovider.Offerings {
	offerings := make(cloudprovider.Offerings, len(t.Offerings))
	for i, o := range t.Offerings {
		offerings[i] = &cloudprovider.Offering{
			Requirements: catalogRequirements(o.Labels), Price: o.Price, Available: o.Available,
		}
	}
	return offerings
}

func benchPools(n int) []*karpv1.NodePool {
	pools := make([]*karpv1.NodePool, n)
	for i := range pools {
		pools[i] = newPool(fmt.Sprint("pool-", i))
		pools[i].Spec.Template.Labels = map[string]string{"team": fmt.Sprint("team-", i%4)}
	}
	return pools
}

// benchOverlays repeats ten shapes, two of which match everything. Every
// offering gets a price and every type a resource, which is the worst case for a
// read. No departure comes into play, so both sides must agree.
func benchOverlays(c *catalogCloud, n int) []*v1alpha1.NodeOverlay {
	r := rand.New(rand.NewPCG(2, 2))
	like := func(key string) string {
		for _, i := range r.Perm(len(c.file.InstanceTypes)) {
			t := c.file.InstanceTypes[i]
			if values := slices.Concat(t.Labels[key],
				t.Offerings[r.IntN(len(t.Offerings))].Labels[key]); len(values) > 0 {
				return key + " In " + values[0]
			}
		}
		panic("the catalog has no label " + key)
	}
	overlays := make([]*v1alpha1.NodeOverlay, n)
	for i := range overlays {
		name, round := fmt.Sprintf("overlay-%04d", i), int32(i/10)
		price, amount := fmt.Sprintf("-%d.%d%%", 1+i%50, i/50), fmt.Sprint("=", 1+i)
		switch i % 10 {
		case 0:
			overlays[i] = newOverlay(name, 200-round, price)
		case 1:
			overlays[i] = newOverlay(name, 400-round, fuse+amount)
		case 2, 3:
			overlays[i] = newOverlay(name, 5000, price, like(aws+"family"))
		case 4:
			overlays[i] = newOverlay(name, 6000, fmt.Sprint("0.", i), like(corev1.LabelInstanceTypeStable))
			overlays[i].Spec.Price, overlays[i].Spec.PriceAdjustment = overlays[i].Spec.PriceAdjustment, nil
		case 5:
			overlays[i] = newOverlay(name, 1000, price, spotOnly, like(aws+"category"))
		case 6:
			overlays[i] = newOverlay(name, 2000+round, fmt.Sprint("+0.", i), like(corev1.LabelTopologyZone),
				fmt.Sprint(aws, "cpu Gt ", 16<<(round%3)))
		case 7:
			overlays[i] = newOverlay(name, 3000, price, fmt.Sprint(karpv1.NodePoolLabelKey, " In pool-", round),
				like(corev1.LabelArchStable))
		case 8:
			overlays[i] = newOverlay(name, 4000+round, "example.com/licence"+amount,
				fmt.Sprint("team In team-", round%4), like(aws+"category"))
		case 9:
			overlays[i] = newOverlay(name, 7000+round, "hugepages-2Mi"+amount+"Mi", like(aws+"family"))
		}
	}
	return overlays
}

// broadOverlays returns the ten of the fifty benchOverlays that match everything: five prices and five resources.
func broadOverlays(c *catalogCloud) []*v1alpha1.NodeOverlay {
	return slices.DeleteFunc(benchOverlays(c, 50), func(o *v1alpha1.NodeOverlay) bool {
		return len(o.Spec.Requirements) > 0
	})
}

// broadPrices returns ten price adjustments that match everything.
func broadPrices() []*v1alpha1.NodeOverlay {
	overlays := make([]*v1alpha1.NodeOverlay, 10)
	for i := range overlays {
		overlays[i] = newOverlay(fmt.Sprint("price-", i), int32(1+i), fmt.Sprintf("-%d%%", 1+i))
	}
	return overlays
}

// narrowOverlays returns three of benchOverlays: a family's discount, one type's price, and another family's resource.
func narrowOverlays(c *catalogCloud) []*v1alpha1.NodeOverlay {
	all := benchOverlays(c, 10)
	return []*v1alpha1.NodeOverlay{all[2], all[4], all[9]}
}

// revise gives changingOverlay one of two prices, as a user's edit would.
func (s *side) revise(tb testing.TB, revision int) {
	o := s.empty()
	o.SetName(changingOverlay)
	patch := fmt.Appendf(nil, `{"spec": {"priceAdjustment": "-%d.0%%"}}`, 1+revision%2)
	check(tb, s.client.Patch(s.ctx, o, client.RawPatch(types.MergePatchType, patch)))
}

// retained returns the heap that a new side holds once it has evaluated, and every pool has been read.
func retained(s *side, evaluate func()) int64 {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties sync.Pools
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	evaluate()
	for i := range s.pools {
		s.read(i)
	}
	defer runtime.KeepAlive(s)
	return heap() - before
}
