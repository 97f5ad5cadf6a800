package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// List returns the running processes. It reads /proc, because many containers have no ps.
func List() ([]Info, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var all []Info
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// A process that has ended meanwhile reads as empty.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		command, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")

		// stat reads "PID (NAME) STATE PARENT ...", and NAME may hold any character.
		afterName := string(stat[bytes.LastIndexByte(stat, ')')+1:])
		info := Info{PID: pid, Command: strings.ReplaceAll(string(command), "\x00", " ")}
		var state string
		_, err = fmt.Sscan(afterName, &state, &info.Parent)
		if err == nil && state != "Z" {
			all = append(all, info)
		}
	}
	return all, nil
}
