package probe

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/crdsmith/crdsmith/internal/patience"
)

// backstop is the time limit for a probe that cannot enforce its own limits, or hangs while it starts.
const backstop = time.Minute

// replyPrefix tells the child's replies from what the user's packages print while they initialise.
const replyPrefix = "crdsmith-probe:"

type process struct {
	cmd    *exec.Cmd
	stdin  io.Writer
	stdout *bufio.Reader
	stderr tail
	// ended is closed once cmd has been waited for.
	ended chan struct{}
}

func startProcess(ctx context.Context, binary string) (*process, error) {
	p := &process{cmd: exec.Command(binary), ended: make(chan struct{})}
	p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, time.Second
	stdin, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, fmt.Errorf("starting the probe: %w", err)
	}
	// Wait would close a StdoutPipe at once, with the last reply perhaps unread.
	stdout, childEnd, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("starting the probe: %w", err)
	}
	p.cmd.Stdout = childEnd
	p.stdin, p.stdout = stdin, bufio.NewReader(stdout)
	err = p.cmd.Start()
	_ = childEnd.Close()
	if err != nil {
		_ = stdout.Close()
		return nil, fmt.Errorf("starting the probe: %w", err)
	}
	go p.await(stdout)
	if greeting, alive := p.exchange(ctx, nil); !alive {
		return nil, fmt.Errorf("the API packages fail while they initialise: %s", greeting.Error)
	}
	return p, nil
}

// await closes stdout soon after the process ends. A helper that the user's code has started may hold the
// other end open for much longer.
func (p *process) await(stdout io.Closer) {
	_ = p.cmd.Wait()
	close(p.ended)
	time.AfterFunc(time.Second, func() { _ = stdout.Close() })
}

// exchange sends a request and waits for its reply. It reports whether the process takes another.
func (p *process) exchange(ctx context.Context, request []byte) (result Result, alive bool) {
	replies := make(chan *Result, 1)
	go func() { replies <- p.roundTrip(request) }()
	reply, inTime := patience.Wait(ctx, backstop, replies)
	if reply != nil && !reply.Stuck() {
		return *reply, true
	}
	p.stop()
	switch {
	case reply != nil:
		return *reply, false
	case !inTime:
		return Result{Outcome: Hung, Error: "it does not return within " + backstop.String()}, false
	}
	message := fmt.Sprintf("the process ends (%s) %s", p.cmd.ProcessState, crashCause(string(p.stderr.text)))
	return Result{Outcome: Panicked, Error: strings.TrimSpace(message)}, false
}

// roundTrip returns nil if the process ends before it replies.
func (p *process) roundTrip(request []byte) *Result {
	_, err := p.stdin.Write(request)
	for err == nil {
		var line []byte
		line, err = p.stdout.ReadBytes('\n')
		var result Result
		if reply, ok := bytes.CutPrefix(line, []byte(replyPrefix)); ok && json.Unmarshal(reply, &result) == nil {
			return &result
		}
	}
	return nil
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	<-p.ended
}

// tail keeps the end of what a process writes.
type tail struct{ text []byte }

func (w *tail) Write(p []byte) (int, error) {
	const kept = 64 << 10
	w.text = append(w.text, p...)
	w.text = w.text[max(0, len(w.text)-kept):]
	return len(p), nil
}
