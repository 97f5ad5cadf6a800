package karpenter

import (
	"fmt"
	"slices"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/karpenter/pkg/apis"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/catalogindex"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/flatten"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/stock"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/vocabulary"
	"github.com/crdsmith/crdsmith/internal/testing/scenario"
	"github.com/crdsmith/crdsmith/overlay"
)

// stackingScenario has overlays that stack, and types that have their name as a label, as a provider's do.
func stackingScenario(seed uint64) overlay.Input {
	in := scenario.New(seed, scenario.Options{RepeatOfferingLabels: true, Stack: true})
	for t := range vocabulary.Types(in.Pools) {
		t.Labels = append(t.Labels, &overlay.Label{Key: karpenterrules.InstanceTypeLabel, Values: []string{t.Name}})
	}
	return in
}

// asThePlugin evaluates a world's overlays on a catalog file, as kubectl overlay does.
func asThePlugin(in overlay.Input, w world, asStock bool) *evaluation.Evaluation {
	setup := evaluation.Setup{Rules: in.Rules, Pools: in.Pools, Catalog: catalogindex.New(scenario.Catalog(in)),
		Stock: asStock}
	for _, o := range w.overlays {
		setup.Add(o)
	}
	return evaluation.New(setup)
}

func admittedByKarpenter() func(*v1alpha1.NodeOverlay) bool {
	crd := must(admit.New(apis.CRDs[2], "v1alpha1", release.Newest))
	return func(o *v1alpha1.NodeOverlay) bool {
		return crd.Store(must(runtime.DefaultUnstructuredConverter.ToUnstructured(o)), false).Admitted()
	}
}

// pricesAndCapacity describes each type of each pool, with prices rounded to nine places.
func pricesAndCapacity(pools int, read func(pool int) []*cloudprovider.InstanceType) []string {
	var lines []string
	for pool := range pools {
		for _, it := range read(pool) {
			line := fmt.Sprint(pool, " ", it.Name)
			for _, o := range it.Offerings {
				line += fmt.Sprintf(" %.9f", o.Price)
			}
			var amounts []string
			for name, amount := range it.Capacity {
				amounts = append(amounts, fmt.Sprint(name, "=", amount.Value()))
			}
			slices.Sort(amounts)
			lines = append(lines, fmt.Sprint(line, amounts))
		}
	}
	return lines
}

// TestFlattenOnKarpenter gives the originals to our adapter, and the plain overlays to
// Karpenter's own CRD and controller.
func TestFlattenOnKarpenter(t *testing.T) {
	g, admitted := gomega.NewWithT(t), admittedByKarpenter()
	withFixedPrices, neededFlattening := 0, 0
	for seed := range uint64(400) {
		in := stackingScenario(seed)
		w := worldOf(in)
		want := pricesAndCapacity(len(w.pools), w.crdsmith().evaluated(t).read)
		if _, departures := stock.Compare(in, overlay.Evaluate(in)); len(departures) > 0 {
			neededFlattening++
		}

		plain, err := flatten.Compile(asThePlugin(in, w, false))
		g.Expect(err).NotTo(gomega.HaveOccurred(), "seed %d", seed)
		g.Expect(flatten.Compile(asThePlugin(in, w, false))).To(gomega.Equal(plain), "seed %d, again", seed)
		if slices.ContainsFunc(plain, func(o flatten.Overlay) bool { return o.Fixed }) {
			withFixedPrices++
		}
		w.overlays = nil
		for _, o := range plain {
			g.Expect(o.Object).To(gomega.Satisfy(admitted), "seed %d", seed)
			w.overlays = append(w.overlays, o.Object)
		}
		theirs := w.karpenter().evaluated(t)
		for _, o := range w.overlays {
			ready := meta.IsStatusConditionTrue(theirs.status(o.Name).Conditions, v1alpha1.ConditionTypeReady)
			g.Expect(ready).To(gomega.BeTrue(), "seed %d: %s", seed, o.Name)
		}
		g.Expect(pricesAndCapacity(len(w.pools), theirs.read)).To(gomega.Equal(want), "seed %d", seed)
	}
	t.Logf("%d scenarios differ on stock Karpenter unless flattened; %d need fixed prices", neededFlattening,
		withFixedPrices)
	g.Expect(neededFlattening).To(gomega.BeNumerically(">=", 80))
	g.Expect(withFixedPrices).To(gomega.BeNumerically(">=", 5))
}

// TestEngineStockIsKarpenter holds the states, prices and capacity of --engine stock to Karpenter's own controller.
func TestEngineStockIsKarpenter(t *testing.T) {
	g, admitted := gomega.NewWithT(t), admittedByKarpenter()
	for seed := range uint64(200) {
		in := stackingScenario(1000 + seed)
		w := worldOf(in)
		ours := asThePlugin(in, w, true)
		// Under our CRD, Karpenter's controller does not see the policy. Its own CRD decides the rest.
		w.overlays = slices.DeleteFunc(slices.Clone(w.overlays), func(o *v1alpha1.NodeOverlay) bool {
			plain := o.DeepCopy()
			plain.Spec.ResolutionPolicy = ""
			return !admitted(plain)
		})
		theirs := w.karpenter().evaluated(t)
		for _, result := range ours.Results() {
			want := overlay.Invalid.Reason()
			if slices.ContainsFunc(w.overlays, func(o *v1alpha1.NodeOverlay) bool { return o.Name == result.Name }) {
				conditions := theirs.status(result.Name).Conditions
				want = meta.FindStatusCondition(conditions, v1alpha1.ConditionTypeValidationSucceeded).Reason
			}
			g.Expect(result.State.Reason()).To(gomega.Equal(want), "seed %d: %s", seed, result.Name)
		}
		predicted := func(pool int) (types []*cloudprovider.InstanceType) {
			view := ours.View(ours.Pools[pool])
			for i, typ := range in.Pools[pool].Types {
				it := instanceTypeFrom(typ)
				it.Capacity, _ = view.Capacity(i, it.Capacity)
				for o, offering := range it.Offerings {
					offering.Price, _ = view.Price(i, o, offering.Price)
				}
				types = append(types, it)
			}
			return types
		}
		g.Expect(pricesAndCapacity(len(w.pools), predicted)).To(
			gomega.Equal(pricesAndCapacity(len(w.pools), theirs.read)), "seed %d", seed)
	}
}
