package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/crdsmith/crdsmith/gen/internal/build"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Request names some packages, and the CRDs to judge them by.
type Request struct {
	// Dir is the absolute folder in which Patterns resolve, and from which crdsmith.yaml is looked for.
	Dir string
	// Patterns default to the packages of crdsmith.yaml, or else to ./...
	Patterns []string
	// CRDs, if set, is a file or a folder.
	CRDs string
	// MinKubernetesVersion, if set, takes the place of the one in crdsmith.yaml.
	MinKubernetesVersion string
}

// Load pairs the packages with the CRDs in req.CRDs; else with what generate emits, for those that
// a crdsmith.yaml covers; else with what controller-gen emits. It returns two projects if
// crdsmith.yaml covers only some of them.
func (req Request) Load(ctx context.Context) ([]*Project, error) {
	cfg, configured, err := req.config()
	if err != nil {
		return nil, err
	}
	dir, patterns := req.Dir, req.Patterns
	if len(patterns) == 0 {
		dir, patterns = cfg.Dir, cfg.Packages
	}
	var p *Project
	switch {
	case req.CRDs != "":
		p, err = loadWithCRDs(cfg, dir, patterns, req.CRDs)
	case !configured:
		p, err = loadStock(cfg, dir, patterns)
	case len(req.Patterns) == 0:
		p, err = Load(cfg)
	default:
		return loadSome(ctx, cfg, dir, patterns)
	}
	if err != nil {
		return nil, err
	}
	return []*Project{p}, nil
}

// config returns crdsmith.yaml, or else the defaults.
func (req Request) config() (cfg *config.Config, found bool, err error) {
	cfg, err = config.Find(req.Dir)
	found = err == nil
	if errors.Is(err, config.ErrNotFound) {
		cfg = config.Default(req.Dir)
		cfg.Packages = []string{"./..."}
	} else if err != nil {
		return nil, false, err
	}
	if req.MinKubernetesVersion != "" {
		cfg.MinKubernetesVersion = req.MinKubernetesVersion
	}
	return cfg, found, nil
}

// loadSome loads the packages that patterns match, which cfg may or may not cover.
func loadSome(ctx context.Context, cfg *config.Config, dir string, patterns []string) (all []*Project, err error) {
	covered, err := importPaths(ctx, cfg, cfg.Dir, cfg.Packages)
	if err != nil {
		return nil, err
	}
	asked, err := importPaths(ctx, cfg, dir, patterns)
	if err != nil {
		return nil, err
	}
	if len(asked) == 0 {
		return nil, fmt.Errorf("no Go package matches %s", strings.Join(patterns, " "))
	}
	others := slices.DeleteFunc(slices.Clone(asked), func(path string) bool { return slices.Contains(covered, path) })

	if len(others) < len(asked) {
		// All of cfg's packages are built, since the versions of a kind share a CRD.
		p, err := Load(cfg)
		if err != nil {
			return nil, err
		}
		p.Kinds = slices.DeleteFunc(slices.Clone(p.Kinds), func(k *model.Kind) bool {
			return k.Package != nil && !slices.Contains(asked, k.Package.Path)
		})
		all = append(all, p)
	}
	if len(others) > 0 {
		p, err := loadStock(cfg, dir, others)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

func importPaths(ctx context.Context, cfg *config.Config, dir string, patterns []string) (paths []string, err error) {
	goCommand, err := gobuild.Resolve(dir, patterns, cfg.BuildTags)
	if err != nil {
		return nil, err
	}
	listing, err := goCommand.Config(ctx, packages.NeedName)
	if err != nil {
		return nil, err
	}
	found, err := packages.Load(listing, goCommand.Patterns...)
	for _, pkg := range found {
		paths = append(paths, pkg.ID)
	}
	return paths, err
}

func loadStock(cfg *config.Config, dir string, patterns []string) (*Project, error) {
	prog, err := load.Tagged(cfg.BuildTags, dir, patterns...)
	if err != nil {
		return nil, err
	}
	// An API that needs these options is generated with them, and they change nothing for the rest.
	api, findings := build.Stock(prog, config.CRDOptions{AllowDangerousTypes: true, IgnoreUnexportedFields: true})
	p := newProject(cfg, prog, api, findings)
	return p, p.findConversions()
}

func loadWithCRDs(cfg *config.Config, dir string, patterns []string, path string) (*Project, error) {
	set, err := crdfile.Read(path)
	if err != nil {
		// With no CRDs the command cannot run, so even a fault in their files is no finding.
		return nil, errors.New(err.Error())
	}
	return WithCRDs(cfg, dir, patterns, set)
}
