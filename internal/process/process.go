// Package process finds and ends processes that a library or a tool started, whose handles we
// never get. It imports only the standard library.
package process

import "os"

// Info describes a running process.
type Info struct {
	PID, Parent int
	// Command is the program and its arguments, with spaces between them.
	Command string
}

// Kill ends a process, if it is still there.
func Kill(pid int) {
	p, err := os.FindProcess(pid)
	if err != nil {
		return
	}
	_ = p.Kill()
	_ = p.Release()
}
