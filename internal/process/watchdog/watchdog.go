// Package watchdog ends a program's servers, and removes their data, however the program ends.
//
// No code runs in a process that is killed, and none of ours in a test that panics or times out.
// So the watchdog is a second process: the same executable, which init takes over. It waits on a
// pipe that only the program holds open.
package watchdog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/crdsmith/crdsmith/internal/process"
)

// folderVariable makes a process the watchdog of the folder that it names.
const folderVariable = "CRDSMITH_WATCHDOG_FOLDER"

const folderPrefix = "crdtest-"

func init() {
	dir := os.Getenv(folderVariable)
	if !strings.HasPrefix(filepath.Base(dir), folderPrefix) {
		return
	}
	// A signal that is sent by name reaches the program and its watchdog alike.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	_, _ = io.Copy(io.Discard, os.Stdin)
	if cleanUp(dir) != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// Watchdog guards one temporary folder.
type Watchdog struct {
	// Dir is the folder. A server is guarded if it has a flag such as --data-dir=Dir/NAME.
	Dir string

	pipe  io.Closer
	ended chan struct{}
}

// Start makes a temporary folder and starts its watchdog.
func Start() (*Watchdog, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", folderPrefix)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), folderVariable+"="+dir)
	process.Detach(cmd)
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting a watchdog: %w", err), os.Remove(dir))
	}
	w := &Watchdog{Dir: dir, pipe: pipe, ended: make(chan struct{})}
	// This goroutine also keeps the pipe from the garbage collector, which would close it.
	go func() {
		_ = cmd.Wait()
		close(w.ended)
	}()
	return w, nil
}

// Stop ends the guarded servers and the watchdog, and removes the folder.
func (w *Watchdog) Stop() error {
	_ = w.pipe.Close() // It fails only if it is closed already.
	<-w.ended
	// The watchdog has nowhere to report a failure, so it is met again here.
	return os.RemoveAll(w.Dir)
}

func cleanUp(dir string) error {
	// A server may write to the folder until it is gone.
	var err error
	for range 100 {
		var killed int
		killed, err = killServers(dir)
		if killed == 0 {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return errors.Join(err, os.RemoveAll(dir))
}

func killServers(dir string) (killed int, err error) {
	running, err := process.List()
	for _, p := range running {
		if strings.Contains(p.Command, "-dir="+dir+string(filepath.Separator)) {
			process.Kill(p.PID)
			killed++
		}
	}
	return killed, err
}
