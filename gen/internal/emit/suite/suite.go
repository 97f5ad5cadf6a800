// Package suite emits the validation suite: for each served version of each kind, a table of the author's examples
// and the cases derived from its schema. Package gen/internal/suite says how they are made.
package suite

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/derive"
	"github.com/crdsmith/crdsmith/gen/internal/suite/scope"
)

// Emitter writes the suite. It checks the examples even if the suite is switched off.
var Emitter = emit.Emitter{Name: "tests", NeedsFindings: true, Run: emitSuite}

func emitSuite(ctx context.Context, pass *emit.Pass) (output.Files, error) {
	cfg := pass.Config
	books := collectBooks(pass)
	if cfg.Output.Tests != "" && len(cfg.Output.CRDs) == 0 {
		pass.Problems.Errorf(cfg.Pos(),
			"the suite installs the generated CRDs: set output.crds to a folder, or output.tests to false")
	}
	if len(books) == 0 || pass.Problems.HasErrors() {
		return nil, nil
	}
	findings, ok := pass.Findings()
	if !ok {
		return nil, nil
	}
	if err := skipKnownFaults(ctx, pass, books, findings); err != nil {
		return nil, err
	}
	files, err := render(pass, books)
	if err != nil {
		return nil, err
	}
	return files, addConversions(files, pass, findings)
}

// collectBooks returns the cases of each kind that gets a table. It works on several kinds at once.
func collectBooks(pass *emit.Pass) []*casebook.Book {
	kinds := pass.API.Kinds
	books, problems := make([]*casebook.Book, len(kinds)), make([]report.List, len(kinds))
	var tested *scope.Scope
	if pass.Config.Output.Tests != "" {
		tested = scope.Of(kinds, pass.Program.Owns)
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, kind := range kinds {
		group.Go(func() error {
			books[i], problems[i] = bookOf(kind, tested)
			return nil
		})
	}
	_ = group.Wait() // none fails
	pass.Problems = append(pass.Problems, slices.Concat(problems...)...)
	return slices.DeleteFunc(books, func(b *casebook.Book) bool { return b == nil })
}

// bookOf returns no book for a kind that gets no table. tested is nil if the suite is switched off.
func bookOf(kind *model.Kind, tested *scope.Scope) (_ *casebook.Book, problems report.List) {
	suiteIsOn := tested != nil
	if !kind.Served || !suiteIsOn && !casebook.HasExamples(kind) {
		return nil, nil
	}
	book, err := casebook.New(kind)
	if err != nil {
		// The install stage has said why, as an error unless the CRD is to be patched.
		problems.Warnf(kind.Pos(), "%s gets no suite: %v", kind.Name, err)
		return nil, problems
	}
	problems = book.AddExamples()
	if !suiteIsOn || problems.HasErrors() {
		return nil, problems
	}
	book.Scope = tested
	return book, derive.Cases(book)
}
