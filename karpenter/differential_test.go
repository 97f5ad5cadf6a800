package karpenter

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/karpenter/pkg/apis"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/stock"
	"github.com/crdsmith/crdsmith/internal/testing/scenario"
	"github.com/crdsmith/crdsmith/overlay"
)

// TestDifferential runs both implementations. Karpenter must give the answer of
// package stock, and our adapter that of the engine,
// so that no disagreement can have another cause.
func TestDifferential(t *testing.T) {
	g := gomega.NewWithT(t)
	const scenarios = 600
	theirCRD := must(admit.New(apis.CRDs[2], "v1alpha1", release.Newest))
	agreed, byDeparture := 0, map[int]int{}
	for seed := range uint64(scenarios) {
		in := scenario.New(seed, scenario.Options{RepeatOfferingLabels: true})
		w := worldOf(in)
		ours := w.crdsmith().evaluated(t).answer()
		w.overlays = slices.DeleteFunc(slices.Clone(w.overlays), func(o *v1alpha1.NodeOverlay) bool {
			return !theirCRD.Store(must(runtime.DefaultUnstructuredConverter.ToUnstructured(o)), false).Admitted()
		})
		theirs := w.karpenter().evaluated(t).answer()

		predicted, departures := stock.Compare(in, overlay.Evaluate(in))
		for name, answers := range map[string][2]map[string]string{
			"Karpenter": {render(in, scenario.AnswerOf(in, predicted)), theirs},
			"crdsmith":  {render(in, scenario.AnswerOf(in, overlay.Evaluate(in))), ours},
		} {
			g.Expect(answers[1]).To(gomega.Equal(answers[0]), "seed %d: %s differs from the model", seed, name)
		}
		if maps.Equal(ours, theirs) {
			agreed++
			continue
		}
		numbers := sets.New[int]()
		for _, d := range departures {
			numbers.Insert(d.Number)
		}
		g.Expect(numbers).NotTo(gomega.BeEmpty(), "seed %d: no departure explains the difference", seed)
		for number := range numbers {
			byDeparture[number]++
		}
	}
	t.Logf("%d of %d scenarios agree; the others by departure: %v", agreed, scenarios, byDeparture)
	g.Expect(len(byDeparture)).To(gomega.BeNumerically(">=", 6), "the scenarios must bring out every departure")
	g.Expect(agreed).To(gomega.BeNumerically(">=", scenarios/3), "and often none")
}

func requirementsFrom(labels overlay.Labels) scheduling.Requirements {
	requirements := scheduling.NewRequirements()
	for _, l := range labels {
		requirements.Add(scheduling.NewRequirement(l.Key, corev1.NodeSelectorOpIn, l.Values...))
	}
	return requirements
}

func instanceTypeFrom(t *overlay.Type) *cloudprovider.InstanceType {
	it := &cloudprovider.InstanceType{
		Name: t.Name, Requirements: requirementsFrom(t.Labels), Capacity: resources("cpu", "2", "example.com/x", "7"),
	}
	for i, labels := range t.Offerings {
		it.Offerings = append(it.Offerings, &cloudprovider.Offering{Requirements: requirementsFrom(labels),
			Price: 0.3 * float64(i+1), Available: i != 1})
	}
	return it
}

func worldOf(in overlay.Input) world {
	provider := offer()
	w, types := world{provider: provider}, map[string][]*cloudprovider.InstanceType{}
	provider.types = func(pool *karpv1.NodePool) ([]*cloudprovider.InstanceType, error) { return types[pool.Name], nil }
	for _, p := range in.Pools {
		pool := newPool(p.Name)
		pool.Spec.Template.Labels = p.Labels
		for _, r := range p.Requirements {
			pool.Spec.Template.Spec.Requirements = append(pool.Spec.Template.Spec.Requirements,
				karpv1.NodeSelectorRequirementWithMinValues{Key: r.Key,
					Operator: corev1.NodeSelectorOperator(r.Operator), Values: r.Values})
		}
		for _, t := range p.Types {
			types[p.Name] = append(types[p.Name], instanceTypeFrom(t))
		}
		w.pools = append(w.pools, pool)
	}
	for _, o := range in.Overlays {
		object := &v1alpha1.NodeOverlay{
			TypeMeta:   metav1.TypeMeta{APIVersion: "karpenter.sh/v1alpha1", Kind: "NodeOverlay"},
			ObjectMeta: metav1.ObjectMeta{Name: o.Name},
		}
		spec := &object.Spec
		spec.Requirements = []v1alpha1.NodeSelectorRequirement{}
		for _, r := range o.Requirements {
			spec.Requirements = append(spec.Requirements, v1alpha1.NodeSelectorRequirement{Key: r.Key,
				Operator: corev1.NodeSelectorOperator(r.Operator), Values: r.Values})
		}
		if o.Weight > 0 {
			spec.Weight = new(int32(o.Weight))
		}
		for _, s := range o.Settings {
			if s.Stacks {
				spec.ResolutionPolicy = v1alpha1.ResolutionPolicyStack
			}
			switch s.Field {
			case "price":
				spec.Price = &s.Text
			case "priceAdjustment":
				spec.PriceAdjustment = &s.Text
			default:
				if spec.Capacity == nil {
					spec.Capacity = corev1.ResourceList{}
				}
				spec.Capacity[corev1.ResourceName(s.Slot.Key)] = resource.MustParse(s.Text)
			}
		}
		w.overlays = append(w.overlays, object)
	}
	return w
}

// render applies a model's winners with Karpenter's own arithmetic, in the form of side.answer.
func render(in overlay.Input, a scenario.Answer) map[string]string {
	lines := map[string]string{}
	for name, ready := range a.Ready {
		lines[name] = fmt.Sprint("ready ", ready)
	}
	for _, pool := range in.Pools {
		for _, t := range pool.Types {
			it := instanceTypeFrom(t)
			for _, o := range in.Overlays {
				for _, s := range o.Settings {
					at := scenario.Position{Pool: pool.Name, Type: t.Name, Offering: -1, Slot: s.Slot}
					if a.Winners[at] == o.Name {
						it.ApplyCapacityOverlay(resources(s.Slot.Key, s.Text))
					}
					for at.Offering = range it.Offerings {
						if a.Winners[at] == o.Name {
							it.Offerings[at.Offering].ApplyPriceOverlay(s.Text)
						}
					}
				}
			}
			lines[pool.Name+"/"+t.Name] = describe(it)
		}
	}
	return lines
}

// The plugin and the stand-alone controller cannot import Karpenter, so they carry a copy of its tables.
func TestDefaultRulesAreKarpenters(t *testing.T) {
	g := gomega.NewWithT(t)
	ours, theirs := karpenterrules.Default(), currentRules()
	keys := append(sets.List(karpv1.WellKnownLabels), "kubernetes.io/hostname", "karpenter.sh/x", "a.karpenter.sh/x",
		"akarpenter.sh/x", "karpenter.sh", "team")
	for _, key := range keys {
		g.Expect(ours.CheckLabel(key) == nil).To(gomega.Equal(theirs.CheckLabel(key) == nil), key)
	}
	g.Expect(ours.PoolLabel).To(gomega.Equal(theirs.PoolLabel))
	g.Expect(ours.Aliases).To(gomega.Equal(theirs.Aliases))
	g.Expect(ours.KnownValues).To(gomega.Equal(theirs.KnownValues))
	g.Expect(ours.RefusedKeys).To(gomega.Equal(theirs.RefusedKeys))
	g.Expect(theirs.ValueAliases).To(gomega.BeEmpty())
}
