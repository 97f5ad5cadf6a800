package interrupt

import (
	"os"
	"runtime"
	"sync"
)

// temporary holds the paths to remove when Run returns.
var temporary struct {
	sync.Mutex
	paths []string
}

// RemoveAtExit makes Run remove a temporary file or folder that lies outside os.TempDir.
func RemoveAtExit(path string) {
	temporary.Lock()
	defer temporary.Unlock()
	temporary.paths = append(temporary.paths, path)
}

// confineTemporaryFiles gives this process and its children a temporary folder of their own. The
// go command, for one, leaves its work folder behind when it is killed.
func confineTemporaryFiles() {
	variable := "TMPDIR"
	if runtime.GOOS == "windows" {
		variable = "TMP"
	}
	confine(variable, os.TempDir())
	if parent := os.Getenv("GOTMPDIR"); parent != "" {
		confine("GOTMPDIR", parent)
	}
}

func confine(variable, parent string) {
	dir, err := os.MkdirTemp(parent, "crdsmith-")
	if err != nil {
		return // A command that needs the folder reports what is wrong with it.
	}
	RemoveAtExit(dir)
	_ = os.Setenv(variable, dir)
}

func removeTemporaryFiles() {
	temporary.Lock()
	defer temporary.Unlock()
	for _, path := range temporary.paths {
		_ = os.RemoveAll(path)
	}
	temporary.paths = nil
}
