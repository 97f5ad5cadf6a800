// Package evaluation judges NodeOverlays on a catalog, by crdsmith's engine or as stock Karpenter would, and gives the
// prices and capacity that result.
package evaluation

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/catalogindex"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/stock"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// Setup is what an evaluation depends on.
type Setup struct {
	Rules overlay.Rules
	// Overlays and Effects are parallel.
	Overlays []overlay.Overlay
	Effects  []nodeoverlay.Effects
	// Pools get their types from Catalog, which may be nil.
	Pools   []overlay.Pool
	Catalog *catalogindex.Index
	// Stock judges as stock Karpenter does.
	Stock bool
}

// Add appends an overlay.
func (s *Setup) Add(object *v1alpha1.NodeOverlay) {
	o, effects := nodeoverlay.Adapt(object)
	s.Overlays = append(s.Overlays, o)
	s.Effects = append(s.Effects, effects)
}

// Evaluation is what a controller would make of a Setup.
type Evaluation struct {
	Setup
	snapshot *overlay.Snapshot
	// answer is nil unless Stock is set.
	answer *stock.Answer
	bare   *Evaluation
	// overlayPriced has the price that AWS's provider takes from an overlay, by instance type.
	overlayPriced map[string]overlayPrice
}

// New evaluates s.
func New(s Setup) *Evaluation {
	s.Pools = slices.Clone(s.Pools)
	for i := range s.Pools {
		s.Pools[i].Types = nil
		if s.Catalog != nil {
			s.Pools[i].Types = s.Catalog.Types(s.Pools[i].Name)
		}
	}
	return evaluate(s, nil)
}

// Probe evaluates made-up overlays in place of e's, so that a caller can ask what they match. They have no effects.
func (e *Evaluation) Probe(overlays []overlay.Overlay) *Evaluation {
	s := e.Setup
	s.Overlays = overlays
	s.Effects = make([]nodeoverlay.Effects, len(overlays))
	return evaluate(s, e.snapshot)
}

// Bare returns the evaluation of the same pools without any overlay.
func (e *Evaluation) Bare() *Evaluation {
	if e.bare == nil {
		e.bare = e.Probe(nil)
	}
	return e.bare
}

func evaluate(s Setup, previous *overlay.Snapshot) *Evaluation {
	e := &Evaluation{Setup: s}
	in := e.Input()
	in.Previous = previous
	if s.Stock {
		e.answer = stock.Evaluate(in)
		e.snapshot = e.answer.Snapshot()
	} else {
		e.snapshot = overlay.Evaluate(in)
	}
	e.findOverlayPrices()
	return e
}

// Input returns the setup as the engine takes it.
func (e *Evaluation) Input() overlay.Input {
	return overlay.Input{
		Rules: e.Rules, Overlays: e.Overlays, Pools: e.Pools, NoCatalog: e.Catalog == nil, Previous: e.snapshot,
	}
}

// CompareWithStock returns stock Karpenter's answer, and why that differs from ours, whichever of the two e holds.
func (e *Evaluation) CompareWithStock() (*stock.Answer, []stock.Departure) {
	ours := e.snapshot
	if e.Stock {
		ours = overlay.Evaluate(e.Input())
	}
	return stock.Compare(e.Input(), ours)
}

// Results returns what became of each overlay, in order of precedence.
func (e *Evaluation) Results() []overlay.Result { return e.snapshot.Results() }

// Pool returns the evaluation's pool with the name of like, or else like itself, with like's types.
func (e *Evaluation) Pool(like overlay.Pool) overlay.Pool {
	for _, pool := range e.Pools {
		if pool.Name == like.Name {
			pool.Types = like.Types
			return pool
		}
	}
	return like
}

// Explain tries every overlay on one type in a pool.
func (e *Evaluation) Explain(pool overlay.Pool, typ *overlay.Type) overlay.Explanation {
	if e.answer != nil {
		return e.answer.Explain(pool, typ)
	}
	return e.snapshot.Explain(pool, typ)
}

// Winners returns the settings in force in a pool.
func (e *Evaluation) Winners(pool overlay.Pool) *overlay.View {
	return e.snapshot.View(e.forSnapshot(pool))
}

func (e *Evaluation) forSnapshot(pool overlay.Pool) overlay.Pool {
	if e.answer != nil {
		return e.answer.Pool(pool)
	}
	return pool
}

// View has the prices and the capacity in one pool. Its methods
// take t, an index into the pool's types, and o, one into that type's offerings.
type View struct {
	nodeoverlay.View
	Pool       overlay.Pool
	evaluation *Evaluation
	launchable func(*overlay.Type, int) bool
}

// View resolves the overlays for a pool whose types are from the evaluation's catalog.
func (e *Evaluation) View(pool overlay.Pool) *View {
	snapshot := &nodeoverlay.Snapshot{Snapshot: e.snapshot, Effects: e.Effects}
	return &View{nodeoverlay.NewView(snapshot, e.forSnapshot(pool)), pool, e, e.Rules.Launchable(pool)}
}

// Entry returns a type as the catalog has it.
func (v *View) Entry(t int) *catalog.InstanceType { return v.evaluation.Catalog.Entry(v.Pool.Types[t]) }

// Offerings returns a type's offerings as the provider would list them, before overlays. The
// caller must not change them.
func (v *View) Offerings(t int) []catalog.Offering { return v.evaluation.offerings(v.Entry(t)) }

// Allows reports whether the pool's own requirements let it launch an offering.
func (v *View) Allows(t, o int) bool { return v.launchable(v.Pool.Types[t], o) }

// AllowsType reports whether the pool's own requirements let it launch some offering of a type.
func (v *View) AllowsType(t int) bool {
	for o := range v.Pool.Types[t].Offerings {
		if v.Allows(t, o) {
			return true
		}
	}
	return false
}

// Resources returns a type's capacity, with what overlays set.
func (v *View) Resources(t int) corev1.ResourceList {
	capacity, _ := v.Capacity(t, BaseResources(v.Entry(t)))
	return capacity
}

// BaseResources returns a type's capacity without overlays.
func BaseResources(entry *catalog.InstanceType) corev1.ResourceList {
	resources := corev1.ResourceList{}
	for name, amount := range entry.Capacity {
		// Reading the catalog has checked each amount.
		resources[corev1.ResourceName(name)] = resource.MustParse(amount)
	}
	return resources
}

// Step is what one overlay does to a price. Only the last step, and the winner's, stop at 0.
type Step struct {
	*overlay.Win
	Change        v1alpha1.PriceChange
	Before, After float64
}

// Steps yields what the winner and then each stacked overlay do to an offering's price.
func (v *View) Steps(t, o int, base float64) iter.Seq[Step] {
	return func(yield func(Step) bool) {
		_, wins := v.PriceStack(t, o, base)
		price := base
		for i, win := range wins {
			step := Step{Win: win, Change: v.evaluation.Effects[win.Index].Price, Before: price}
			step.After = step.Change.Apply(price)
			if win.Stacks && i < len(wins)-1 {
				step.After = step.Change.ApplyUnclamped(price)
			}
			price = step.After
			if !yield(step) {
				return
			}
		}
	}
}
