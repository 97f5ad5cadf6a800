package overlay_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/testing/scenario"
	"github.com/crdsmith/crdsmith/overlay"
)

const scenarios = 400

// draw returns the scenario for a seed. Two in three have overlays that stack.
func draw(seed uint64) overlay.Input { return scenario.New(seed, scenario.Options{Stack: seed%3 > 0}) }

func winners(s *overlay.Snapshot, pools []overlay.Pool) map[spot]string {
	won := map[spot]string{}
	for _, pool := range pools {
		view := s.View(pool)
		for t, typ := range pool.Types {
			for _, w := range view.Type(t) {
				won[spot{pool.Name, typ.Name, -1, w.Slot}] += w.Overlay
			}
			for o := range typ.Offerings {
				for _, w := range view.Offering(t, o) {
					won[spot{pool.Name, typ.Name, o, w.Slot}] += w.Overlay
				}
			}
		}
	}
	return won
}

func answerOf(s *overlay.Snapshot, pools []overlay.Pool) answer {
	a := answer{Verdicts: map[string]verdict{}, Winners: winners(s, pools)}
	for _, r := range s.Results() {
		v := verdict{State: r.State, Rivals: r.Rivals, Wins: r.Wins}
		if r.Matched != nil {
			v.Matched = *r.Matched
		}
		a.Verdicts[r.Name] = v
	}
	return a
}

func mustEqual[T any](t *testing.T, seed uint64, want, got T) {
	t.Helper()
	if !reflect.DeepEqual(want, got) {
		gomega.NewWithT(t).Expect(got).To(gomega.BeComparableTo(want), "seed %d", seed)
	}
}

func TestAgreesWithModel(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(5 * scenarios) {
		in := draw(seed)
		s := overlay.Evaluate(in)
		want := modelEvaluate(in)
		mustEqual(t, seed, want, answerOf(s, in.Pools))
		for _, r := range s.Results() {
			seen[r.State.String()]++
			if r.Contest != nil && r.Contest.Own.Stacks {
				seen["stacked in conflict"]++
			}
		}
		for _, names := range want.Winners {
			seen[fmt.Sprint(len(names), " applied")]++
		}
	}
	for _, outcome := range []string{"accepted", "invalid", "conflict", "stacked in conflict", "3 applied"} {
		gomega.NewWithT(t).Expect(seen[outcome]).To(gomega.BeNumerically(">=", 10), "too few were %s", outcome)
	}
}

func typeNamed(pool overlay.Pool, name string) *overlay.Type {
	return pool.Types[slices.IndexFunc(pool.Types, func(t *overlay.Type) bool { return t.Name == name })]
}

func TestContestIsReal(t *testing.T) {
	for seed := range uint64(scenarios) {
		in := draw(seed)
		for _, r := range overlay.Evaluate(in).Results() {
			if r.State != overlay.Conflict {
				continue
			}
			c := r.Contest
			pool := in.Pools[slices.IndexFunc(in.Pools, func(p overlay.Pool) bool { return p.Name == c.Place.Pool })]
			typ := typeNamed(pool, c.Place.Type)
			isPlace := func(o overlay.Labels) bool { return slices.Equal(o, c.Place.Offering) }
			at := spot{pool.Name, typ.Name, slices.IndexFunc(typ.Offerings, isPlace), c.Own.Slot}
			own, _ := modelClaims(in.Overlays[r.Index], in.Pools)
			theirs, _ := modelClaims(in.Overlays[c.Rival[0]-'a'], in.Pools)
			mustEqual(t, seed, []overlay.Setting{c.Own, c.Theirs}, []overlay.Setting{own[at], theirs[at]})
		}
	}
}

func shuffled[T any](r *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	r.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func TestOrderDoesNotMatter(t *testing.T) {
	// Offerings move, so name them by their labels.
	describe := func(in overlay.Input) map[string]string {
		s, lines := overlay.Evaluate(in), map[string]string{}
		for _, r := range s.Results() {
			lines[r.Name] = fmt.Sprint(r.State, r.Rivals, r.Wins, r.Contest, r.Matched, r.Contradictions)
		}
		for _, pool := range in.Pools {
			for at, name := range winners(s, []overlay.Pool{pool}) {
				where := fmt.Sprint(at.Pool, at.Type, at.Slot)
				if at.Offering >= 0 {
					where += typeNamed(pool, at.Type).Offerings[at.Offering].String()
				}
				lines[where] = name
			}
		}
		return lines
	}
	for seed := range uint64(scenarios) {
		in, r := draw(seed), rand.New(rand.NewPCG(seed, 1))
		mixed := overlay.Input{Rules: in.Rules, Overlays: shuffled(r, in.Overlays), Pools: shuffled(r, in.Pools)}
		for i := range mixed.Overlays {
			o := &mixed.Overlays[i]
			o.Requirements, o.Settings = shuffled(r, o.Requirements), shuffled(r, o.Settings)
		}
		for i := range mixed.Pools {
			p := &mixed.Pools[i]
			p.Requirements, p.Types = shuffled(r, p.Requirements), shuffled(r, p.Types)
			for j, typ := range p.Types {
				p.Types[j] = &overlay.Type{Name: typ.Name, Labels: typ.Labels, Offerings: shuffled(r, typ.Offerings)}
			}
		}
		mustEqual(t, seed, describe(in), describe(mixed))
	}
}

func TestNewcomersGetTheAcceptedOverlays(t *testing.T) {
	for seed := range uint64(scenarios) {
		in := draw(seed)
		s := overlay.Evaluate(in)
		later := draw(seed + scenarios).Pools
		later[0].Types = in.Pools[0].Types // known types under new pool labels
		var accepted []overlay.Overlay
		for _, r := range s.Results() {
			if r.State == overlay.Accepted {
				accepted = append(accepted, in.Overlays[r.Index])
			}
		}
		mustEqual(t, seed, modelWinners(accepted, later), winners(s, later))
	}
}

func TestPreviousSnapshotChangesNothing(t *testing.T) {
	for seed := range uint64(scenarios) {
		in, other := draw(seed), draw(seed+scenarios)
		want := answerOf(overlay.Evaluate(in), in.Pools)
		for _, pools := range [][]overlay.Pool{in.Pools, in.Pools[:1], other.Pools} {
			other.Pools = pools
			in.Previous = overlay.Evaluate(other)
			mustEqual(t, seed, want, answerOf(overlay.Evaluate(in), in.Pools))
		}
	}
}

func TestExplainAgreesWithModel(t *testing.T) {
	for seed := range uint64(scenarios) {
		in := draw(seed)
		s, pool, got := overlay.Evaluate(in), in.Pools[0], map[spot]string{}
		record := func(typ *overlay.Type, offering int, slots []overlay.SlotExplanation) {
			for _, slot := range slots {
				at := spot{pool.Name, typ.Name, offering, slot.Slot}
				if slot.Winner != nil {
					got[at] = slot.Winner.Overlay
				}
				for _, w := range slot.Stacked {
					got[at] += w.Overlay
				}
			}
		}
		for _, typ := range pool.Types {
			e := s.Explain(pool, typ)
			record(typ, -1, e.Slots)
			for i, offering := range e.Offerings {
				record(typ, i, offering.Slots)
				for _, miss := range offering.Misses {
					requirements := in.Overlays[miss.Overlay[0]-'a'].Requirements
					mustEqual(t, seed, []bool{true, false}, []bool{
						modelMatches(requirements[:miss.Position], pool, typ, typ.Offerings[i]),
						modelMatches(requirements[:miss.Position+1], pool, typ, typ.Offerings[i]),
					})
				}
			}
		}
		mustEqual(t, seed, winners(s, in.Pools[:1]), got)
	}
}

// Run under the race detector, this shows that a snapshot is never written to,
// even while its index is handed on to the next one.
func TestConcurrentReadsAndSwaps(t *testing.T) {
	type published struct {
		snapshot *overlay.Snapshot
		want     map[spot]string
	}
	in := overlay.Input{}
	for seed := uint64(0); len(in.Pools) < 2 || len(in.Pools[0].Types) < 20; seed++ {
		in = draw(seed)
	}
	// Only the first pool is evaluated, so readers also take the path for newcomers.
	pools := in.Pools
	var current atomic.Pointer[published]
	publish := func(seed uint64) {
		in.Overlays, in.Pools = draw(seed).Overlays, pools[:1]
		want := winners(overlay.Evaluate(overlay.Input{Rules: in.Rules, Overlays: in.Overlays, Pools: in.Pools}), pools)
		in.Previous = overlay.Evaluate(in)
		current.Store(&published{in.Previous, want})
	}
	publish(0)
	g := gomega.NewGomega(func(message string, _ ...int) { t.Error(message) })
	var readers sync.WaitGroup
	var done atomic.Bool
	for range 4 {
		readers.Go(func() {
			for first := true; first || !done.Load(); first = false {
				p := current.Load()
				p.snapshot.Explain(pools[0], pools[0].Types[0])
				g.Expect(winners(p.snapshot, pools)).To(gomega.Equal(p.want))
				g.Expect(liveWinners(p.snapshot, pools)).To(gomega.Equal(p.want))
			}
		})
	}
	for seed := range uint64(100) {
		publish(seed)
	}
	done.Store(true)
	readers.Wait()
}
