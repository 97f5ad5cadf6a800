// Package gobuild decides where and how the go command runs for some package patterns.
//
// One run of the go command sees one module, or the modules of one workspace. A repository may keep its API in a
// nested module, or in several, so ./api/... at its top is not a pattern that the go command can take as it is.
package gobuild

import (
	"context"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Context is how to run the go command so that it sees the packages.
type Context struct {
	// Dir is a folder in one of the modules.
	Dir string
	// Patterns are those that were given, as seen from Dir.
	Patterns []string
	// Env is added to the environment.
	Env []string

	tags []string
	// joined is set if the workspace is one of our own making.
	joined bool
}

// Resolve returns the context for patterns that are given in the absolute folder dir. It runs nothing.
func Resolve(dir string, patterns, tags []string) (Context, error) {
	work, err := workspaceOf(dir)
	if err != nil {
		return Context{}, err
	}
	patterns = enterNestedModules(dir, patterns)
	var modules []string
	for _, pattern := range patterns {
		if module := ModuleDir(startOf(dir, pattern)); module != "" && !slices.Contains(modules, module) {
			modules = append(modules, module)
		}
	}
	if len(modules) == 0 {
		modules = work.modules
	}

	c := Context{Dir: dir, Patterns: patterns, tags: tags}
	if len(modules) == 0 {
		return c, nil // The go command says what is wrong.
	}
	if !slices.Contains(modules, ModuleDir(dir)) {
		c.Dir, c.Patterns = modules[0], rebase(patterns, dir, modules[0])
	}
	outsideWorkspace := slices.ContainsFunc(modules, func(m string) bool { return !slices.Contains(work.modules, m) })
	switch {
	case !outsideWorkspace:
	case len(modules) > 1:
		file, err := joinModules(modules)
		c.Env, c.joined = []string{"GOWORK=" + file}, true
		return c, err
	case work.file != "":
		c.Env = []string{"GOWORK=off"}
	}
	return c, nil
}

func isPath(pattern string) bool { return build.IsLocalImport(pattern) || filepath.IsAbs(pattern) }

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// startOf returns the folder from which the go command would search for a pattern.
func startOf(dir, pattern string) string {
	if !isPath(pattern) {
		return dir
	}
	fixed, _, hasWildcard := strings.Cut(pattern, "...")
	if hasWildcard {
		fixed, _ = filepath.Split(fixed) // It may complete a name, as in ./api/v1...
	}
	return absolute(dir, fixed)
}

func rebase(patterns []string, from, to string) []string {
	rebased := slices.Clone(patterns)
	for i, pattern := range patterns {
		if rel, err := filepath.Rel(to, absolute(from, pattern)); err == nil && isPath(pattern) {
			rebased[i] = "./" + filepath.ToSlash(rel)
		}
	}
	return rebased
}

// Flags returns the build flags, with some more tags. A second -tags would replace the one in GOFLAGS, so they merge.
func (c Context) Flags(ctx context.Context, moreTags ...string) ([]string, error) {
	cmd := exec.CommandContext(ctx, "go", "env", "GOFLAGS")
	cmd.Dir = c.Dir
	cmd.Env = append(cmd.Environ(), "GOTOOLCHAIN=local")
	goFlags, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	var flags, inherited []string
	for flag := range strings.FieldsSeq(string(goFlags)) {
		name, value, _ := strings.Cut(strings.Trim(flag, `'"`), "=")
		switch strings.TrimLeft(name, "-") {
		case "tags":
			inherited = strings.Split(value, ",")
		case "mod":
			// No run may edit go.mod, and our own workspace has no vendor folder.
			if value == "mod" || c.joined {
				flags = []string{"-mod=readonly"}
			}
		}
	}
	if tags := slices.Concat(inherited, c.tags, moreTags); len(tags) > 0 {
		flags = append(flags, "-tags="+strings.Join(tags, ","))
	}
	return flags, nil
}

// Config returns the settings with which go/packages runs the go command.
func (c Context) Config(ctx context.Context, mode packages.LoadMode, moreTags ...string) (*packages.Config, error) {
	flags, err := c.Flags(ctx, moreTags...)
	env := slices.Concat(os.Environ(), c.Env)
	return &packages.Config{Context: ctx, Mode: mode, Dir: c.Dir, Env: env, BuildFlags: flags}, err
}
