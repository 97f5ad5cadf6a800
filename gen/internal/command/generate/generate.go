// Package generate is the pipeline: load, model, check, emit. It renders
// everything in memory, so an error at any stage leaves the tree as it was.
package generate

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/clients"
	"github.com/crdsmith/crdsmith/gen/internal/emit/crds"
	"github.com/crdsmith/crdsmith/gen/internal/emit/deepcopy"
	"github.com/crdsmith/crdsmith/gen/internal/emit/docs"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/emit/overlayglue"
	"github.com/crdsmith/crdsmith/gen/internal/emit/suite"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// An emitter returns nothing when its output is switched off. Its error may be
// a report.List, and one that holds only warnings stops nothing.
type emitter func(*emit.Context) (output.Files, error)

var emitters = []emitter{
	crds.Emit,
	deepcopy.Emit,
	overlayglue.Emit,
	docs.Emit,
	clients.Emit,
}

// Render returns every generated file, and the warnings. If the specs are at
// fault, the error is a report.List of every problem, warnings included.
func Render(cfg *config.Config) (output.Files, report.List, error) {
	return render(context.Background(), cfg, new(emit.Context), nil)
}

// render leaves in used what the emitters were given.
func render(
	ctx context.Context, cfg *config.Config, used *emit.Context, progress func(string),
) (output.Files, report.List, error) {
	p, err := project.Load(cfg)
	if err != nil {
		return nil, nil, err
	}
	if progress != nil {
		p.Progress = progress
	}
	problems := slices.Clone(p.Findings)
	if len(p.Kinds) == 0 && !problems.HasErrors() {
		problems.Errorf(token.Position{Filename: cfg.Path(), Line: 1, Column: 1},
			"the packages hold no kind: no struct there embeds both metav1.TypeMeta and metav1.ObjectMeta")
	}
	// Later stages need schemas that install. A misspelt marker does not stand in their way.
	installs, err := p.Install(ctx)
	if err != nil {
		return nil, nil, err
	}
	var tolerated report.List
	for _, f := range installs {
		// In controller-gen's place, the CRDs may be patched before they are installed.
		mayBePatched := !cfg.Harden && cfg.Check != config.CheckError
		if f.Severity == report.Warning || mayBePatched {
			tolerated = append(tolerated, f)
		} else {
			problems = append(problems, f)
		}
	}
	broken := problems.HasErrors()
	if cfg.Check == config.CheckError {
		problems = append(problems, p.Misspelt()...)
	} else {
		problems = append(problems, p.Misspelt().AsWarnings()...)
	}
	if broken {
		return nil, nil, problems
	}

	input, err := emit.NewContext(cfg, p.Program, p.API)
	if err != nil {
		return nil, nil, err
	}
	*used = *input
	waitForCases := suite.Start(input)
	files := output.Files{}
	for _, run := range emitters {
		emitted, err := run(input)
		if list, ok := errors.AsType[report.List](err); ok {
			problems = slices.Concat(problems, list)
		} else if err != nil {
			return nil, nil, err
		}
		for name, content := range emitted {
			if _, taken := files[name]; taken {
				return nil, nil, fmt.Errorf("two outputs would write %s; give each its own folder in %s", name, config.FileName)
			}
			files[name] = content
		}
	}
	// After an emitter's error the files may not compile, and that error is the one to read.
	p.Files = files
	findings, faults, err := runCheck(ctx, p, tolerated)
	cases, caseProblems := waitForCases()
	if problems = append(problems, caseProblems...); err != nil && !problems.HasErrors() {
		return nil, nil, err
	}
	if problems = append(problems, findings...); problems.HasErrors() {
		return nil, nil, problems
	}
	tables, err := cases.Emit(faults)
	maps.Copy(files, tables)
	return files, problems, err
}
