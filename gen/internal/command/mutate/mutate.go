// Package mutate is the command that measures a project's suite. It reads the tables as they are on disk, has
// package score run them against the mutants, and writes the result.
package mutate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/suite/scope"
	"github.com/crdsmith/crdsmith/gen/internal/suite/score"
	"github.com/crdsmith/crdsmith/gen/internal/suite/tablefile"
)

// Run measures the suite of a project. If a table is missing, edited or out of date, the error is a report.List.
func Run(ctx context.Context, cfg *config.Config, options score.Options) (*Report, error) {
	subjects, err := load(cfg)
	if err != nil {
		return nil, err
	}
	results, err := score.Run(ctx, subjects, options)
	if err != nil {
		return nil, err
	}
	return newReport(results), nil
}

// load pairs each served kind with its table.
func load(cfg *config.Config) ([]score.Subject, error) {
	if cfg.Output.Tests == "" {
		return nil, fmt.Errorf("there is no suite to measure: %s switches output.tests off", config.FileName)
	}
	p, err := project.Load(cfg)
	if err != nil {
		return nil, err
	}
	if p.Findings.HasErrors() {
		return nil, p.Findings
	}
	var subjects []score.Subject
	var unread report.List
	tested := scope.Of(p.API.Kinds, p.Program.Owns)
	for _, kind := range p.Kinds {
		if !kind.Served {
			continue
		}
		name := tablefile.Name(cfg, kind)
		file := filepath.Join(cfg.Dir, name)
		source, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			unread.Errorf(kind.Pos(), "%s has no table in %s; run crdsmith generate", kind.Name, name)
			continue
		}
		if err != nil {
			return nil, err
		}
		suite, problems := tablefile.Read(file, source)
		unread = append(unread, problems...)
		subjects = append(subjects, score.Subject{Kind: kind, Scope: tested, Suite: suite, File: file})
	}
	if len(unread) > 0 {
		return nil, unread
	}
	if len(subjects) == 0 {
		return nil, fmt.Errorf("the packages in %s hold no served kind", config.FileName)
	}
	return subjects, nil
}
