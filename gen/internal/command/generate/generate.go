// Package generate brings a project's generated files up to date. Its stages are:
//
//  1. load the packages, and build the model
//  2. see that the CRDs would install
//  3. emit, in memory
//  4. check the API, compiled against the emitted files
//  5. finish the emitters that need the check's findings
//  6. compare with the tree, and write
//
// [Render] is the first five, and [Run] adds the last and the cache. An error at any stage leaves the tree as it was.
package generate

import (
	"cmp"
	"context"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// Rendered is a run before anything is written.
type Rendered struct {
	Project  *project.Project
	Files    output.Files
	Warnings report.List
}

// Render returns every generated file. If the specs are at fault, the error is a report.List of every
// problem, warnings included. progress may be nil.
func Render(ctx context.Context, cfg *config.Config, progress func(string)) (*Rendered, error) {
	if progress == nil {
		progress = func(string) {}
	}
	progress("loading the packages")
	p, problems, err := loadProject(cfg, progress)
	if err != nil {
		return nil, err
	}

	progress("checking that the CRDs install")
	blocking, tolerated, err := checkInstall(ctx, p)
	if err != nil {
		return nil, err
	}
	// Later stages need schemas that install. A misspelt marker does not stand in their way.
	broken := problems.HasErrors() || len(blocking) > 0
	problems = slices.Concat(problems, blocking, misspelt(p))
	if broken {
		return nil, problems
	}

	pass, err := emit.NewPass(cfg, p.Program, p.API)
	if err != nil {
		return nil, err
	}
	releaseProbe := p.KeepProbe()
	defer releaseProbe()
	pass.Probe = p.Decoders
	earlyEmitters, lateEmitters := splitEmitters()
	late := startInBackground(ctx, pass, lateEmitters)
	defer late.abandon()
	progress("generating the CRDs, the Go code and the pages")
	files, found, err := emit.Run(ctx, pass, earlyEmitters...)
	if err != nil {
		return nil, err
	}
	problems = append(problems, found...)

	p.Files = files
	toPrint, findings, checkErr := check(ctx, p, tolerated)
	problems = append(problems, toPrint...)

	progress("deriving the cases of the suite")
	lateFiles, found, lateErr := late.finish(findings, checkErr == nil && !problems.HasErrors())
	problems = append(problems, found...)

	// A problem comes first: after an emitter's error the files may not compile, which stops the check.
	if err := cmp.Or(problems.Err(), checkErr, lateErr); err != nil {
		return nil, err
	}
	if err := files.Add(lateFiles); err != nil {
		return nil, err
	}
	return &Rendered{Project: p, Files: files, Warnings: problems}, nil
}

// loadProject returns the project, and what is wrong with its source.
func loadProject(cfg *config.Config, progress func(string)) (*project.Project, report.List, error) {
	p, err := project.Load(cfg)
	if err != nil {
		return nil, nil, err
	}
	p.Progress = progress
	problems := slices.Concat(p.Findings, idlePatterns(p))
	if len(p.Kinds) == 0 && !problems.HasErrors() {
		problems.Errorf(cfg.Pos(), "%s", project.NoKinds)
	}
	return p, problems, nil
}

// idlePatterns reports the patterns of CRD folders and clientsets that choose no package.
func idlePatterns(p *project.Project) (problems report.List) {
	cfg := p.Config
	var patterns []string
	for _, folder := range slices.Concat(cfg.Output.CRDs, config.CRDFolders(cfg.Output.Helm)) {
		patterns = append(patterns, folder.Packages...)
	}
	for _, clientset := range cfg.Output.Clients {
		patterns = append(patterns, clientset.Packages...)
	}
	for _, pattern := range patterns {
		if len(p.Program.Select(cfg.Dir, pattern)) == 0 {
			problems.Errorf(cfg.PosOfOutput(pattern), "%s matches none of the packages under the key packages", pattern)
		}
	}
	return problems
}
