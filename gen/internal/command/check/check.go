// Package check is the command `crdsmith check`: it loads the packages asked for, and runs every rule.
package check

import (
	"context"
	"errors"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/all"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
)

// Run checks the packages of req. An error means that the check could not be made. progress is told
// what is going on, from several goroutines.
func Run(ctx context.Context, req project.Request, progress func(string)) (*report.Report, error) {
	total := &report.Report{Rules: rules.Describe(all.Rules)}
	progress("loading packages")
	projects, err := req.Load(ctx)
	if unreadable, ok := errors.AsType[report.List](err); ok {
		total.Add(&report.Report{Findings: install.OfMarkers(unreadable)})
	} else if err != nil {
		return nil, err
	}
	for _, p := range projects {
		p.Progress = progress
		r, err := p.Check(ctx)
		if err != nil {
			return nil, err
		}
		total.Add(r)
	}

	switch {
	case len(total.Fields) > 0 || total.Findings.HasErrors():
		return total, nil
	case len(total.Skipped) > 0:
		return nil, errors.New("there is nothing to check:\n" + strings.Join(total.Skipped, "\n"))
	}
	return nil, errors.New(project.NoKinds)
}
