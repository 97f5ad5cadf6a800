// Package progress keeps one line of a terminal up to date while a long command runs.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"github.com/crdsmith/crdsmith/internal/text"
)

// Line shows the latest status. It is safe for concurrent use.
type Line struct {
	status  atomic.Pointer[string]
	stop    chan struct{}
	drawing sync.WaitGroup
}

// Start returns a line on w. It stays silent if w is no terminal, and during the first second.
func Start(w io.Writer) *Line {
	if f, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil {
			return start(w, max(width, 60), time.Second)
		}
	}
	return &Line{stop: make(chan struct{})}
}

func start(w io.Writer, width int, quiet time.Duration) *Line {
	const erase = "\r\x1b[K"
	l, began := &Line{stop: make(chan struct{})}, time.Now()
	l.drawing.Go(func() {
		for wait := quiet; ; wait = 200 * time.Millisecond {
			select {
			case <-l.stop:
				if wait != quiet {
					_, _ = io.WriteString(w, erase)
				}
				return
			case <-time.After(wait):
			}
			if status := l.status.Load(); status != nil {
				line := fmt.Sprintf("%s (%s)", text.Line(*status), time.Since(began).Truncate(time.Second))
				_, _ = io.WriteString(w, erase+text.Clip(line, width-1))
			}
		}
	})
	return l
}

// Set replaces the status.
func (l *Line) Set(status string) { l.status.Store(&status) }

// Stop erases the line. Nothing is written after it returns.
func (l *Line) Stop() {
	close(l.stop)
	l.drawing.Wait()
}
