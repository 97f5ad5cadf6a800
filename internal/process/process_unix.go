//go:build unix

package process

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// Exists reports whether a process has this ID.
func Exists(pid int) bool {
	err := syscall.Kill(pid, 0)
	return err == nil || errors.Is(err, syscall.EPERM)
}

// Detach keeps the signals that go to our process group, such as Ctrl-C, away from cmd.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// SuspendDescendants suspends this process's children, and theirs, and returns their IDs. Killing
// a parent first would leave its children with no link to us. Like Ctrl-C, it spares those that
// have left our process group, such as the browser that a login plugin opened.
func SuspendDescendants() []int {
	family := []int{os.Getpid()}
	ourGroup, _ := syscall.Getpgid(0)
	// A child may start another before it is suspended, so look until nothing is new.
	for known := 0; known < len(family); {
		known = len(family)
		running, _ := List()
		for _, p := range running {
			if !slices.Contains(family, p.Parent) || slices.Contains(family, p.PID) {
				continue
			}
			group, err := syscall.Getpgid(p.PID)
			if err == nil && group == ourGroup {
				_ = syscall.Kill(p.PID, syscall.SIGSTOP)
				family = append(family, p.PID)
			}
		}
	}
	return family[1:]
}
