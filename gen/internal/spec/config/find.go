package config

import (
	"errors"
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNotFound means that Find met no crdsmith.yaml.
var ErrNotFound = errors.New("no " + FileName + " in this folder or above it in the module; `crdsmith init` writes one")

// Find loads the crdsmith.yaml in dir or the nearest folder above it. One above the Go module counts
// only if it has packages or its suite there, so that a module that merely lies in a project is not taken for it.
func Find(dir string) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("finding %s: %w", FileName, err)
	}
	module, root := "", Repository(dir)
	for {
		cfg, err := Load(filepath.Join(dir, FileName))
		missing := errors.Is(err, fs.ErrNotExist)
		if !missing && (module == "" || err == nil && cfg.reaches(module)) {
			return cfg, err
		}
		if module == "" && holds(dir, "go.mod") {
			module = dir
		}
		if dir == filepath.Dir(dir) || module != "" && dir == root {
			return nil, ErrNotFound
		}
		dir = filepath.Dir(dir)
	}
}

// reaches reports whether the suite, or the folder that a pattern starts from, is in the absolute folder dir.
func (c *Config) reaches(dir string) bool {
	startsInDir := func(pattern string) bool {
		start, _, _ := strings.Cut(pattern, "...")
		return build.IsLocalImport(pattern) && Within(c.Abs(Folder(start)), dir)
	}
	return slices.ContainsFunc(c.Packages, startsInDir) || Within(c.Abs(c.Output.Tests), dir)
}

// Repository returns the top of the repository that holds dir: the nearest folder with .git. In a
// tree without one, it is the outermost folder with a go.mod or a go.work, or else dir.
func Repository(dir string) string {
	top := dir
	for at := dir; ; at = filepath.Dir(at) {
		if holds(at, ".git") {
			return at
		}
		if holds(at, "go.mod") || holds(at, "go.work") {
			top = at
		}
		if at == filepath.Dir(at) {
			return top
		}
	}
}

// Within reports whether path is dir or lies below it.
func Within(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

func holds(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
