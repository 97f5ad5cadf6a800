package overlay_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdsmith/crdsmith/internal/testing/scenario"
	"github.com/crdsmith/crdsmith/overlay"
)

const scenarios = 400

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
		t.Fatalf("seed %d (-want +got):\n%s", seed, cmp.Diff(want, got))
	}
}

func TestAgreesWithModel(t *testing.T) {
	seen := map[overlay.State]int{}
	for seed := range uint64(scenarios) {
		in := scenario.New(seed, scenario.Options{})
		s := overlay.Evaluate(in)
		mustEqual(t, seed, modelEvaluate(in), answerOf(s, in.Pools))
		for _, r := range s.Results() {
			seen[r.State]++
		}
	}
	for _, state := range []overlay.State{overlay.Accepted, overlay.Invalid, overlay.Conflict} {
		if seen[state] < 20 {
			t.Errorf("only %d overlays were %s, so the scenarios prove little", seen[state], state)
		}
	}
}

func TestContestIsReal(t *testing.T) {
	for seed := range uint64(scenarios) {
		in := scenario.New(seed, scenario.Options{})
		for _, r := range overlay.Evaluate(in).Results() {
			if r.State != overlay.Conflict {
				continue
			}
			c := r.Contest
			pool := in.Pools[slices.IndexFunc(in.Pools, func(p overlay.Pool) bool { return p.Name == c.Place.Pool })]
			typ := pool.Types[slices.IndexFunc(pool.Types, func(t *overlay.Type) bool { return t.Name == c.Place.Type })]
			at := spot{pool.Name, typ.Name, slices.IndexFunc(typ.Offerings, func(o overlay.Labels) bool { return slices.Equal(o, c.Place.Offering) }), c.Own.Slot}
			own, _ := modelClaims(in.Overlays[r.Index], in.Pools)
			theirs, _ := modelClaims(in.Overlays[slices.IndexFunc(in.Overlays, func(o overlay.Overlay) bool { return o.Name == c.Rival })], in.Pools)
			mustEqual(t, seed, []string{c.Own.Canonical, c.Theirs.Canonical}, []string{own[at], theirs[at]})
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
					where += pool.Types[slices.IndexFunc(pool.Types, func(t *overlay.Type) bool { return t.Name == at.Type })].Offerings[at.Offering].String()
				}
				lines[where] = name
			}
		}
		return lines
	}
	for seed := range uint64(scenarios) {
		in, r := scenario.New(seed, scenario.Options{}), rand.New(rand.NewPCG(seed, 1))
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
		in := scenario.New(seed, scenario.Options{})
		s := overlay.Evaluate(in)
		later := scenario.New(seed+scenarios, scenario.Options{}).Pools
		later[0].Types = in.Pools[0].Types // known types under new pool labels
		want := map[spot]string{}
		for _, r := range slices.Backward(s.Results()) {
			if claims, _ := modelClaims(in.Overlays[r.Index], later); r.State == overlay.Accepted {
				for at := range claims {
					want[at] = r.Name
				}
			}
		}
		mustEqual(t, seed, want, winners(s, later))
	}
}

func TestPreviousSnapshotChangesNothing(t *testing.T) {
	for seed := range uint64(scenarios) {
		in, other := scenario.New(seed, scenario.Options{}), scenario.New(seed+scenarios, scenario.Options{})
		want := answerOf(overlay.Evaluate(in), in.Pools)
		for _, pools := range [][]overlay.Pool{in.Pools, in.Pools[:1], other.Pools} {
			other.Pools = pools
			in.Previous = overlay.Evaluate(other)
			mustEqual(t, seed, want, answerOf(overlay.Evaluate(in), in.Pools))
		}
	}
}

// Without a catalog, requirements overlap if on each key some value, or none, meets both lists.
func TestWithoutCatalogAgreesWithSearch(t *testing.T) {
	universe := scenario.Values()
	overlap := func(a, b overlay.Overlay) bool {
		both := slices.Concat(a.Requirements, b.Requirements)
		for key, values := range universe {
			if !keyHolds(both, key, nil) && !keyHolds(both, key, slices.Concat(values, []string{"0", "3", "5", "other"})) {
				return false
			}
		}
		return true
	}
	for seed := range uint64(5 * scenarios) {
		in := scenario.New(seed, scenario.Options{})
		in.NoCatalog = true
		want := map[string]verdict{}
		var accepted []overlay.Overlay
		for _, o := range inOrder(in.Overlays) {
			var v verdict
			for _, earlier := range slices.Backward(accepted) {
				differ := slices.ContainsFunc(o.Settings, func(a overlay.Setting) bool {
					return slices.ContainsFunc(earlier.Settings, func(b overlay.Setting) bool { return a.Slot == b.Slot && a.Canonical != b.Canonical })
				})
				if differ && earlier.Weight == o.Weight && overlap(o, earlier) {
					v.State, v.Rivals = overlay.Conflict, append(v.Rivals, earlier.Name)
				}
			}
			if modelInvalid(o) {
				v = verdict{State: overlay.Invalid}
			}
			if want[o.Name] = v; v.State == overlay.Accepted {
				accepted = append(accepted, o)
			}
		}
		mustEqual(t, seed, want, answerOf(overlay.Evaluate(in), nil).Verdicts)
	}
}

func TestExplainAgreesWithModel(t *testing.T) {
	for seed := range uint64(scenarios) {
		in := scenario.New(seed, scenario.Options{})
		s, pool, got := overlay.Evaluate(in), in.Pools[0], map[spot]string{}
		record := func(typ *overlay.Type, offering int, slots []overlay.SlotExplanation) {
			for _, slot := range slots {
				if slot.Winner != nil {
					got[spot{pool.Name, typ.Name, offering, slot.Slot}] = slot.Winner.Overlay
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
		in = scenario.New(seed, scenario.Options{})
	}
	// Only the first pool is evaluated, so readers also take the path for newcomers.
	pools := in.Pools
	var current atomic.Pointer[published]
	publish := func(seed uint64) {
		in.Overlays, in.Pools = scenario.New(seed, scenario.Options{}).Overlays, pools[:1]
		want := winners(overlay.Evaluate(overlay.Input{Rules: in.Rules, Overlays: in.Overlays, Pools: in.Pools}), pools)
		in.Previous = overlay.Evaluate(in)
		current.Store(&published{in.Previous, want})
	}
	publish(0)
	var readers sync.WaitGroup
	var done atomic.Bool
	for range 4 {
		readers.Go(func() {
			for first := true; first || !done.Load(); first = false {
				p := current.Load()
				p.snapshot.Explain(pools[0], pools[0].Types[0])
				if !reflect.DeepEqual(p.want, winners(p.snapshot, pools)) {
					t.Error("a snapshot gave another answer under concurrent use")
					return
				}
			}
		})
	}
	for seed := range uint64(100) {
		publish(seed)
	}
	done.Store(true)
	readers.Wait()
}
