package karpenter

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/internal/testing/scenario"
	"github.com/crdsmith/crdsmith/overlay"
)

// editLabel changes one label of a type or of an offering in place, often to an open one.
func editLabel(r *rand.Rand, it *cloudprovider.InstanceType) {
	labels := it.Requirements
	if len(it.Offerings) > 0 && r.IntN(3) == 0 {
		labels = it.Offerings[r.IntN(len(it.Offerings))].Requirements
	}
	key := []string{"example.com/cpu", "example.com/disk", "example.com/team", corev1.LabelTopologyZone}[r.IntN(4)]
	values := scenario.Values()[key]
	value := values[r.IntN(len(values))]
	labels[key] = []*scheduling.Requirement{
		scheduling.NewRequirement(key, corev1.NodeSelectorOpIn, value),
		scheduling.NewRequirement(key, corev1.NodeSelectorOpNotIn, value),
		scheduling.NewRequirement(key, corev1.NodeSelectorOpExists),
		scheduling.NewRequirement(key, corev1.NodeSelectorOpDoesNotExist),
		scheduling.NewRequirement(key, corev1.NodeSelectorOpGt, "2"),
	}[r.IntN(5)]
}

// The engine's View works from an index of converted types, and a read from the provider's own.
func TestReadsAgreeWithTheEngine(t *testing.T) {
	g := gomega.NewWithT(t)
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 3))
		s := worldOf(scenario.New(seed, scenario.Options{Stack: true})).crdsmith().evaluated(t)
		snapshot := must(s.decorated.(*Provider).controller.Current(s.ctx))
		for p, nodePool := range s.pools {
			types, pool := must(s.provider.GetInstanceTypes(s.ctx, nodePool)), poolOf(nodePool)
			for _, it := range types {
				for range r.IntN(3) {
					editLabel(r, it)
				}
				pool.Types = append(pool.Types, typeOf(&overlay.LabelTable{}, it))
			}
			view := nodeoverlay.NewView(snapshot, pool)
			for i, got := range s.read(p) {
				where := fmt.Sprintf("seed %d, %s in %s", seed, got.Name, pool.Name)
				capacity, winners := view.Capacity(i, types[i].Capacity)
				g.Expect(got.Capacity).To(gomega.BeEquivalentTo(capacity), where)
				g.Expect(got.IsCapacityOverlayApplied()).To(gomega.Equal(winners != nil), where)
				for o, offering := range got.Offerings {
					price, win := view.Price(i, o, types[i].Offerings[o].Price)
					g.Expect(offering.Price).To(gomega.Equal(price), where)
					g.Expect(offering.IsPriceOverlaid()).To(gomega.Equal(win != nil), where)
				}
			}
		}
	}
}

// A provider may raise the root module without this one, and only its public packages stay compatible.
func TestImportsOnlyPublicPackages(t *testing.T) {
	g := gomega.NewWithT(t)
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{join .Imports " "}}`, "./...").Output()
	g.Expect(strings.Fields(string(out)), err).To(gomega.And(
		gomega.ContainElement("github.com/crdsmith/crdsmith/overlay"),
		gomega.Not(gomega.ContainElement(gomega.ContainSubstring("/internal"))),
	))
}
