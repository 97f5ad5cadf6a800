package main

import (
	"fmt"
	"runtime/metrics"
	"time"
)

// The limits of one request. Processor time is the main one, so that a busy machine finds no hangs.
const (
	maxCPU    = time.Second
	maxWait   = 15 * time.Second
	maxMemory = 512 << 20
)

// longestTick is the most that the time between two ticks counts for. A longer gap means that the
// process was stopped, which is no fault of the work.
const longestTick = 50 * time.Millisecond

// limited runs work, and reports false if it was still running when it reached a limit.
func limited(work func() reply) (reply, bool) {
	done := make(chan reply, 1)
	lastTick, cpuBefore := time.Now(), cpuTime()
	go func() { done <- work() }()
	tick := time.NewTicker(10 * time.Millisecond)
	defer tick.Stop()
	var waited time.Duration
	for {
		select {
		case r := <-done:
			return r, true
		case <-tick.C:
		}
		gap := time.Since(lastTick)
		lastTick = lastTick.Add(gap)
		if gap > longestTick { // The user's module may be too old for min.
			gap = longestTick
		}
		waited += gap

		switch {
		case memory() > maxMemory:
			return failure("exhausted", "it uses more than %d MiB of memory", maxMemory>>20), false
		case cpuTime()-cpuBefore > maxCPU:
			return failure("hung", "it does not return within %s of processor time", maxCPU), false
		case waited > maxWait:
			return failure("hung", "it does not return within %s", maxWait), false
		}
	}
}

func failure(outcome, format string, args ...interface{}) reply {
	return reply{Outcome: outcome, Error: fmt.Sprintf(format, args...)}
}

func memory() uint64 {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(heap)
	return heap[0].Value.Uint64() + heap[1].Value.Uint64()
}
