package suite

import (
	"fmt"
	"go/ast"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/tablefile"
	"github.com/crdsmith/crdsmith/internal/version"
)

// render returns a file for each book, and one that lists them.
func render(pass *emit.Pass, books []*casebook.Book) (output.Files, error) {
	cfg := pass.Config
	root, err := filepath.Rel(cfg.Abs(cfg.Output.Tests), cfg.Dir)
	if err != nil {
		return nil, err
	}
	root = filepath.ToSlash(root)
	pkg, hasTestMain, err := readHandWritten(filepath.Join(cfg.Dir, string(cfg.Output.Tests)))
	if err != nil {
		return nil, err
	}

	files, sources := output.Files{}, casebook.NewSources(cfg.Dir)
	var names []string
	for _, book := range books {
		t, err := book.Table(sources)
		if err != nil {
			return nil, err
		}
		t.Root = root
		name := goName(book.Kind(), books)
		names = append(names, name)
		files[tablefile.Name(cfg, book.Kind())], err = pass.Render(t.File(pkg, name, book.Kind()))
		if err != nil {
			return nil, err
		}
	}
	index := tablefile.Index(pkg, names)
	if !hasTestMain {
		var folders []string
		for _, folder := range cfg.Output.CRDs {
			folders = append(folders, path.Join(root, string(folder.Dir)))
		}
		tablefile.AddTestMain(index, folders...)
	}
	if cfg.Output.TestsModule {
		files[cfg.Output.Tests.Join("go.mod")], err = goMod(pass, books, version.Downloadable())
		if err != nil {
			return nil, fmt.Errorf("writing the suite's go.mod: %w", err)
		}
	}
	files[cfg.Output.Tests.Join("zz_generated.main_test.go")], err = pass.Render(index)
	return files, err
}

// readHandWritten returns what the user's own files in the suite's folder have settled.
func readHandWritten(dir string) (pkg string, hasTestMain bool, err error) {
	isTestMain := func(decl ast.Decl) bool {
		f, ok := decl.(*ast.FuncDecl)
		return ok && f.Recv == nil && f.Name.Name == "TestMain"
	}
	pkg = "validation_test"
	files, err := emit.Neighbours(token.NewFileSet(), dir)
	for _, file := range files {
		pkg = strings.TrimSuffix(file.Name.Name, "_test") + "_test"
		hasTestMain = hasTestMain || slices.ContainsFunc(file.Decls, isTestMain)
	}
	return pkg, hasTestMain, err
}

// goName returns a name such as WidgetV1, with the group as well if another book's kind would get the same.
func goName(kind *model.Kind, books []*casebook.Book) string {
	clashes := func(book *casebook.Book) bool {
		other := book.Kind()
		return other != kind && other.Name == kind.Name && other.Version == kind.Version
	}
	name := camelCase(kind.Name) + camelCase(kind.Version)
	if slices.ContainsFunc(books, clashes) {
		name += camelCase(kind.Group)
	}
	return name
}

// camelCase turns my-api.example.com into MyApiExampleCom.
func camelCase(s string) string {
	words := strings.FieldsFunc(s, func(r rune) bool { return r == '.' || r == '-' })
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}
