package progress

import (
	"testing"
	"time"

	"github.com/onsi/gomega"
)

type writes chan string

func (w writes) Write(p []byte) (int, error) {
	w <- string(p)
	return len(p), nil
}

func TestLineIsDrawnAsTextAndErased(t *testing.T) {
	g := gomega.NewWithT(t)
	out := make(writes, 100)
	line := start(out, 80, time.Millisecond)
	line.Set("checking \x1b[31mWidget")
	g.Expect(<-out).To(gomega.HavePrefix("\r\x1b[Kchecking \\x1b[31mWidget ("))
	line.Stop()
	close(out)
	var last string
	for last = range out {
	}
	g.Expect(last).To(gomega.Equal("\r\x1b[K"))
}
