package load

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

// GoMod reads the go.mod that governs the absolute folder dir.
func GoMod(dir string) (*modfile.File, error) {
	for at := dir; ; at = filepath.Dir(at) {
		name := filepath.Join(at, "go.mod")
		data, err := os.ReadFile(name)
		switch {
		case err == nil:
			file, err := modfile.ParseLax(name, data, nil)
			if err == nil && file.Module == nil {
				return nil, fmt.Errorf("%s:1: no module line", name)
			}
			return file, err
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case at == filepath.Dir(at):
			return nil, fmt.Errorf("%s is not in a Go module", dir)
		}
	}
}
