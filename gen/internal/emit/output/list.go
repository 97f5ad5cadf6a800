package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ListName is the generated file that lists all others. It is committed with them, so that a fresh
// clone knows which files are ours too. It holds no hashes, which would conflict in every merge.
const ListName = "crdsmith.outputs"

const listHeader = YAMLStamp + "# The files that `crdsmith generate` wrote. It removes no others. Commit this file.\n"

const stepUp = "../"

func listOf(files Files) []byte {
	list := []byte(listHeader)
	for _, name := range files.Paths() {
		if name != ListName {
			list = append(list, name+"\n"...)
		}
	}
	return list
}

// readList returns the paths in a list, which need not exist. A merge may leave anything in it, so
// a line counts only if it is a plain path, but for steps up at its start.
func readList(file string) ([]string, error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for line := range strings.Lines(string(content)) {
		name := strings.TrimRight(line, "\r\n")
		below := name
		for strings.HasPrefix(below, stepUp) {
			below = below[len(stepUp):]
		}
		if _, err := filepath.Localize(below); err == nil && !strings.HasPrefix(name, "# ") {
			names = append(names, name)
		}
	}
	return names, err
}
