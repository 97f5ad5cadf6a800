//go:build !linux

package process

import (
	"fmt"
	"os/exec"
	"runtime"
	"strings"
)

// List returns the running processes.
func List() ([]Info, error) {
	cmd := exec.Command("ps", "-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "command=")
	if runtime.GOOS == "windows" {
		cmd = exec.Command("powershell", "-NoProfile", "-Command", "Get-CimInstance Win32_Process | "+
			"ForEach-Object { '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, $_.CommandLine }")
	}
	table, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("listing processes: %w", err)
	}
	var all []Info
	for line := range strings.Lines(string(table)) {
		var info Info
		_, err := fmt.Sscan(line, &info.PID, &info.Parent)
		if err == nil && info.PID != cmd.Process.Pid {
			info.Command = strings.Join(strings.Fields(line)[2:], " ")
			all = append(all, info)
		}
	}
	return all, nil
}
