package output

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/crdsmith/crdsmith/internal/process"
)

// stagedPath is where a process writes a file before it moves it to target.
func stagedPath(target string, pid int) string {
	return filepath.Join(filepath.Dir(target), fmt.Sprintf(".%s.%d.tmp", filepath.Base(target), pid))
}

var stagedName = regexp.MustCompile(`^\.(.+)\.([1-9]\d{0,8})\.tmp$`)

// abandoned returns the files that killed runs had staged for any of the targets.
func abandoned(targets []string) (files []string) {
	var folders []string
	for _, target := range targets {
		folders = append(folders, filepath.Dir(target))
	}
	slices.Sort(folders)
	for _, dir := range slices.Compact(folders) {
		entries, _ := os.ReadDir(dir) // The folder may be new.
		for _, entry := range entries {
			parts := stagedName.FindStringSubmatch(entry.Name())
			if parts == nil || !entry.Type().IsRegular() || !slices.Contains(targets, filepath.Join(dir, parts[1])) {
				continue
			}
			// This process has staged nothing yet, but in a container each run may get the same ID.
			pid, _ := strconv.Atoi(parts[2])
			stillRunning := pid != os.Getpid() && process.Exists(pid)

			// The kill may have come before the first byte was written.
			file := filepath.Join(dir, entry.Name())
			content, err := os.ReadFile(file)
			if err == nil && !stillRunning && (len(content) == 0 || Stamped(content)) {
				files = append(files, file)
			}
		}
	}
	return files
}
