package heap

import (
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/onsi/gomega"
)

func TestTheLimitFollowsTheHeapUntilItIsRestored(t *testing.T) {
	g := gomega.NewWithT(t)
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	limitAfterCollecting := func() int64 {
		runtime.GC()
		return debug.SetMemoryLimit(-1)
	}
	before := limitAfterCollecting()
	restore := Pace()
	g.Expect(limitAfterCollecting()).To(gomega.BeEquivalentTo(leastLimit))
	block := make([]byte, leastLimit)
	g.Eventually(limitAfterCollecting, "1m").Should(gomega.BeNumerically(">=", leastLimit*3/2))
	runtime.KeepAlive(block)
	restore()
	g.Expect(limitAfterCollecting()).To(gomega.Equal(before))
}
