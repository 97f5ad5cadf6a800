package controller

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/glue"
)

// target names an overlay or a pool to report on.
type target struct{ kind, name string }

// verdict is what one evaluation has to say about one object.
type verdict struct {
	object *unstructured.Unstructured
	// result is nil for a pool.
	result *overlay.Result
	// early says that result lacks a pool whose first answer is still expected.
	early bool
	// fault is why the object is undecodable.
	fault error
	// listing is why a pool's types could not be listed.
	listing error
}

type verdicts map[target]verdict

func (v verdicts) targets() []target {
	return slices.SortedFunc(maps.Keys(v), func(a, b target) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name))
	})
}

// evaluate judges every overlay and publishes the outcome. next is when to do
// so again if nothing happens, or zero for never.
func (c *Controller[E]) evaluate(
	ctx context.Context, reader client.Reader, grace time.Duration,
) (_ verdicts, next time.Duration, _ error) {
	c.evaluating.Lock()
	defer c.evaluating.Unlock()
	start := time.Now()

	overlays, err := c.overlays.list(ctx, reader)
	if err != nil {
		return nil, 0, err
	}
	pools, err := c.pools.list(ctx, reader)
	if err != nil {
		return nil, 0, err
	}
	in := overlay.Input{Rules: c.options.Rules, NoCatalog: c.options.Source == nil}
	if in.NoCatalog {
		in.Pools = withoutTypes(pools)
	} else {
		in.Pools, next = c.catalog.refresh(ctx, pools, grace)
	}
	if err := ctx.Err(); err != nil {
		// Listings that a shutdown cut short must not look like empty pools.
		return nil, 0, err
	}
	complete := len(in.Pools) == len(pools)
	snapshot := &glue.Snapshot[E]{Effects: make([]E, len(overlays))}
	for i, d := range overlays {
		o := d.value.overlay
		if d.readable == nil {
			o = overlay.Overlay{Name: d.object.GetName(), Err: d.fault}
		}
		o.WasInConflict = !complete && c.refusals.stands(d.object)
		in.Overlays = append(in.Overlays, o)
		snapshot.Effects[i] = d.value.effects
	}
	if previous := c.current.Load(); previous != nil {
		in.Previous = previous.Snapshot
	}
	snapshot.Snapshot = overlay.Evaluate(in)

	warming := c.catalog.warming()
	if warming > 0 {
		next = min(next, warming)
	}
	all := c.judge(snapshot.Results(), warming > 0, overlays, pools)
	c.refusals.update(all)
	c.measure(all, time.Since(start))
	c.reporter.update(all)
	c.publish(snapshot, in.Overlays)
	return all, next, nil
}

// withoutTypes returns what is known of the pools without a catalog. Of one that does not decode, that is its name.
func withoutTypes(stored []*decoded[overlay.Pool]) []overlay.Pool {
	pools := make([]overlay.Pool, len(stored))
	for i, d := range stored {
		pools[i] = d.value
		pools[i].Name = d.object.GetName()
	}
	return pools
}

// judge pairs each overlay and each pool with what there is to say about it.
func (c *Controller[E]) judge(
	results []overlay.Result, early bool, overlays []*decoded[adapted[E]], pools []*decoded[overlay.Pool],
) verdicts {
	all := make(verdicts, len(overlays)+len(pools))
	for i, result := range results {
		d := overlays[result.Index]
		v := verdict{object: d.object, result: &results[i], early: early, fault: d.fault}
		all[target{c.overlays.kind.Kind, result.Name}] = v
	}
	for _, d := range pools {
		name := d.object.GetName()
		v := verdict{object: d.object, fault: d.fault}
		if err := c.catalog.failure(name); err != nil {
			v.listing = fmt.Errorf("listing the types of %s %s: %w", c.pools.kind.Kind, name, err)
		}
		all[target{c.pools.kind.Kind, name}] = v
	}
	return all
}

// publish hands a snapshot to the hooks, and only then tells the callbacks.
func (c *Controller[E]) publish(snapshot *glue.Snapshot[E], overlays []overlay.Overlay) {
	first := c.current.Swap(snapshot) == nil
	if first {
		close(c.evaluated)
	}
	var inForce []overlay.Overlay
	for _, result := range snapshot.Results() {
		if result.State == overlay.Accepted {
			o := overlays[result.Index]
			o.WasInConflict = false // no part of what it does
			inForce = append(inForce, o)
		}
	}
	changed := first || !reflect.DeepEqual(inForce, c.inForce)
	c.inForce = inForce
	if c.options.OnEvaluate != nil {
		c.options.OnEvaluate(snapshot.Snapshot)
	}
	if changed && c.options.OnChange != nil {
		c.options.OnChange()
	}
}
