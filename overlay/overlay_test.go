package overlay_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/overlay"
)

// where parses requirements written as "key Operator value...".
func where(lines ...string) []overlay.Requirement {
	var requirements []overlay.Requirement
	for _, line := range lines {
		words := strings.Fields(line)
		requirements = append(requirements,
			overlay.Requirement{Key: words[0], Operator: overlay.Operator(words[1]), Values: words[2:]})
	}
	return requirements
}

func price(text string) []overlay.Setting {
	return []overlay.Setting{{Slot: overlay.Slot{Effect: "price"}, Text: text, Canonical: text}}
}

func capacity(name, text string) []overlay.Setting {
	return []overlay.Setting{
		{Slot: overlay.Slot{Effect: "capacity", Key: name, Scope: overlay.PerType}, Text: text, Canonical: text},
	}
}

func smallPool() overlay.Pool {
	return overlay.Pool{Name: "default", Requirements: where("team In red"), Types: []*overlay.Type{{
		Name: "small",
		Labels: overlay.Labels{
			{Key: "cpu", Values: []string{"2", "8"}},
			{Key: "gpu"},
			{Key: "disk", Open: where("disk Gt 100")},
		},
		Offerings: []overlay.Labels{overlay.LabelsOf(map[string]string{"zone": "a"}),
			overlay.LabelsOf(map[string]string{"zone": "b", "rack": "r1"})},
	}}}
}

func evaluate(overlays ...overlay.Overlay) *overlay.Snapshot {
	rules := karpenterrules.Default()
	rules.ValueAliases = map[string]map[string]string{"zone": {"first": "a"}}
	return overlay.Evaluate(overlay.Input{Rules: rules, Overlays: overlays, Pools: []overlay.Pool{smallPool()}})
}

func TestMessages(t *testing.T) {
	g := gomega.NewWithT(t)
	const both, one = "matches 2 offerings of 1 type in 1 pool", "matches 1 offering of 1 type in 1 pool"
	const contradiction = "matches nothing: its requirements contradict each other on "
	for requirements, want := range map[string]string{
		"karpenter.sh/nodepool In default": both,
		"zone In a":                        one,
		"zone In first":                    one,
		"rack DoesNotExist":                one,
		"team In red":                      both,
		"team NotIn red":                   "matches nothing",
		"gpu DoesNotExist":                 both,
		"cpu Gt 2; cpu Lte 8":              both,
		"cpu Gt 2; cpu Lt 8":               "matches nothing",
		"disk In 200":                      both,
		"disk Lt 50":                       "matches nothing",
		"disk DoesNotExist":                "matches nothing",
		"os Exists; os NotIn linux":        "matches nothing",
		"os In linux; os In windows":       contradiction + "os",
		"n Gt 9223372036854775807":         contradiction + "n",
		"n Gt 4; n Lt 6; n NotIn 5":        contradiction + "n",

		"karpenter.sh/capacity-type In cheap": "requirement 1: karpenter.sh/capacity-type In [cheap] " +
			"lists none of the known values: on-demand, reserved, spot",
		"karpenter.sh/other Exists": "requirement 1: label karpenter.sh/other " +
			"is reserved for Karpenter's own use",
		"zone Exists; zone In": "requirement 2: zone In needs at least one value",
		"cpu Gt abc":           "requirement 1: cpu Gt needs exactly one value, an integer from 0 up",
		"cpu Gt 1 2":           "requirement 1: cpu Gt needs exactly one value, an integer from 0 up",
		"cpu Near 1": `requirement 1: operator "Near" is not one of ` +
			`In, NotIn, Exists, DoesNotExist, Gt, Lt, Gte, Lte`,
	} {
		r := evaluate(overlay.Overlay{Name: "a", Requirements: where(strings.Split(requirements, ";")...)}).Results()[0]
		g.Expect(r.Message()).To(gomega.Equal(want), requirements)
		g.Expect(r.State == overlay.Invalid).To(gomega.Equal(strings.HasPrefix(want, "requirement")), requirements)
	}
}

func TestInvalidOverlaysClaimNothing(t *testing.T) {
	g := gomega.NewWithT(t)
	s := evaluate(
		overlay.Overlay{Name: "d", Settings: price("4"), Err: errors.New("unreadable")},
		overlay.Overlay{Name: "c", Settings: append(price("3"), capacity("memory", "1")...)},
		overlay.Overlay{Name: "b", Settings: price("2"), Requirements: where("zone NotIn not/valid")},
		overlay.Overlay{Name: "a", Settings: price("1")},
	)
	for i, want := range []string{"unreadable", "capacity[memory] cannot be set by an overlay", `value "not/valid"`} {
		g.Expect(s.Results()[i].State.Reason()).To(gomega.Equal("RuntimeValidation"))
		g.Expect(s.Results()[i].Message()).To(gomega.ContainSubstring(want))
	}
	g.Expect(s.View(smallPool()).Offering(0, 0)).To(gomega.ConsistOf(gomega.HaveField("Index", 3)))
}

func TestHigherWeightWinsCapacity(t *testing.T) {
	g := gomega.NewWithT(t)
	s := evaluate(
		overlay.Overlay{Name: "z", Weight: 1, Settings: capacity("x", "1")},
		overlay.Overlay{Name: "a", Weight: 10, Settings: capacity("x", "10")},
	)
	g.Expect(s.View(smallPool()).Type(0)).To(gomega.ConsistOf(gomega.HaveField("Text", "10")))
}

func TestEveryAcceptedOverlayIsACapacityRival(t *testing.T) {
	g := gomega.NewWithT(t)
	r := evaluate(
		overlay.Overlay{Name: "c", Settings: capacity("x", "1")},
		overlay.Overlay{Name: "b", Settings: capacity("y", "1")},
		overlay.Overlay{Name: "a", Settings: capacity("x", "2")},
	).Results()[2]
	want := "conflicts with c at the same weight: " +
		"c sets capacity[x] to 1 and this overlay to 2, for small in pool default"
	g.Expect(r.Message()).To(gomega.Equal(want))
}

func TestAnEarlierConflictStandsOnlyBesideARival(t *testing.T) {
	g := gomega.NewWithT(t)
	doubtful := overlay.Overlay{Name: "a", Settings: price("1"), WasInConflict: true}
	rival := overlay.Overlay{Name: "b", Settings: price("2"), Requirements: where("team In elsewhere")}
	g.Expect(evaluate(doubtful, rival).Results()[1].Message()).To(gomega.Equal("conflicts with b at the same weight: " +
		"b sets price to 2 and this overlay to 1, " +
		"and an earlier conflict stands until every pool has listed its types"))
	rival.Weight = 1
	g.Expect(evaluate(doubtful, rival).Results()).To(gomega.HaveEach(gomega.HaveField("State", overlay.Accepted)))
}

func TestExplain(t *testing.T) {
	g := gomega.NewWithT(t)
	pool := smallPool()
	e := evaluate(
		overlay.Overlay{Name: "top", Weight: 10, Settings: price("1")},
		overlay.Overlay{Name: "same", Weight: 10, Settings: price("1")},
		overlay.Overlay{Name: "rival", Weight: 10, Settings: price("2"), Requirements: where("zone In a")},
		overlay.Overlay{Name: "low", Weight: 1, Settings: price("3")},
		overlay.Overlay{Name: "miss", Settings: price("4"), Requirements: where("team In red", "zone In b")},
		overlay.Overlay{Name: "broken", Err: errors.New("unreadable")},
	).Explain(pool, pool.Types[0])

	got := fmt.Sprintln(e.Invalid, e.Offerings[0].Slots[0].Winner.Overlay, e.Offerings[0].Misses)
	for _, loss := range e.Offerings[0].Slots[0].Losers {
		got += fmt.Sprintf("%s: %s\n", loss.Overlay, loss.Why)
	}
	want := `[broken] top [{miss 1 zone In [b] [a]}]
same: top has the same weight and comes later in the alphabet
rival: refused for its conflict with same, top
low: weight 1 is below the 10 of top
`
	g.Expect(got).To(gomega.Equal(want))
}

func TestLaunchable(t *testing.T) {
	g := gomega.NewWithT(t)
	rules := karpenterrules.Default()
	for requirement, want := range map[string][2]bool{
		"zone In b":   {false, true},
		"team In red": {true, true},
		"gpu Exists":  {false, false},
		"cpu Gt 4":    {true, true},
	} {
		launchable, typ := rules.Launchable(overlay.Pool{Requirements: where(requirement)}), smallPool().Types[0]
		g.Expect([2]bool{launchable(typ, 0), launchable(typ, 1)}).To(gomega.Equal(want), requirement)
	}
}

// A NodeClaim that belongs to no pool is read as a pool without a name.
func TestAPoolWithoutANameLacksThePoolLabel(t *testing.T) {
	g := gomega.NewWithT(t)
	snapshot := evaluate(
		overlay.Overlay{
			Name: "pooled", Weight: 1, Requirements: where("karpenter.sh/nodepool Exists"), Settings: price("1"),
		},
		overlay.Overlay{Name: "alone", Requirements: where("karpenter.sh/nodepool DoesNotExist"), Settings: price("2")},
	)
	wins := snapshot.View(overlay.Pool{Types: smallPool().Types}).Offering(0, 0)
	g.Expect(wins).To(gomega.ConsistOf(gomega.HaveField("Overlay", "alone")))
}
