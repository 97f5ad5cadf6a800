// Package heap paces the garbage collector for commands that make much garbage beside a model that lives to the end.
//
// A high percentage spares a small API most collections, but multiplies the peak of a large one. A memory limit bounds
// that peak, but an API that needs more would be collected without pause. So the limit rises with what is live.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	percent = 400
	// leastLimit leaves room for the program's own pages within a gigabyte.
	leastLimit = 800 << 20
)

// Pace sets the collector's percentage and limit until restore is called, unless the user has set either.
func Pace() (restore func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	percentBefore, limitBefore := debug.SetGCPercent(percent), debug.SetMemoryLimit(leastLimit)
	p := &pacer{}
	p.adjust()
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.stopped = true
		debug.SetGCPercent(percentBefore)
		debug.SetMemoryLimit(limitBefore)
	}
}

type pacer struct {
	mu      sync.Mutex
	stopped bool
}

// adjust runs after each collection.
func (p *pacer) adjust() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(leastLimit, int64(live[0].Value.Uint64())*3/2))
	// The next collection finds this unreachable. It holds a pointer, so that it shares no allocation.
	runtime.AddCleanup(new(*int), (*pacer).adjust, p)
}
