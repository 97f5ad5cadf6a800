package memo_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/memo"
)

func TestEachKeyIsComputedOnce(t *testing.T) {
	g := gomega.NewWithT(t)
	var (
		squares memo.Map[int, int]
		calls   atomic.Int32
		callers sync.WaitGroup
	)
	got := make([]int, 6)
	for i := range got {
		callers.Go(func() {
			key := i % 3
			got[i] = squares.Get(key, func() int {
				calls.Add(1)
				return key * key
			})
		})
	}
	callers.Wait()
	g.Expect(got).To(gomega.Equal([]int{0, 1, 4, 0, 1, 4}))
	g.Expect(calls.Load()).To(gomega.BeEquivalentTo(3))
}

func TestAnErrorIsRemembered(t *testing.T) {
	g := gomega.NewWithT(t)
	var results memo.Fallible[string, int]
	failure := errors.New("no")
	_, err := results.Get("a", func() (int, error) { return 0, failure })
	g.Expect(err).To(gomega.MatchError(failure))

	succeed := func() (int, error) { return 1, nil }
	_, err = results.Get("a", succeed)
	g.Expect(err).To(gomega.MatchError(failure))
	g.Expect(results.Get("b", succeed)).To(gomega.Equal(1))
}
