// Package blind paces the blind testers: tests that make random inputs and let a real apiserver judge our verdicts.
//
//	for seed := range blind.Seeds(t, 3) {
//		round(t, rand.New(rand.NewPCG(seed, 0)))
//	}
package blind

import (
	"iter"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"
)

// Seeds yields one seed for each round, and stops after a round that fails, whose seed it logs.
//
// The seeds are 1 to quick. With FUZZTIME set to a duration, they are new ones until that time is up.
// With FUZZSEED set, that is the only one.
func Seeds(t testing.TB, quick int) iter.Seq[uint64] {
	t.Helper()
	return func(yield func(uint64) bool) {
		next := source(t, quick)
		var seed uint64
		rounds := 0
		// Deferred, because t.Fatal in a round does not return here.
		defer func() {
			if t.Failed() && rounds > 0 {
				t.Logf("repeat the last round with FUZZSEED=%d", seed)
			}
			t.Logf("rounds: %d", rounds)
		}()
		for {
			nextSeed, more := next(rounds)
			if !more {
				return
			}
			seed = nextSeed
			rounds++
			if !yield(seed) || t.Failed() {
				return
			}
		}
	}
}

// source returns a function that gives the seed to use after a number of rounds, or false if those were enough.
func source(t testing.TB, quick int) func(rounds int) (uint64, bool) {
	t.Helper()
	if text := os.Getenv("FUZZSEED"); text != "" {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			t.Fatalf("FUZZSEED: %v", err)
		}
		return func(rounds int) (uint64, bool) { return seed, rounds == 0 }
	}
	if text := os.Getenv("FUZZTIME"); text != "" {
		duration, err := time.ParseDuration(text)
		if err != nil {
			t.Fatalf("FUZZTIME: %v", err)
		}
		end := time.Now().Add(duration)
		return func(rounds int) (uint64, bool) { return rand.Uint64(), rounds == 0 || time.Now().Before(end) }
	}
	return func(rounds int) (uint64, bool) { return uint64(rounds) + 1, rounds < quick }
}
