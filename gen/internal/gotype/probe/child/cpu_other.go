//go:build !windows

package main

import (
	"syscall"
	"time"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // on failure the limit on waiting remains
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
