package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const (
	// coalesce is how long a change waits for others to join its evaluation.
	coalesce = 100 * time.Millisecond
	// Both keep a write that hangs from holding up the other overlays.
	writers      = 4
	writeTimeout = 10 * time.Second
)

// SetupWithManager adds both loops to mgr. The overlay kind must be installed,
// and so must the pool kind if there is a [Source].
func (c *Controller[E]) SetupWithManager(mgr manager.Manager) error {
	if err := served(mgr, c.overlays.kind); err != nil {
		return err
	}
	err := served(mgr, c.pools.kind)
	c.pools.absent = meta.IsNoMatchError(err) && c.options.Source == nil
	if err != nil && !c.pools.absent {
		return err
	}
	registerMetrics()
	name := strings.ToLower(c.overlays.kind.Kind)
	if c.reporter.recorder == nil {
		// Core Events are what the roles of existing controllers allow.
		c.reporter.recorder, err = newRecorder(mgr, name+"-controller")
		if err != nil {
			return err
		}
	}
	if err := c.setupEvaluation(mgr, name+"-evaluation"); err != nil {
		return err
	}
	return c.setupReporting(mgr, name+"-status")
}

func served(mgr manager.Manager, kind schema.GroupVersionKind) error {
	_, err := mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("the CRD of %s is not installed: %w", kind.GroupKind(), err)
	}
	return err
}

func (c *Controller[E]) setupEvaluation(mgr manager.Manager, name string) error {
	invalidate := handler.TypedEnqueueRequestsFromMapFunc(func(context.Context, client.Object) []struct{} {
		c.Invalidate()
		return nil
	})
	b := newLoop(mgr, name, false, 1, &c.evaluations, func() []struct{} { return []struct{}{{}} }).
		Watches(newObject(c.overlays.kind), invalidate, builder.WithPredicates(c.overlays.edited()))
	if !c.pools.absent {
		b.Watches(newObject(c.pools.kind), invalidate, builder.WithPredicates(c.pools.edited()))
	}
	for _, object := range c.options.Watches {
		b.Watches(object, invalidate, builder.WithPredicates(predicate.ResourceVersionChangedPredicate{}))
	}
	return b.Complete(reconcile.TypedFunc[struct{}](func(ctx context.Context, _ struct{}) (reconcile.Result, error) {
		all, next, err := c.evaluate(ctx, mgr.GetCache(), listGrace)
		if ctx.Err() != nil {
			return reconcile.Result{}, nil
		}
		for _, t := range all.targets() {
			c.reports.add(t, 0)
		}
		return reconcile.Result{RequeueAfter: next}, err
	}))
}

func (c *Controller[E]) setupReporting(mgr manager.Manager, name string) error {
	// Watching every change restores a status that someone else overwrote.
	self := handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []target {
		return []target{{c.overlays.kind.Kind, o.GetName()}}
	})
	everything := func() []target { return c.reporter.latest.Load().targets() }
	return newLoop(mgr, name, true, writers, &c.reports, everything).
		Watches(newObject(c.overlays.kind), self).
		Complete(reconcile.TypedFunc[target](func(ctx context.Context, t target) (reconcile.Result, error) {
			ctx, cancel := context.WithTimeout(ctx, writeTimeout)
			defer cancel()
			err := c.reporter.reconcile(ctx, mgr.GetCache(), mgr.GetClient().Status(), t)
			// Neither a stale cache nor a shutdown is worth an error in the log.
			if apierrors.IsConflict(err) || errors.Is(err, context.Canceled) {
				return reconcile.Result{RequeueAfter: firstRetry}, nil
			}
			return reconcile.Result{}, err
		}))
}

func (c *Controller[E]) schedule() { c.evaluations.add(struct{}{}, coalesce) }

// newLoop starts to build a loop that t feeds, and that begins with the initial requests.
func newLoop[R comparable](
	mgr manager.Manager, name string, leaderOnly bool, workers int, t *trigger[R], initial func() []R,
) *builder.TypedBuilder[R] {
	log := mgr.GetLogger().WithValues("controller", name)
	connect := func(_ context.Context, queue workqueue.TypedRateLimitingInterface[R]) error {
		t.queue.Store(&queue)
		for _, request := range initial() {
			queue.Add(request)
		}
		return nil
	}
	return builder.TypedControllerManagedBy[R](mgr).
		Named(name).
		WithLogConstructor(func(*R) logr.Logger { return log }).
		WithOptions(runtimecontroller.TypedOptions[R]{
			MaxConcurrentReconciles: workers,
			NeedLeaderElection:      &leaderOnly,
			// The names are fixed, and one process may start several managers.
			SkipNameValidation: new(true),
			RateLimiter:        workqueue.NewTypedItemExponentialFailureRateLimiter[R](firstRetry, lastRetry),
		}).
		WatchesRawSource(source.TypedFunc[R](connect))
}

// trigger adds to a loop's queue. Until the loop starts it drops what it is
// given, which the loop's initial requests cover.
type trigger[R comparable] struct {
	queue atomic.Pointer[workqueue.TypedRateLimitingInterface[R]]
}

func (t *trigger[R]) add(request R, after time.Duration) {
	if queue := t.queue.Load(); queue != nil {
		// Each request brings a try of its own, so a burst of edits in a short outage would run the backoff up.
		(*queue).Forget(request)
		(*queue).AddAfter(request, after)
	}
}
