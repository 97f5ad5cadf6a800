package project

import (
	"context"

	"github.com/crdsmith/crdsmith/gen/internal/build"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
)

// WithCRDs pairs given CRDs with the packages that patterns match in dir.
func WithCRDs(cfg *config.Config, dir string, patterns []string, set *crdfile.Set) (*Project, error) {
	prog, err := load.Tagged(cfg.BuildTags, dir, patterns...)
	if err != nil {
		return nil, err
	}
	api, findings := build.Bind(prog, set.CRDs...)
	p := newProject(cfg, prog, api, findings)
	p.crdFiles = set
	return p, p.findConversions()
}

// CheckBy is Check for some of the rules.
func (p *Project) CheckBy(ctx context.Context, some ...*rules.Rule) (*report.Report, error) {
	return p.rules().Report(ctx, some)
}
