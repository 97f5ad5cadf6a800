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
)

// sources lists what a run has read. Its outputs must be on disk.
func sources(ctx context.Context, p *project.Project) (cache.Sources, error) {
	cfg := p.Config
	read := cache.Sources{Files: []string{cfg.Path()}, Patterns: cfg.Packages}
	if cfg.Header != "" {
		read.Files = append(read.Files, filepath.Join(cfg.Dir, cfg.Header))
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
	// also runs the parsers that markers name, which the API need not import.
	for _, parser := range rules.Parsers(p.API.Kinds) {
		compiled = append(compiled, parser.Package)
	}
	slices.Sort(compiled)
	probed, err := probe.Packages(ctx, cfg.Dir, slices.Compact(compiled))
	read.Packages = append(read.Packages, probed...)
	return read, err
}
