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

// multiValued are the keys for which a scenario's types may have several values.
var multiValued = []string{"example.com/cpu", "example.com/disk", "example.com/rack"}

// searchOverlap tries, on each key, each label that a slot could have in the pool.
func searchOverlap(a, b overlay.Overlay, scope overlay.Scope, pool side) bool {
	for key, values := range scenario.Values() {
		values = slices.Concat(values, []string{"0", "3", "5", "other"})
		labels := [][]string{nil}
		stated, isStated := pool[key]
		switch {
		case isStated && key == karpenterrules.PoolLabel:
			labels = [][]string{stated}
		case isStated:
			labels = append(labels, stated)
		case slices.Contains(multiValued, key):
			labels = append(labels, values)
		default:
			labels = slices.AppendSeq(labels, slices.Chunk(values, 1))
		}
		suitsA := func(label []string) bool { return keyHolds(a.Requirements, key, label) }
		suitsB := func(label []string) bool { return keyHolds(b.Requirements, key, label) }
		met := slices.ContainsFunc(labels, func(label []string) bool { return suitsA(label) && suitsB(label) })
		ofOffering := key == karpenterrules.ZoneLabel || key == karpenterrules.CapacityTypeLabel
		if scope == overlay.PerType && ofOffering && !isStated {
			met = slices.ContainsFunc(labels, suitsA) && slices.ContainsFunc(labels, suitsB)
		}
		if !met {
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
		in.Rules.MultiValuedKeys, in.Rules.TypeMayHave = multiValued, nil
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

func TestNoConflictIsMissedWithoutCatalog(t *testing.T) {
	g := gomega.NewWithT(t)
	conflicts := 0
	for seed := range uint64(5 * scenarios) {
		in := draw(seed)
		in.Rules.MultiValuedKeys, in.Rules.TypeMayHave = multiValued, nil
		in.Rules.OfferingKeys = append(in.Rules.OfferingKeys, "example.com/rack")
		all := in.Overlays
		for i := 1; i < len(all); i++ {
			in.Overlays = []overlay.Overlay{all[i-1], all[i]}
			in.Overlays[0].Weight = in.Overlays[1].Weight
			in.NoCatalog = false
			if overlay.Evaluate(in).Results()[1].State != overlay.Conflict {
				continue
			}
			conflicts++
			in.NoCatalog = true
			g.Expect(overlay.Evaluate(in).Results()[1].State).To(gomega.Equal(overlay.Conflict), "seed %d", seed)
		}
	}
	g.Expect(conflicts).To(gomega.BeNumerically(">", 100))
}

func TestWhatSeparatesPricesWithoutCatalog(t *testing.T) {
	const os, arch, pool = karpenterrules.OSLabel, karpenterrules.ArchLabel, karpenterrules.PoolLabel
	labelled := []overlay.Pool{{Name: "p", Labels: map[string]string{os: "linux", arch: "arm64", "team": "web"}}}
	for _, c := range []struct {
		a, b  string
		pools []overlay.Pool
		want  overlay.State
	}{
		{arch + " In arm64", arch + " In amd64", nil, overlay.Accepted},
		{os + " In linux", os + " In windows", nil, overlay.Conflict},
		{os + " In linux", os + " In windows", labelled, overlay.Accepted},
		{os + " In linux", os + " DoesNotExist", nil, overlay.Accepted},
		{karpenterrules.AWSZoneIDLabel + " In az1", karpenterrules.AWSZoneIDLabel + " In az2", nil, overlay.Conflict},
		{arch + " NotIn arm64", "family In m5", labelled, overlay.Conflict},
		{arch + " NotIn arm64", arch + " Exists", labelled, overlay.Accepted},
		{"team NotIn web", "family In m5", labelled, overlay.Accepted},
		{pool + " NotIn p", "family In m5", labelled, overlay.Accepted},
	} {
		got := overlay.Evaluate(overlay.Input{
			Rules: karpenterrules.Default(), NoCatalog: true, Pools: c.pools, Overlays: []overlay.Overlay{
				{Name: "a", Requirements: where(c.a), Settings: price("1")},
				{Name: "b", Requirements: where(c.b), Settings: price("2")},
			},
		}).Results()[1].State
		gomega.NewWithT(t).Expect(got).To(gomega.Equal(c.want), "%+v", c)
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
