package overlay_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/testing/scenario"
	"github.com/crdsmith/crdsmith/overlay"
)

// searchOverlap tries, on each key, the pool's label or else every value and none.
func searchOverlap(a, b overlay.Overlay, scope overlay.Scope, pool side) bool {
	for key, values := range scenario.Values() {
		holds := func(requirements []overlay.Requirement) bool {
			anything := slices.Concat(values, []string{"0", "3", "5", "other"})
			if stated, ok := pool[key]; ok {
				return keyHolds(requirements, key, stated)
			}
			return keyHolds(requirements, key, nil) || keyHolds(requirements, key, anything)
		}
		ofOffering := key == karpenterrules.ZoneLabel || key == karpenterrules.CapacityTypeLabel
		together := scope == overlay.PerOffering || !ofOffering
		if !holds(a.Requirements) || !holds(b.Requirements) ||
			together && !holds(slices.Concat(a.Requirements, b.Requirements)) {
			return false
		}
	}
	return true
}

func searchConflict(a, b overlay.Overlay, pools []overlay.Pool) bool {
	sides := []side{{}}
	if len(pools) > 0 {
		sides = nil
	}
	for _, pool := range pools {
		stated := side{karpenterrules.PoolLabel: {pool.Name}}
		for key, value := range pool.Labels {
			stated.narrow(key, value)
		}
		sides = append(sides, stated)
	}
	for _, x := range a.Settings {
		for _, y := range b.Settings {
			meetIn := func(pool side) bool { return searchOverlap(a, b, x.Slot.Scope, pool) }
			if a.Weight == b.Weight && x.Slot == y.Slot && modelDisagree(x, y) && slices.ContainsFunc(sides, meetIn) {
				return true
			}
		}
	}
	return false
}

func TestWithoutCatalogAgreesWithSearch(t *testing.T) {
	for seed := range uint64(5 * scenarios) {
		in := draw(seed)
		in.NoCatalog = true
		if seed%2 == 0 {
			in.Pools = nil
		}
		want := map[string]verdict{}
		var accepted []overlay.Overlay
		for _, o := range inOrder(in.Overlays) {
			var v verdict
			for _, earlier := range slices.Backward(accepted) {
				if searchConflict(o, earlier, in.Pools) {
					v.State = overlay.Conflict
					v.Rivals = append(v.Rivals, earlier.Name)
				}
			}
			if modelInvalid(o) {
				v = verdict{State: overlay.Invalid}
			}
			want[o.Name] = v
			if v.State == overlay.Accepted {
				accepted = append(accepted, o)
			}
		}
		mustEqual(t, seed, want, answerOf(overlay.Evaluate(in), nil).Verdicts)
	}
}

func TestWhatSeparatesCapacityWithoutCatalog(t *testing.T) {
	g := gomega.NewWithT(t)
	stateOfA := func(rules overlay.Rules, key string) overlay.State {
		return overlay.Evaluate(overlay.Input{Rules: rules, NoCatalog: true, Overlays: []overlay.Overlay{
			{Name: "a", Requirements: where(key + " In spot"), Settings: capacity("x", "1")},
			{Name: "b", Requirements: where(key + " In on-demand"), Settings: capacity("x", "2")},
		}}).Results()[1].State
	}
	g.Expect(stateOfA(karpenterrules.Default(), "family")).To(gomega.Equal(overlay.Accepted))
	g.Expect(stateOfA(karpenterrules.Default(), karpenterrules.CapacityTypeLabel)).To(gomega.Equal(overlay.Conflict))
	g.Expect(stateOfA(overlay.Rules{}, "family")).To(gomega.Equal(overlay.Conflict), "any key may be an offering's")
}

// BenchmarkWithoutCatalog has a price for each type, all at one weight.
func BenchmarkWithoutCatalog(b *testing.B) {
	for _, n := range []int{200, 2000} {
		in := overlay.Input{Rules: karpenterrules.Default(), NoCatalog: true, Pools: []overlay.Pool{{Name: "default"}}}
		for i := range n {
			in.Overlays = append(in.Overlays, overlay.Overlay{
				Name:         fmt.Sprint("o", i),
				Requirements: where(fmt.Sprint(karpenterrules.InstanceTypeLabel, " In t", i)),
				Settings:     price(fmt.Sprint(i)),
			})
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				overlay.Evaluate(in)
			}
		})
	}
}
