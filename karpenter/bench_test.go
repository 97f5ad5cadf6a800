//go:build unix

package karpenter

import (
	"maps"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
)

// These benchmarks run on one core and count the process's CPU time, so that the
// garbage collector's share is in the figures and other programs' load is not.
// Each does its own rounds: run them with -benchtime 1x.

var benchCloud = sync.OnceValue(func() *catalogCloud { return newCatalogCloud(benchCatalog()) })

func tenPools(overlays []*v1alpha1.NodeOverlay) world {
	return world{benchCloud(), benchPools(10), overlays}
}

func standard() world { return tenPools(benchOverlays(benchCloud(), 50)) }

func cpuTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// costs returns the CPU time of one call of each function, in milliseconds. The
// functions take turns, for long enough that each pays for many garbage collections.
func costs(works ...func()) []float64 {
	const turns, turn = 4, 400 * time.Millisecond
	spent, calls := make([]float64, len(works)), make([]float64, len(works))
	for range turns {
		for i, work := range works {
			start := cpuTime()
			for cpuTime()-start < turn {
				work()
				calls[i]++
			}
			spent[i] += (cpuTime() - start).Seconds() * 1000
		}
	}
	for i := range spent {
		spent[i] /= calls[i]
	}
	return spent
}

// reads returns a function that reads each pool in turn.
func (s *side) reads() func() {
	next := 0
	return func() {
		s.read(next % len(s.pools))
		next++
	}
}

// edits returns a function that edits an overlay and reconciles.
func (s *side) edits(b *testing.B) func() {
	revision := 0
	return func() {
		revision++
		s.revise(b, revision)
		s.evaluated(b)
	}
}

// held evaluates for the first time, and returns the megabytes that stay on the heap and the milliseconds taken.
func (s *side) held(b *testing.B) (megabytes, milliseconds float64) {
	bytes := retained(s, func() {
		start := cpuTime()
		s.evaluated(b)
		milliseconds = (cpuTime() - start).Seconds() * 1000
	})
	return float64(bytes) / 1e6, milliseconds
}

// row runs a sub-benchmark on one core, and reports its figures in place of a time for the whole.
func row(b *testing.B, name string, measure func(*testing.B) map[string]float64) {
	b.Run(name, func(b *testing.B) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		var figures map[string]float64
		for b.Loop() {
			figures = measure(b)
		}
		b.ReportMetric(0, "ns/op")
		for unit, figure := range figures {
			b.ReportMetric(figure, unit)
		}
	})
}

func beside(unit string, theirs, ours float64) map[string]float64 {
	return map[string]float64{"karpenter-" + unit: theirs, "crdsmith-" + unit: ours, "times-less": theirs / ours}
}

// expectSameAnswer compares every overlay's state, and every price and resource in every pool.
func expectSameAnswer(b *testing.B, x, y *side) {
	b.Helper()
	if !maps.Equal(x.answer(), y.answer()) {
		b.Fatal("Karpenter and crdsmith give different answers")
	}
}

func readsBeside(b *testing.B, theirs *side) map[string]float64 {
	ours := theirs.crdsmith().evaluated(b)
	expectSameAnswer(b, theirs, ours)
	cost := costs(theirs.reads(), ours.reads())
	return beside("ms", cost[0], cost[1])
}

func BenchmarkBesideKarpenter(b *testing.B) {
	for _, workload := range []struct {
		name     string
		overlays []*v1alpha1.NodeOverlay
	}{
		{"no-overlay", nil},
		{"3-narrow", narrowOverlays(benchCloud())},
		{"10-broad-prices", broadPrices()},
		{"10-broad-mixed", broadOverlays(benchCloud())},
	} {
		row(b, "read-"+workload.name, func(b *testing.B) map[string]float64 {
			return readsBeside(b, tenPools(workload.overlays).karpenter().evaluated(b))
		})
	}

	// Karpenter's evaluation of fifty overlays is slow, so one serves all the
	// rows below. It keeps nothing from one to the next, so its first costs what any does.
	var megabytes, milliseconds float64
	reference := func(b *testing.B) *side {
		// A small run of each side fills the libraries' own caches, which belong to neither.
		small := tenPools(narrowOverlays(benchCloud())[:1])
		small.pools = small.pools[:1]
		expectSameAnswer(b, small.karpenter().evaluated(b), small.crdsmith().evaluated(b))
		s := standard().karpenter()
		megabytes, milliseconds = s.held(b)
		return s
	}
	theirs := sync.OnceValue(func() *side { return reference(b) })
	row(b, "read-50", func(b *testing.B) map[string]float64 { return readsBeside(b, theirs()) })
	row(b, "evaluate-50", func(b *testing.B) map[string]float64 {
		karpenter, ours := theirs(), standard().crdsmith().evaluated(b)
		// The edit is the user's work, and Karpenter's figure lacks it too.
		cost := costs(ours.edits(b), func() { ours.revise(b, 1) })
		ours.revise(b, 0)
		expectSameAnswer(b, karpenter, ours.evaluated(b))
		return beside("ms", milliseconds, cost[0]-cost[1])
	})
	row(b, "heap-50", func(b *testing.B) map[string]float64 {
		theirs()
		ours, _ := standard().crdsmith().held(b)
		return beside("MB", megabytes, ours)
	})
	row(b, "read-50-rebuilt", func(b *testing.B) map[string]float64 {
		karpenter := theirs()
		benchCloud().rebuild = true
		defer func() { benchCloud().rebuild = false }()
		return readsBeside(b, karpenter)
	})
}

// BenchmarkAlone leaves Karpenter out, which would take an hour for 100 pools and 1,000 overlays.
func BenchmarkAlone(b *testing.B) {
	figures := func(b *testing.B, w world) map[string]float64 {
		s := w.crdsmith()
		megabytes, first := s.held(b)
		cost := costs(s.edits(b), s.reads())
		return map[string]float64{
			"first-evaluation-ms": first, "evaluation-ms": cost[0], "read-ms": cost[1], "MB": megabytes,
		}
	}
	row(b, "50", func(b *testing.B) map[string]float64 { return figures(b, standard()) })
	row(b, "1000-in-100-pools", func(b *testing.B) map[string]float64 {
		return figures(b, world{benchCloud(), benchPools(100), benchOverlays(benchCloud(), 1000)})
	})
}
