package generate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/crdsmith/crdsmith/gen/internal/command/adopt"
	"github.com/crdsmith/crdsmith/gen/internal/command/generate/cache"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
	"github.com/crdsmith/crdsmith/internal/process/interrupt"
)

// Options are the flags of generate. Verify and NoCache keep Run from reading or writing the cache.
type Options struct {
	Verify, NoCache bool
	// All has each removed file named, however many there are.
	All bool
	// Progress, if set, is told how far the run has come.
	Progress func(string)
}

// Report is what a successful run has to say.
type Report struct {
	Warnings report.List
	// Progress says what was done, and then what the user should do next.
	Progress []string
}

// Run brings the generated files up to date or, with Verify, returns their drift as a report.List.
func Run(ctx context.Context, cfg *config.Config, opts Options) (*Report, error) {
	var last *cache.Cache
	if !opts.Verify && !opts.NoCache {
		goCommand, err := gobuild.Resolve(cfg.Dir, cfg.Packages, cfg.BuildTags)
		if err != nil {
			return nil, err
		}
		// With no folder for a cache, every run is a whole one.
		last, _ = cache.Open(ctx, cfg.Dir, goCommand)
	}
	if outcome := repeat(cfg, last); outcome != nil {
		return outcome, nil
	}

	rendered, err := Render(ctx, cfg, opts.Progress)
	if err != nil {
		return nil, err
	}
	plan, err := output.Compare(cfg.Dir, rendered.Files)
	if inTheWay, ok := errors.AsType[report.List](err); ok {
		return nil, append(inTheWay, rendered.Warnings...)
	}
	if err != nil {
		return nil, err
	}
	if opts.Verify {
		return &Report{Warnings: rendered.Warnings}, append(plan.Drift(), rendered.Warnings...).Err()
	}
	return write(ctx, rendered, plan, last, opts.All)
}

// write carries the plan out, and records the run in last unless that is nil.
func write(ctx context.Context, rendered *Rendered, plan *output.Plan, last *cache.Cache, all bool) (*Report, error) {
	if err := interrupt.Shield(ctx, plan.Apply); err != nil {
		return nil, err
	}
	advice := adopt.Advice(rendered.Project.Config.Dir, rendered.Files)
	done := &Report{Warnings: rendered.Warnings, Progress: append(plan.Summary(all), advice...)}
	if last == nil {
		return done, nil
	}
	read, err := sources(ctx, rendered.Project, plan.Outputs())
	if err == nil {
		err = last.Store(read, cache.Result{Outputs: plan.Outputs(), Warnings: rendered.Warnings, Advice: advice})
	}
	if err != nil {
		done.Progress = append(done.Progress, "This run is not cached: "+err.Error())
	}
	return done, nil
}

// repeat returns the last run's report if a new run would give the same and change nothing.
func repeat(cfg *config.Config, last *cache.Cache) *Report {
	if last == nil {
		return nil
	}
	result, ok := last.Lookup()
	if !ok {
		return nil
	}
	// No content has changed, but a link may lead elsewhere, or a killed run may have left files.
	files := output.Files{}
	for _, name := range result.Outputs {
		content, err := os.ReadFile(filepath.Join(cfg.Dir, name))
		if err != nil {
			return nil
		}
		files[name] = content
	}
	plan, err := output.Compare(cfg.Dir, files)
	if err != nil || len(plan.Drift()) > 0 {
		return nil
	}
	summary := fmt.Sprintf("generated files: %d unchanged (cached)", len(files))
	return &Report{Warnings: result.Warnings, Progress: append([]string{summary}, result.Advice...)}
}
