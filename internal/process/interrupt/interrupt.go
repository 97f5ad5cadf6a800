// Package interrupt ends a program promptly and cleanly on SIGINT or SIGTERM, whatever it is doing.
//
// Much of crdsmith's time goes to libraries that take no context, such as the package loader and
// CEL. So a signal does not wait for the command. It ends the child processes and removes the
// temporary files from outside, and waits only for work that Shield protects.
package interrupt

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/crdsmith/crdsmith/internal/process"
)

// ErrSignal means that a signal came before the command had finished.
var ErrSignal = errors.New("stopped by a signal")

// grace is how long a cancelled command has to run its deferred calls.
const grace = 100 * time.Millisecond

// shielded is held for reading by each call of Shield.
var shielded sync.RWMutex

// received is never read from, so it is full from the first signal on.
var received = make(chan os.Signal, 1)

// Err returns an error if a signal has come or ctx is cancelled. It knows sooner than ctx does:
// Ctrl-C also kills the children, and the command may see one die before it is cancelled.
func Err(ctx context.Context) error {
	if len(received) > 0 {
		return ErrSignal
	}
	return ctx.Err()
}

// Run returns the exit code of command, or ErrSignal. In that case command may still be running,
// with its context cancelled, and the caller must exit.
func Run(command func(context.Context) int) (int, error) {
	// Signals after the first change nothing: `go tool` passes on the one that the terminal has sent already.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	signal.Notify(received, os.Interrupt, syscall.SIGTERM)
	confineTemporaryFiles()
	defer removeTemporaryFiles()

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	finished := make(chan int, 1)
	go func() { finished <- command(ctx) }()
	select {
	case code := <-finished:
		return code, Err(ctx)
	case <-signals:
	}

	// Cancelling kills some children, so their own children must be found before that.
	children := process.SuspendDescendants()
	cancel()
	kill(children)
	select {
	case <-finished:
	case <-time.After(grace):
		kill(process.SuspendDescendants())
	}
	shielded.Lock()
	defer shielded.Unlock()
	return 0, ErrSignal
}

func kill(pids []int) {
	for _, pid := range pids {
		process.Kill(pid)
	}
}

// Shield runs a short piece of work wholly or not at all: it does not start once Err
// reports an error, and a signal that comes later waits for it.
func Shield(ctx context.Context, work func() error) error {
	shielded.RLock()
	defer shielded.RUnlock()
	if err := Err(ctx); err != nil {
		return err
	}
	return work()
}
