// Package suite emits the validation suite: for each served version of each
// kind, a table of the authors' examples and the cases derived from its schema.
package suite

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/poison"
	"github.com/crdsmith/crdsmith/gen/internal/rules/roundtrip"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/authored"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/derive"
)

// Emitter writes the suite. It checks the examples even if the suite is switched off.
var Emitter = emit.Emitter{Name: "tests", NeedsFindings: true, Run: emitSuite}

func emitSuite(_ context.Context, pass *emit.Pass) (output.Files, error) {
	books := collectCases(pass)
	if len(books) == 0 || pass.Problems.HasErrors() {
		return nil, nil
	}
	findings, ok := pass.Findings()
	if !ok {
		return nil, nil
	}
	// A case that meets a finding, waived or let pass, is spared the trip through Go, which is known to fail.
	for _, book := range books {
		for _, f := range findings {
			fails := f.Severity == report.Error && (f.Rule == poison.Rule.Name || f.Rule == roundtrip.Rule.Name)
			if fails && f.Kind == book.Kind().Name && f.Version == book.Kind().Version {
				book.Spare(model.ParsePath(f.Path), f.Object)
			}
		}
	}
	return render(pass, books)
}

// collectCases returns the cases of each kind that gets a table.
func collectCases(pass *emit.Pass) []*casebook.Book {
	cfg := pass.Config
	on := cfg.Output.Tests != ""
	kinds := slices.DeleteFunc(slices.Clone(pass.API.Kinds), func(k *model.Kind) bool {
		return !k.Served || !on && !authored.Has(k)
	})
	books, found := make([]*casebook.Book, len(kinds)), make([]report.List, len(kinds))
	var group sync.WaitGroup
	for i, kind := range kinds {
		group.Go(func() {
			book, err := casebook.New(kind)
			if err != nil {
				// The install stage has said why, as an error unless the CRD is to be patched.
				found[i].Warnf(kind.Pos(), "%s gets no suite: %v", kind.Name, err)
				return
			}
			found[i] = authored.Collect(book)
			if on && !found[i].HasErrors() {
				books[i], found[i] = book, derive.Cases(book)
			}
		})
	}
	group.Wait()
	pass.Problems = slices.Concat(found...)
	if on && cfg.Output.CRDs == "" {
		pass.Problems.Errorf(cfg.Pos(),
			"the suite installs the generated CRDs: set output.crds to a folder, or output.tests to false")
	}
	return slices.DeleteFunc(books, func(b *casebook.Book) bool { return b == nil })
}

// FileName returns the file that holds a kind's table.
func FileName(cfg *config.Config, kind *model.Kind) string {
	// Dots, since go build reads a name that ends in _windows or _arm as a constraint.
	return cfg.Output.Tests.Join("zz_generated." + strings.Join([]string{kind.Plural, kind.Version, kind.Group}, ".") + "_test.go")
}

func render(pass *emit.Pass, books []*casebook.Book) (output.Files, error) {
	cfg, files := pass.Config, output.Files{}
	root, err := filepath.Rel(string(cfg.Output.Tests), ".")
	if err != nil {
		return nil, err
	}
	root = filepath.ToSlash(root)
	neighbours, err := readNeighbours(filepath.Join(cfg.Dir, string(cfg.Output.Tests)))
	if err != nil {
		return nil, err
	}
	anchors, names := newAnchors(cfg.Dir), goNames(books)
	for i, book := range books {
		suite, gaps := book.Suite(anchors.of)
		suite.Root = root
		if files[FileName(cfg, book.Kind())], err = pass.Render(tableFile(neighbours.pkg, names[i], book.Kind(), suite, gaps)); err != nil {
			return nil, err
		}
	}
	if anchors.err != nil {
		return nil, anchors.err
	}
	main := mainFile(neighbours, names, path.Join(root, string(cfg.Output.CRDs)))
	files[cfg.Output.Tests.Join("zz_generated.main_test.go")], err = pass.Render(main)
	return files, err
}

// goNames returns a name such as WidgetV1 for each kind, with its group as well where two would clash.
func goNames(books []*casebook.Book) []string {
	title := func(s string) (out string) {
		for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == '.' || r == '-' }) {
			out += strings.ToUpper(word[:1]) + word[1:]
		}
		return out
	}
	names := make([]string, len(books))
	for i, book := range books {
		kind := book.Kind()
		names[i] = title(kind.Name) + title(kind.Version)
		if slices.ContainsFunc(books, func(o *casebook.Book) bool {
			return o != book && o.Kind().Name == kind.Name && o.Kind().Version == kind.Version
		}) {
			names[i] += title(kind.Group)
		}
	}
	return names
}
