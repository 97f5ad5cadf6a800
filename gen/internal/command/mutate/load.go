package mutate

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/emit/suite"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// Load pairs each served kind of a project with its table as it is on disk.
func Load(cfg *config.Config) ([]Subject, error) {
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
	var subjects []Subject
	var unread report.List
	for _, kind := range p.Kinds {
		if !kind.Served {
			continue
		}
		name := suite.FileName(cfg, kind)
		s := Subject{Kind: kind, File: filepath.Join(cfg.Dir, name)}
		s.Suite, err = suite.Read(s.File)
		if list, ok := errors.AsType[report.List](err); ok {
			unread = slices.Concat(unread, list)
		} else if errors.Is(err, fs.ErrNotExist) {
			unread.Errorf(kind.Pos(), "%s has no table in %s; run crdsmith generate", kind.Name, name)
		} else if err != nil {
			return nil, err
		}
		subjects = append(subjects, s)
	}
	if len(subjects) == 0 {
		return nil, fmt.Errorf("the packages in %s hold no served kind", config.FileName)
	}
	return subjects, unread.Err()
}
