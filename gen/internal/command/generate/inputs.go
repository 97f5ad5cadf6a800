package generate

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/command/generate/cache"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
)

// sources lists what a run has read. Its outputs must be on disk.
func sources(ctx context.Context, p *project.Project, outputs []string) (cache.Sources, error) {
	cfg := p.Config
	read := cache.Sources{Files: []string{cfg.Path()}, Patterns: p.Program.Go.Patterns}
	read.Files = append(read.Files, moduleFiles(cfg, outputs)...)
	read.Files = append(read.Files, cfg.NamedFiles()...)
	for _, patterns := range cfg.Output.ControllerPackages() {
		code, err := load.FindSource(ctx, cfg.BuildTags, cfg.Dir, patterns)
		if err != nil {
			return read, err
		}
		read.Folders, read.Trees = append(read.Folders, code.Folders...), append(read.Trees, code.Trees...)
	}
	var compiled []string
	for _, root := range p.Program.Roots {
		read.Packages = append(read.Packages, root.Package)
		compiled = append(compiled, root.PkgPath)
	}
	if cfg.Check == config.CheckOff {
		return read, nil
	}

	// The check compiles the packages under other build tags than the loader reads them with. It
	// also runs the parsers that markers name and the converters, which the API need not import.
	for _, parser := range rules.Parsers(p.API.Kinds) {
		compiled = append(compiled, parser.Package)
	}
	_, functions := p.ConversionCode().Symbols()
	for _, function := range functions {
		compiled = append(compiled, function.Package)
	}
	slices.Sort(compiled)
	probed, err := probe.Packages(ctx, p.ConversionsGo, slices.Compact(compiled))
	read.Packages = append(read.Packages, probed...)
	return read, err
}

// moduleFiles returns the files that decide the import paths of the Go outputs, the client-go that they are written
// for, and the advice. An output may lie in a module that the API does not import.
func moduleFiles(cfg *config.Config, outputs []string) (files []string) {
	seen := map[string]bool{}
	for _, name := range outputs {
		dir := filepath.Dir(filepath.Join(cfg.Dir, name))
		if filepath.Ext(name) != ".go" || seen[dir] {
			continue
		}
		module := gobuild.ModuleDir(dir)
		if module == "" {
			continue
		}
		files = append(files, filepath.Join(module, "go.sum"))
		for ; len(dir) >= len(module) && !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			files = append(files, filepath.Join(dir, "go.mod"))
		}
	}
	return files
}
