// Package mutate measures a suite: it changes one constraint of a schema at a
// time, and runs the suite's cases against the change on the offline apiserver.
package mutate

import (
	"context"
	"fmt"
	"go/token"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutation"
)

// Subject is a kind and the table to measure.
type Subject struct {
	Kind  *model.Kind
	Suite *table.Suite
	// File holds the table.
	File string
}

// Options change what Run does.
type Options struct {
	// ExamplesOnly leaves out the derived cases.
	ExamplesOnly bool
	// Progress, if set, is called after each mutant, from several goroutines.
	Progress func(status string)
}

// Report is the outcome of a run. A mutant is killed if some case fails on it.
type Report struct {
	Mutants    int     `json:"mutants"`
	Killed     int     `json:"killed"`
	Survivors  []Entry `json:"survivors"`
	Equivalent []Entry `json:"equivalent"`
}

// Entry is a mutant that no case killed.
type Entry struct {
	Kind     string `json:"kind"`
	Version  string `json:"version"`
	Path     string `json:"path"`
	Mutation string `json:"mutation"`
	// Reason says why an equivalent mutant admits just what the original does.
	Reason   string `json:"reason,omitempty"`
	Position string `json:"position"`

	Pos token.Position `json:"-"`
}

type outcome struct {
	killed bool
	reason string
}

// Run tries every mutant of every subject. If a case fails with no mutation at all, the error is a report.List.
func Run(ctx context.Context, subjects []Subject, options Options) (*Report, error) {
	type job struct {
		*bench
		mutation.Mutant
		outcome
	}
	var jobs []*job
	var stale report.List
	for _, subject := range subjects {
		b, failing, err := newBench(subject, options.ExamplesOnly)
		if err != nil {
			return nil, err
		}
		stale = append(stale, failing...)
		for n := range subject.Kind.Root.All() {
			for _, c := range mutation.Constraints(n) {
				for _, m := range c.Mutants() {
					jobs = append(jobs, &job{bench: b, Mutant: m})
				}
			}
		}
	}
	if len(stale) > 0 {
		return nil, stale
	}

	var done atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, j := range jobs {
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if j.outcome, err = j.try(j.Mutant); options.Progress != nil {
				options.Progress(fmt.Sprintf("mutant %d of %d", done.Add(1), len(jobs)))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	result := &Report{Mutants: len(jobs), Survivors: []Entry{}, Equivalent: []Entry{}}
	for _, j := range jobs {
		entry := Entry{
			Kind: j.kind.Name, Version: j.kind.Version, Path: j.Node.Path.String(), Mutation: j.Description,
			Reason: j.reason, Position: report.Position(j.Pos()), Pos: j.Pos(),
		}
		switch {
		case j.killed:
			result.Killed++
		case j.reason != "":
			result.Equivalent = append(result.Equivalent, entry)
		default:
			result.Survivors = append(result.Survivors, entry)
		}
	}
	return result, nil
}
