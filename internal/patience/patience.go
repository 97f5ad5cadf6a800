// Package patience measures how long work has had a chance to run.
//
// Go's timers run on while a process is stopped, frozen with its container or held
// in a debugger. An ordinary time-out then fires at once, and blames work that never
// got its turn. Here time is added up in short steps, and a long gap between two
// steps counts as one step.
package patience

import (
	"context"
	"time"
)

// step is the most that the time between two readings of a Stopwatch counts for.
const step = 50 * time.Millisecond

// A Stopwatch measures time, but for the pauses of the process. It is for one goroutine.
type Stopwatch struct {
	lastRead time.Time
	elapsed  time.Duration
}

// Start returns a running Stopwatch.
func Start() *Stopwatch { return &Stopwatch{lastRead: time.Now()} }

// Elapsed returns the time since Start. Call it at least every 50 ms: it takes a longer gap for a pause.
func (s *Stopwatch) Elapsed() time.Duration {
	now := time.Now()
	s.elapsed += min(now.Sub(s.lastRead), step)
	s.lastRead = now
	return s.elapsed
}

// Wait receives from done. It reports false if ctx ends first, or if the process has run for limit with nothing sent.
func Wait[T any](ctx context.Context, limit time.Duration, done <-chan T) (T, bool) {
	stopwatch := Start()
	ticker := time.NewTicker(step)
	defer ticker.Stop()
	var none T
	for {
		// Reading before the select gives the work one more try after its time is up.
		lastTry := stopwatch.Elapsed() >= limit
		select {
		case result := <-done:
			return result, true
		case <-ctx.Done():
			return none, false
		case <-ticker.C:
		}
		if lastTry && len(done) == 0 {
			return none, false
		}
	}
}
