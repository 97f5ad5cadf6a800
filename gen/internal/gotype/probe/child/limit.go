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

// limited runs work, and reports false if it was still running when it reached a limit.
func limited(work func() reply) (reply, bool) {
	done := make(chan reply, 1)
	started, used := time.Now(), cpuTime()
	go func() { done <- work() }()
	tick := time.NewTicker(10 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case r := <-done:
			return r, true
		case <-tick.C:
		}
		switch {
		case memory() > maxMemory:
			return reply{Outcome: "exhausted", Error: fmt.Sprintf("it uses more than %d MiB of memory", maxMemory>>20)}, false
		case cpuTime()-used > maxCPU:
			return reply{Outcome: "hung", Error: fmt.Sprintf("it does not return within %s of processor time", maxCPU)}, false
		case time.Since(started) > maxWait:
			return reply{Outcome: "hung", Error: fmt.Sprintf("it does not return within %s", maxWait)}, false
		}
	}
}

func memory() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}
