package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
)

// loadCRDs loads an API that has no Go types.
func loadCRDs(paths ...string) ([]*project.Project, error) {
	set, err := crdfile.Read(paths...)
	if err != nil {
		return nil, err
	}
	return []*project.Project{project.OfCRDs(set)}, nil
}

// loadToJudge loads the API by which a command judges objects. With bare set, that is the CRDs at crds alone.
func loadToJudge(ctx context.Context, patterns []string, crds string, bare bool) ([]*project.Project, error) {
	if bare {
		return loadCRDs(crds)
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	projects, err := project.Request{Dir: dir, Patterns: patterns, CRDs: crds}.Load(ctx)
	for _, p := range projects {
		// Without its CRDs there is nothing to judge by. Lesser faults in an API are check's to report.
		if err == nil && len(p.Kinds) == 0 {
			err = append(p.Misspelt(), p.Findings...).Err()
		}
	}
	if findings, ok := errors.AsType[report.List](err); ok {
		// Exit code 1 is for faults in the objects.
		err = errors.New(findings.Error())
	}
	if err != nil && crds != "" {
		err = fmt.Errorf("%w\n--no-decode, without a PACKAGE, judges by the CRDs alone", err)
	}
	return projects, err
}
