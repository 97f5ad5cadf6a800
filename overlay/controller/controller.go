// Package controller keeps an overlay API's evaluation current, and reports it.
//
// A [Controller] runs two loops. Evaluation runs on every replica, so that
// hooks work whoever leads: it reads overlays, pools and the provider's catalog,
// and publishes a snapshot. Reporting runs on the leader alone: it writes each
// overlay's status and Events, and retries each on its own. No write can delay
// an evaluation.
//
// Objects are read as unstructured and decoded one by one. One that does not
// decode stalls nothing, and the manager's scheme may hold other Go types for
// the same kinds, or none.
//
// Programs call the New of a generated reconciler package, not [New] itself.
package controller

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/glue"
)

// API is what generated code knows about an overlay kind O, its pool kind P and its effects E.
type API[O, P, E any] struct {
	Overlay, Pool schema.GroupVersionKind
	Adapt         func(*O) (overlay.Overlay, E)
	AdaptPool     func(*P) overlay.Pool
	Counts        CountFields
	// PoolMetadata says that AdaptPool reads metadata.labels, whose changes leave the generation alone.
	PoolMetadata bool
}

// CountFields holds the JSON names of the counts in status. An empty one is not written.
type CountFields struct {
	Pools, Types, Offerings string
}

// Pool is a pool whose types the controller asks for.
type Pool struct {
	overlay.Pool
	// Object is the stored pool. It must not be changed.
	Object *unstructured.Unstructured
}

// Source lists the types that a pool offers, without overlays. It is called for
// several pools at once. If it fails, panics or hangs, the pool keeps its last
// good list, and nothing else is affected.
type Source func(ctx context.Context, pool Pool) ([]*overlay.Type, error)

// Options configure a controller. The zero value works.
type Options struct {
	Rules overlay.Rules
	// Source is the provider's catalog. Without one, conflicts are judged from
	// requirements and the pools' own labels, and nothing is counted.
	Source Source
	// Watches are further kinds whose changes may change the catalog.
	Watches []client.Object
	// Interval is how often Source is asked when nothing else happens. The default is 5 minutes.
	Interval time.Duration
	// Wait is how long hooks wait for the first evaluation, counted from the
	// first one that asks. The default is 5 seconds.
	Wait time.Duration
	// Observe turns status writes off. Events and metrics remain.
	Observe bool
	// Yield leaves alone each status in which another controller has written its
	// verdict. Set it if this controller's hooks are not the ones that schedule.
	Yield bool
	// Recorder takes the Events. The default sends them through the manager's connection.
	Recorder record.EventRecorder
	// OnEvaluate is called after each evaluation, on every replica.
	OnEvaluate func(*overlay.Snapshot)
	// OnChange is called after the first evaluation, and after each that
	// changes the overlays in force. Hooks already see the change by then.
	OnChange func()
}

const (
	defaultInterval = 5 * time.Minute
	defaultWait     = 5 * time.Second
)

// Controller evaluates the overlays of one API. It is the [glue.Source] of that API's hooks.
type Controller[E any] struct {
	options  Options
	overlays *decoder[adapted[E]]
	pools    *decoder[overlay.Pool]
	catalog  *catalog
	reporter *reporter

	evaluating sync.Mutex
	current    atomic.Pointer[glue.Snapshot[E]]
	inForce    []overlay.Overlay
	refusals   refusals
	evaluated  chan struct{} // closed by the first evaluation
	waitEnds   func() time.Time

	evaluations trigger[struct{}]
	reports     trigger[target]
}

// New returns a controller that does nothing until [Controller.SetupWithManager] or [Controller.Sync].
func New[O, P, E any](api API[O, P, E], options Options) *Controller[E] {
	adapt := func(object *O) (a adapted[E]) {
		a.overlay, a.effects = api.Adapt(object)
		return a
	}
	c := &Controller[E]{
		options:   options,
		overlays:  newDecoder(api.Overlay, adapt),
		pools:     newDecoder(api.Pool, api.AdaptPool),
		reporter:  newReporter(api.Overlay, api.Counts, options),
		evaluated: make(chan struct{}),
		waitEnds:  sync.OnceValue(func() time.Time { return time.Now().Add(cmp.Or(options.Wait, defaultWait)) }),
	}
	c.pools.readsLabels = api.PoolMetadata
	interval := cmp.Or(options.Interval, defaultInterval)
	c.catalog = &catalog{source: options.Source, interval: interval, onLate: c.schedule}
	return c
}

// Current returns the latest evaluation, without a lock. Before the first it
// waits briefly, and then returns [glue.ErrUnevaluated], never a context's error.
func (c *Controller[E]) Current(ctx context.Context) (*glue.Snapshot[E], error) {
	if s := c.current.Load(); s != nil {
		return s, nil
	}
	select {
	case <-c.evaluated:
		return c.current.Load(), nil
	case <-ctx.Done():
	case <-time.After(time.Until(c.waitEnds())):
	}
	return nil, glue.ErrUnevaluated
}

// Ready returns [glue.ErrUnevaluated] until the first evaluation has finished. It never waits.
func (c *Controller[E]) Ready() error {
	if c.current.Load() == nil {
		return glue.ErrUnevaluated
	}
	return nil
}

// Invalidate says that the catalog has changed. It returns at once; the next
// evaluation asks [Options.Source] again.
func (c *Controller[E]) Invalidate() {
	c.catalog.epoch.Add(1)
	c.schedule()
}

// Sync does one whole reconcile without a manager: it evaluates, then reports on
// every object. It carries on past failed listings and writes, and returns them all.
func (c *Controller[E]) Sync(ctx context.Context, cl client.Client) error {
	c.catalog.epoch.Add(1)
	verdicts, _, err := c.evaluate(ctx, cl, listTimeout)
	if err != nil {
		return err
	}
	var errs []error
	for _, t := range verdicts.targets() {
		errs = append(errs, verdicts[t].listing, c.reporter.report(ctx, cl.Status(), t, verdicts[t].object))
	}
	return errors.Join(errs...)
}
