package gobuild

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// ErrNoModule is wrapped by the error for a folder that no go.mod governs.
var ErrNoModule = errors.New("is not in a Go module")

// ModuleDir returns the folder of the go.mod that governs the absolute folder dir, or "". dir need not exist.
func ModuleDir(dir string) string { return nearest(dir, "go.mod") }

func nearest(dir, name string) string {
	for !holds(dir, name) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

func holds(dir, name string) bool {
	info, err := os.Stat(filepath.Join(dir, name))
	return err == nil && !info.IsDir()
}

// GoMod reads the go.mod that governs the absolute folder dir.
func GoMod(dir string) (*modfile.File, error) {
	module := ModuleDir(dir)
	if module == "" {
		return nil, fmt.Errorf("%s %w", dir, ErrNoModule)
	}
	name := filepath.Join(module, "go.mod")
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	file, err := modfile.Parse(name, data, nil)
	if err != nil {
		// A newer Go may know more directives. This passes over them, and over replace too.
		file, err = modfile.ParseLax(name, data, nil)
	}
	if err == nil && file.Module == nil {
		return nil, fmt.Errorf("%s:1: no module line", name)
	}
	return file, err
}

// ImportPath returns the import path of the absolute folder dir, which need not exist.
func ImportPath(dir string) (string, error) {
	goMod, err := GoMod(dir)
	if err != nil {
		return "", err
	}
	folder, err := filepath.Rel(filepath.Dir(goMod.Syntax.Name), dir)
	return path.Join(goMod.Module.Mod.Path, filepath.ToSlash(folder)), err
}

// Required returns the version of a module that goMod builds with, or "".
func Required(goMod *modfile.File, path string) (version string) {
	for _, r := range goMod.Require {
		if r.Mod.Path == path {
			version = r.Mod.Version
		}
	}
	for _, r := range goMod.Replace {
		if r.Old.Path == path && r.New.Path == path && (r.Old.Version == "" || r.Old.Version == version) {
			return r.New.Version
		}
	}
	return version
}

// enterNestedModules lets a pattern such as ./... into the modules below it, if that is where the API is. A
// project with an API of its own does not take in those of its examples and tools.
func enterNestedModules(dir string, patterns []string) []string {
	var own, nested, entered []string
	for _, pattern := range patterns {
		if !isPath(pattern) {
			return patterns
		}
		start := startOf(dir, pattern)
		folders, modules := []string{start}, []string(nil)
		if strings.HasSuffix(pattern, "/...") {
			folders, modules = search(start)
		}
		own, nested = append(own, folders...), append(nested, modules...)
		if ModuleDir(start) != "" || len(modules) == 0 {
			entered = append(entered, pattern)
		}
	}
	eachStartsInAModule := len(entered) == len(patterns)
	if len(nested) == 0 || eachStartsInAModule && slices.ContainsFunc(own, declaresGroup) {
		return patterns
	}
	for ; len(nested) > 0; nested = nested[1:] {
		folders, deeper := search(nested[0])
		if slices.ContainsFunc(folders, declaresGroup) {
			entered = append(entered, filepath.Join(nested[0], "..."))
		} else {
			nested = append(nested, deeper...)
		}
	}
	if len(entered) == 0 {
		return patterns
	}
	return entered
}

// search returns the folders that ... matches from start, and the modules at which it stops.
func search(start string) (folders, modules []string) {
	// The go command cannot see into an unreadable folder either.
	_ = fs.WalkDir(os.DirFS(start), ".", func(name string, d fs.DirEntry, _ error) error {
		folder := filepath.Join(start, name)
		switch {
		case d == nil || !d.IsDir():
		case name != "." && IsPassedOver(d.Name()):
			return fs.SkipDir
		case name != "." && holds(folder, "go.mod"):
			modules = append(modules, folder)
			return fs.SkipDir
		default:
			folders = append(folders, folder)
		}
		return nil
	})
	return folders, modules
}

// IsPassedOver reports whether a folder of this name holds none of a project's packages.
func IsPassedOver(folder string) bool {
	hidden := strings.IndexAny(folder, "._") == 0
	return hidden || slices.Contains([]string{"vendor", "testdata", "node_modules"}, folder)
}

var groupMarker = regexp.MustCompile(`(?m)^//\s*\+groupName=`)

func declaresGroup(folder string) bool {
	entries, _ := os.ReadDir(folder)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		if filepath.Ext(entry.Name()) != ".go" || strings.HasSuffix(entry.Name(), "_test.go") {
			return false
		}
		source, _ := os.ReadFile(filepath.Join(folder, entry.Name()))
		return bytes.Contains(source, []byte("+groupName=")) && groupMarker.Match(source)
	})
}
