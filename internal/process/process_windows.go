package process

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// Exists reports whether a process has this ID.
func Exists(pid int) bool {
	p, err := os.FindProcess(pid)
	if err != nil {
		return errors.Is(err, os.ErrPermission)
	}
	_ = p.Release()
	return true
}

// Detach keeps the signals that go to our process group, such as Ctrl-C, away from cmd.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// SuspendDescendants has nothing to do here: Windows sends a signal to every process of a console.
func SuspendDescendants() []int { return nil }
