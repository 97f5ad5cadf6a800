package patience_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/patience"
)

func TestStopwatchLeavesOutPauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := gomega.NewWithT(t)
		stopwatch := patience.Start()
		time.Sleep(10 * time.Millisecond)
		g.Expect(stopwatch.Elapsed()).To(gomega.Equal(10 * time.Millisecond))
		time.Sleep(time.Hour)
		g.Expect(stopwatch.Elapsed()).To(gomega.Equal(60 * time.Millisecond))
	})
}

func TestWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := gomega.NewWithT(t)
		done := make(chan string, 1)
		time.AfterFunc(2*time.Second, func() { done <- "late" })

		ended, cancel := context.WithCancel(t.Context())
		cancel()
		_, finished := patience.Wait(ended, time.Hour, done)
		g.Expect(finished).To(gomega.BeFalse(), "the context has ended")

		_, finished = patience.Wait(t.Context(), time.Second, done)
		g.Expect(finished).To(gomega.BeFalse(), "the limit comes first")

		result, finished := patience.Wait(t.Context(), time.Second, done)
		g.Expect(finished).To(gomega.BeTrue())
		g.Expect(result).To(gomega.Equal("late"))
	})
}
