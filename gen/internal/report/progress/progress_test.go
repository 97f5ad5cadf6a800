package progress

import (
	"strings"
	"testing"
	"time"
)

type writes chan string

func (w writes) Write(p []byte) (int, error) {
	w <- string(p)
	return len(p), nil
}

func TestLineIsDrawnAsTextAndErased(t *testing.T) {
	out := make(writes, 100)
	line := start(out, 80, time.Millisecond)
	line.Set("checking \x1b[31mWidget")
	if drawn := <-out; !strings.HasPrefix(drawn, "\r\x1b[Kchecking \\x1b[31mWidget (") {
		t.Errorf("drew %q", drawn)
	}
	line.Stop()
	close(out)
	var last string
	for last = range out {
	}
	if last != "\r\x1b[K" {
		t.Errorf("left %q on the terminal", last)
	}
}
