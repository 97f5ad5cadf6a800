package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/crdsmith/crdsmith/internal/text"
)

// outcome is what a command printed, and what it cost with all the processes that it started.
type outcome struct {
	stdout    []byte
	cpu, wall time.Duration
	// memory is the peak of the largest process, in bytes.
	memory int64
}

// execute runs a command in dir. If that fails, the error has its output.
func execute(ctx context.Context, dir, name string, args ...string) (outcome, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	// Each tool is measured with its own settings for the garbage collector.
	cmd.Env = append(os.Environ(), "GOWORK=off", "GOGC=", "GOMEMLIMIT=")
	start := time.Now()
	err := cmd.Run()
	o := outcome{stdout: stdout.Bytes(), wall: time.Since(start)}
	if state := cmd.ProcessState; state != nil {
		o.cpu, o.memory = state.UserTime()+state.SystemTime(), peakMemory(state)
	}
	if err != nil {
		return o, fmt.Errorf("%s: %w\n%s", cmd, err, text.Clip(stderr.String()+stdout.String(), 8000))
	}
	return o, nil
}
