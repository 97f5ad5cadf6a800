package emit

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
)

// Neighbours parses the hand-written Go files in an output folder, which need not exist.
// Generated code must fit in with them.
func Neighbours(fset *token.FileSet, dir string) ([]*ast.File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var files []*ast.File
	for _, entry := range entries {
		// An editor's lock file starts with a dot, and the go command skips it.
		if entry.IsDir() || filepath.Ext(entry.Name()) != ".go" || entry.Name()[0] == '.' {
			continue
		}
		name := filepath.Join(dir, entry.Name())
		source, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		// A file that is being edited still tells what it can; the compiler reports the rest.
		file, _ := parser.ParseFile(fset, name, source, parser.SkipObjectResolution)
		if !output.Stamped(source) && file != nil && file.Name.Name != "" {
			files = append(files, file)
		}
	}
	return files, nil
}
