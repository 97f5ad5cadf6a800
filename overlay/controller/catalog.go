package controller

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/crdsmith/crdsmith/overlay"
)

const (
	// listGrace is how long an evaluation waits for listings. One that takes
	// longer goes on, and brings another evaluation when it ends.
	listGrace   = 2 * time.Second
	listTimeout = time.Minute
	// warmUp is how long after the start a pool's first listing may keep earlier statuses standing.
	warmUp = 30 * time.Second

	firstRetry = 250 * time.Millisecond
	lastRetry  = time.Minute
)

var errSlow = errors.New("the provider has not answered yet")

// catalog holds the last good list of types of each pool.
//
// Each pool has at most one listing under way. If the provider takes 6 seconds
// for one pool, an evaluation waits 2, and goes ahead with that pool's earlier
// types, or without the pool. The listing's end brings the next evaluation,
// which collects the answer. A listing that fails is tried again with backoff.
type catalog struct {
	source   Source
	interval time.Duration
	onLate   func()
	// epoch rises with each reason to ask the source again. The end of a late
	// listing is none, or slow pools would keep each other busy for ever.
	epoch atomic.Uint64
	pools map[string]*poolState
	// warm is when the warm-up ends.
	warm time.Time
}

type poolState struct {
	uid     types.UID
	pool    overlay.Pool
	listed  bool // pool.Types has been good at least once
	err     error
	epoch   uint64 // of the latest listing
	due     time.Time
	backoff time.Duration
	pending *listing
}

type listing struct {
	done  chan struct{}
	late  atomic.Bool
	types []*overlay.Type
	err   error
}

// refresh lists the pools that are due, waits up to grace for them, and returns
// every pool that has types. next is when the first of them is due again.
func (c *catalog) refresh(
	ctx context.Context, stored []*decoded[overlay.Pool], grace time.Duration,
) (pools []overlay.Pool, next time.Duration) {
	if c.warm.IsZero() {
		c.warm = time.Now().Add(warmUp)
	}
	epoch := c.epoch.Load()
	states := make(map[string]*poolState, len(stored))
	var started []*listing
	for _, d := range stored {
		s := c.pools[d.object.GetName()]
		if s == nil || s.uid != d.object.GetUID() {
			s = &poolState{uid: d.object.GetUID()}
		}
		states[d.object.GetName()] = s
		c.collect(s)
		if d.readable == nil {
			continue
		}
		s.pool.Name, s.pool.Labels, s.pool.Requirements = d.value.Name, d.value.Labels, d.value.Requirements
		if s.pending == nil && (s.epoch != epoch || !time.Now().Before(s.due)) {
			s.epoch = epoch
			s.pending = c.start(ctx, Pool{Pool: d.value, Object: d.readable})
			started = append(started, s.pending)
		}
	}
	c.pools = states
	await(ctx, started, grace)

	next = c.interval
	for _, d := range stored {
		s := states[d.object.GetName()]
		c.collect(s)
		if s.listed {
			pools = append(pools, s.pool)
		}
		if s.pending == nil && d.readable != nil {
			next = min(next, max(time.Until(s.due), time.Millisecond))
		}
	}
	return pools, next
}

func (c *catalog) start(ctx context.Context, pool Pool) *listing {
	l := &listing{done: make(chan struct{})}
	go func() {
		defer func() {
			close(l.done)
			if l.late.Load() {
				c.onLate()
			}
		}()
		defer recoverInto(&l.err)
		ctx, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		l.types, l.err = c.source(ctx, pool)
	}()
	return l
}

func await(ctx context.Context, listings []*listing, grace time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	for _, l := range listings {
		select {
		case <-l.done:
		case <-ctx.Done():
			l.late.Store(true)
		}
	}
}

// collect takes over the outcome of a pool's listing, if that has ended.
func (c *catalog) collect(s *poolState) {
	l := s.pending
	if l == nil {
		return
	}
	select {
	case <-l.done:
	default:
		if s.err == nil {
			s.err = errSlow
		}
		return
	}
	s.pending = nil
	s.err = l.err
	if l.err != nil {
		s.backoff = min(max(2*s.backoff, firstRetry), lastRetry)
		s.due = time.Now().Add(s.backoff)
		return
	}
	s.pool.Types = l.types
	s.listed = true
	s.backoff = 0
	s.due = time.Now().Add(c.interval)
}

// warming returns how much of the warm-up is left, if some pool has yet to give its first answer, and otherwise 0.
func (c *catalog) warming() time.Duration {
	for _, s := range c.pools {
		if !s.listed && errors.Is(s.err, errSlow) {
			return max(time.Until(c.warm), 0)
		}
	}
	return 0
}

// failure returns why a pool's latest listing gave no types, or nil.
func (c *catalog) failure(pool string) error {
	if s := c.pools[pool]; s != nil {
		return s.err
	}
	return nil
}
