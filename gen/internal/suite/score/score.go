package score

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutant"
	"github.com/crdsmith/crdsmith/gen/internal/suite/scope"
)

// Subject is a kind and the table to measure.
type Subject struct {
	Kind  *model.Kind
	Suite *table.Suite
	// Scope has the constraints to mutate. If it is nil, all are.
	Scope *scope.Scope
	// File holds the table.
	File string
}

// Options change what Run does.
type Options struct {
	// ExamplesOnly leaves out the derived cases.
	ExamplesOnly bool
	// Kind and Path, if set, choose the constraints to mutate. Path covers all that is below it.
	Kind, Path string
	// Progress, if set, is called after each mutant, from several goroutines.
	Progress func(status string)
}

func (o Options) isNarrowed() bool { return o.Kind != "" || o.Path != "" }

func (o Options) chooses(kind *model.Kind, n *model.Node) bool {
	isKind := o.Kind == "" || strings.EqualFold(o.Kind, kind.Name)
	return isKind && n.Path.Matches(strings.TrimSuffix(o.Path, "**")+"**")
}

// Result is what became of one mutant. It has survived if it is neither killed nor equivalent.
type Result struct {
	mutant.Mutant
	Kind   *model.Kind
	Killed bool
	// Equivalence says why the mutant admits just what the original does, if that was shown.
	Equivalence string
}

// Run tries every mutant of every subject, in the order of their schemas.
// If a row fails with no mutation at all, the error is a report.List.
func Run(ctx context.Context, subjects []Subject, options Options) ([]Result, error) {
	runners := map[*model.Kind]*runner{}
	var results []Result
	var stale report.List
	for _, subject := range subjects {
		mutants := slices.DeleteFunc(mutantsOf(subject), func(m mutant.Mutant) bool {
			return !options.chooses(subject.Kind, m.Node)
		})
		if len(mutants) == 0 && options.isNarrowed() {
			continue
		}
		r, failing, err := newRunner(subject, options.ExamplesOnly)
		if err != nil {
			return nil, err
		}
		if len(failing) > 0 {
			stale.Errorf(token.Position{Filename: subject.File, Line: 1, Column: 1},
				"the table is out of date, so run crdsmith generate: without any mutation, %s fails, and %d more",
				failing[0], len(failing)-1)
		}
		runners[subject.Kind] = r
		for _, m := range mutants {
			results = append(results, Result{Mutant: m, Kind: subject.Kind})
		}
	}
	if len(stale) > 0 {
		return nil, stale
	}
	if len(results) == 0 && options.isNarrowed() {
		return nil, errors.New("no constraint of that kind and path gets cases; " +
			"check the spelling, and that the type is not tested at another of its places")
	}

	var done atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range results {
		result := &results[i]
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			err := runners[result.Kind].settle(result)
			if options.Progress != nil {
				options.Progress(fmt.Sprintf("mutant %d of %d", done.Add(1), len(results)))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, nil
}

func mutantsOf(s Subject) (all []mutant.Mutant) {
	for n := range s.Kind.Root.All() {
		for _, c := range s.Scope.Constraints(n) {
			all = append(all, mutant.Of(c)...)
		}
	}
	return all
}
