package karpenter

import (
	"maps"
	"sync"
	"testing"
)

// standard is the workload of every benchmark that names no other.
var standard = sync.OnceValue(func() world {
	provider := newCatalogCloud(benchCatalog())
	return world{provider, benchPools(10), benchOverlays(provider, 50)}
})

// reference is Karpenter after one evaluation of the standard workload. That is slow, so it is done once.
var reference = sync.OnceValue(func() *side {
	s := standard().karpenter()
	return must(s, s.reconcile())
})

// expectSameAnswer compares every overlay's state, and every price and resource in every pool.
func expectSameAnswer(b *testing.B, x, y *side) {
	b.Helper()
	if !maps.Equal(x.answer(), y.answer()) {
		b.Fatal("Karpenter and crdsmith give different answers")
	}
}

// reconcileAfterEdits times whole reconciles, each after an edit, and returns the last revision.
func reconcileAfterEdits(b *testing.B, s *side) (revision int) {
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer()
		revision++
		s.revise(b, revision)
		b.StartTimer()
		s.evaluated(b)
	}
	return revision
}

func BenchmarkEvaluate(b *testing.B) {
	b.Run("karpenter", func(b *testing.B) {
		theirs, ours := standard().karpenter().evaluated(b), standard().crdsmith()
		ours.revise(b, reconcileAfterEdits(b, theirs))
		expectSameAnswer(b, theirs, ours.evaluated(b))
	})
	b.Run("crdsmith", func(b *testing.B) { benchmarkOurEvaluation(b, standard()) })
}

func benchmarkOurEvaluation(b *testing.B, w world) {
	s := w.crdsmith().evaluated(b)
	reconcileAfterEdits(b, s)
	s.revise(b, 0)
	expectSameAnswer(b, reference(), s.evaluated(b))
}

func readEachPool(b *testing.B, s *side) {
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		s.read(i % len(s.pools))
	}
}

func BenchmarkRead(b *testing.B) { benchmarkRead(b, false) }

func benchmarkRead(b *testing.B, rebuild bool) {
	defer withRebuild(rebuild)()
	ours := standard().crdsmith().evaluated(b)
	expectSameAnswer(b, reference(), ours)
	b.Run("karpenter", func(b *testing.B) { readEachPool(b, reference()) })
	b.Run("crdsmith", func(b *testing.B) { readEachPool(b, ours) })
}

func withRebuild(rebuild bool) (restore func()) {
	provider := standard().provider.(*catalogCloud)
	provider.rebuild = rebuild
	return func() { provider.rebuild = false }
}

func BenchmarkRetained(b *testing.B) {
	// This also fills the libraries' own caches, which belong to neither side.
	expectSameAnswer(b, reference(), standard().crdsmith().evaluated(b))
	b.Run("karpenter", func(b *testing.B) { reportRetained(b, standard().karpenter) })
	b.Run("crdsmith", func(b *testing.B) { reportRetained(b, func() *side { return standard().crdsmith() }) })
}

func reportRetained(b *testing.B, fresh func() *side) {
	var total int64
	for b.Loop() {
		total += retained(b, fresh())
	}
	b.ReportMetric(float64(total)/float64(b.N), "retained-B")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkFirstEvaluation includes building the index and writing every status.
func BenchmarkFirstEvaluation(b *testing.B) {
	b.ReportAllocs()
	var s *side
	for b.Loop() {
		b.StopTimer()
		s = standard().crdsmith()
		b.StartTimer()
		s.evaluated(b)
	}
	expectSameAnswer(b, reference(), s)
}

// BenchmarkRebuiltOfferings has a provider that makes its offerings anew at each
// call, so that none is recognised by identity. The provider's own time is included.
func BenchmarkRebuiltOfferings(b *testing.B) {
	b.Run("read", func(b *testing.B) { benchmarkRead(b, true) })
	defer withRebuild(true)()
	b.Run("provider-alone", func(b *testing.B) { readEachPool(b, &side{world: standard(), decorated: standard().provider}) })
	b.Run("evaluate", func(b *testing.B) { benchmarkOurEvaluation(b, standard()) })
	b.Run("retained", func(b *testing.B) { reportRetained(b, func() *side { return standard().crdsmith() }) })
}

// BenchmarkLarge has 100 pools and 1,000 overlays. At 200 times the standard work, Karpenter is left out.
func BenchmarkLarge(b *testing.B) {
	provider := newCatalogCloud(benchCatalog())
	w := world{provider, benchPools(100), benchOverlays(provider, 1000)}
	s := w.crdsmith().evaluated(b)
	b.Run("evaluate", func(b *testing.B) { reconcileAfterEdits(b, s) })
	b.Run("read", func(b *testing.B) { readEachPool(b, s) })
	b.Run("retained", func(b *testing.B) { reportRetained(b, func() *side { return w.crdsmith() }) })
}
