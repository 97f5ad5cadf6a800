package probe

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// patience is the backstop for a probe that cannot enforce its own limits, or hangs while it starts.
const patience = time.Minute

type process struct {
	cmd    *exec.Cmd
	stdin  io.Writer
	stdout *bufio.Reader
	stderr lastWords
}

func start(ctx context.Context, binary string) (*process, error) {
	p := &process{cmd: exec.Command(binary)}
	p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, time.Second
	stdin, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, fmt.Errorf("starting the probe: %w", err)
	}
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, fmt.Errorf("starting the probe: %w", err)
	}
	p.stdin, p.stdout = stdin, bufio.NewReader(stdout)
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the probe: %w", err)
	}
	if greeting, alive := p.exchange(ctx, nil); !alive {
		return nil, fmt.Errorf("the API packages fail while they initialise: %s", greeting.Error)
	}
	return p, nil
}

// exchange sends a request and waits for its reply. It reports whether the process takes another.
func (p *process) exchange(ctx context.Context, request []byte) (result Result, alive bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = p.cmd.Process.Kill() })()

	_, err := p.stdin.Write(request)
	for err == nil {
		var line []byte
		line, err = p.stdout.ReadBytes('\n')
		if reply, ok := bytes.CutPrefix(line, []byte("crdsmith-probe:")); ok && json.Unmarshal(reply, &result) == nil {
			if alive = result.Outcome != Hung && result.Outcome != Exhausted; !alive {
				p.stop()
			}
			return result, alive
		}
	}
	p.stop()
	if ctx.Err() != nil {
		return Result{Outcome: Hung, Error: "it does not return within " + patience.String()}, false
	}
	return Result{Outcome: Panicked, Error: strings.TrimSpace(fmt.Sprintf("the process ends (%s) %s", p.cmd.ProcessState, p.stderr.cause()))}, false
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// lastWords keeps the end of what a process writes.
type lastWords struct{ text []byte }

func (w *lastWords) Write(p []byte) (int, error) {
	const kept = 64 << 10
	w.text = append(w.text, p...)
	w.text = w.text[max(0, len(w.text)-kept):]
	return len(p), nil
}

// cause returns the runtime's reason for a crash, or else the last line.
func (w *lastWords) cause() string {
	var last string
	for last = range strings.Lines(strings.TrimSpace(string(w.text))) {
		if strings.HasPrefix(last, "panic: ") || strings.HasPrefix(last, "fatal error: ") {
			break
		}
	}
	return last
}
