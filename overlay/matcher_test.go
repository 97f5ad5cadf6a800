package overlay_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/overlay"
)

// live reads the engine's own labels as a provider's.
type live overlay.Labels

func (labels live) Label(key string) overlay.LiveLabel {
	for _, l := range labels {
		if stable(l.Key) == key {
			return liveLabel{l}
		}
	}
	return nil
}

type liveLabel struct{ label *overlay.Label }

func (l liveLabel) Values() []string {
	return slices.Compact(slices.Sorted(slices.Values(l.label.Values)))
}
func (l liveLabel) Open() []overlay.Requirement { return l.label.Open }

func (l liveLabel) Len() int {
	if len(l.label.Open) > 0 {
		return -1
	}
	return len(l.Values())
}

func (l liveLabel) Has(value string) bool {
	if len(l.label.Open) > 0 {
		return keyHolds(l.label.Open, l.label.Key, []string{value})
	}
	return slices.Contains(l.label.Values, value)
}

func liveWinners(s *overlay.Snapshot, pools []overlay.Pool) map[spot]string {
	won := map[spot]string{}
	for _, pool := range pools {
		m := s.Matcher(pool)
		for _, typ := range pool.Types {
			if m == nil || !m.StartType(live(typ.Labels)) {
				continue
			}
			for o, offering := range typ.Offerings {
				for _, w := range m.Offering(live(offering)) {
					won[spot{pool.Name, typ.Name, o, w.Slot}] += w.Overlay
				}
			}
			for _, w := range m.Type() {
				won[spot{pool.Name, typ.Name, -1, w.Slot}] += w.Overlay
			}
		}
	}
	return won
}

// openSome makes some labels of the types open.
func openSome(r *rand.Rand, pools []overlay.Pool) {
	for _, typ := range pools[0].Types {
		for _, l := range typ.Labels {
			if stable(l.Key) == l.Key && r.IntN(6) == 0 {
				operator := []string{" Exists", " Gt 1", " Lt 3", " NotIn ssd a 2"}[r.IntN(4)]
				*l = overlay.Label{Key: l.Key, Open: where(l.Key + operator)}
			}
		}
	}
}

func TestMatcherAgreesWithView(t *testing.T) {
	for seed := range uint64(3 * scenarios) {
		in := draw(seed)
		// More overlays than one word has bits, at weights that let most of them in.
		for more := uint64(1); seed%40 == 0 && len(in.Overlays) < 100; more++ {
			for _, o := range draw(seed + more).Overlays {
				o.Name, o.Weight = fmt.Sprint(o.Name, more), int64(len(in.Overlays))
				in.Overlays = append(in.Overlays, o)
			}
		}
		if seed%4 == 0 {
			openSome(rand.New(rand.NewPCG(seed, 2)), in.Pools)
		}
		s := overlay.Evaluate(in)
		for _, pools := range [][]overlay.Pool{in.Pools, draw(seed + 1).Pools} {
			mustEqual(t, seed, winners(s, pools), liveWinners(s, pools))
		}
	}
}

func TestMatcherNoticesAConflictThatTheEvaluationLacked(t *testing.T) {
	g := gomega.NewWithT(t)
	m := evaluate(
		overlay.Overlay{Name: "a", Settings: price("1"), Requirements: where("zone In c")},
		overlay.Overlay{Name: "b", Settings: price("2")},
	).Matcher(smallPool())
	for _, zone := range []string{"a", "c"} {
		g.Expect(m.StartType(live{})).To(gomega.BeTrue())
		wins := m.Offering(live(overlay.LabelsOf(map[string]string{"zone": zone})))
		g.Expect(wins).To(gomega.ConsistOf(gomega.HaveField("Overlay", "b")))
		g.Expect(m.Contested()).To(gomega.Equal(zone == "c"))
	}
}
