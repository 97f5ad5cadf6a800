package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
	"golang.org/x/tools/go/packages"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/internal/version"
)

// suiteModule is the go.mod of a suite that is a module of its own. Two tools write it. We keep its name, the
// least version of crdsmith and the way to the API; the other requirements are go mod tidy's, and stay as they are.
type suiteModule struct {
	*modfile.File
	// dir is the suite's folder.
	dir string
}

// goMod returns the suite's go.mod, for a release of crdsmith that may be "".
func goMod(pass *emit.Pass, books []*casebook.Book, release string) ([]byte, error) {
	var apis []*packages.Module
	for _, book := range books {
		apis = append(apis, pass.Program.Package(book.Kind().Package.Path).Module)
	}
	m, err := readSuiteModule(pass.Config.Abs(pass.Config.Output.Tests), apis[0])
	if err != nil {
		return nil, err
	}

	// A module that is not the main one has no say in what replaces what, so the suite repeats it.
	repository := config.Repository(pass.Config.Dir)
	for _, local := range pass.Program.MainModules() {
		// A go.work of the developer's own may add modules that other clones lack.
		if config.Within(local.Dir, repository) {
			err = errors.Join(err, m.adoptReplacements(local.Dir), m.replaceByFolder(local.Path, "", local.Dir))
		}
	}
	for _, api := range apis {
		if gobuild.Required(m.File, api.Path) == "" {
			_, suffix, _ := module.SplitPathVersion(api.Path)
			unpublished := module.ZeroPseudoVersion(module.PathMajorPrefix(suffix))
			err = errors.Join(err, m.AddRequire(api.Path, cmp.Or(api.Version, unpublished)))
		}
	}
	// To lower it would start a fight with tidy, if the API needs a later one.
	if semver.Compare(gobuild.Required(m.File, version.Module), release) < 0 {
		err = errors.Join(err, m.AddRequire(version.Module, release))
	}
	m.Cleanup()
	return modfile.Format(m.Syntax), err
}

// readSuiteModule returns what an earlier run wrote, or else a new file.
func readSuiteModule(dir string, api *packages.Module) (*suiteModule, error) {
	name := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		err = holdsOnlyTheSuite(dir)
	}
	if err != nil {
		return nil, err
	}
	if !output.Stamped(text) {
		text = []byte(output.GoStamp + "// `go mod tidy` adds the other requirements, which crdsmith keeps.\n")
	}
	file, err := modfile.Parse(name, text, nil)
	if err != nil {
		return nil, err
	}

	// With the import path that the folder had anyway, the suite may import internal packages.
	parent, err := gobuild.ImportPath(filepath.Dir(dir))
	if errors.Is(err, gobuild.ErrNoModule) {
		parent = api.Path
	} else if err != nil {
		return nil, err
	}
	err = file.AddModuleStmt(path.Join(parent, filepath.Base(dir)))
	if file.Go == nil && api.GoVersion != "" {
		err = errors.Join(err, file.AddGoStmt(api.GoVersion))
	}
	return &suiteModule{File: file, dir: dir}, err
}

// holdsOnlyTheSuite fails if a new go.mod in dir would take a package out of the user's module.
func holdsOnlyTheSuite(dir string) error {
	return filepath.WalkDir(dir, func(file string, d fs.DirEntry, err error) error {
		isSuiteTest := filepath.Dir(file) == dir && strings.HasSuffix(file, "_test.go")
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case d.IsDir() && file != dir && (gobuild.IsPassedOver(d.Name()) || gobuild.ModuleDir(file) == file):
			return fs.SkipDir
		case !d.IsDir() && filepath.Ext(file) == ".go" && !isSuiteTest:
			return fmt.Errorf("it would take %s out of your module; give output.tests a folder of its own", file)
		}
		return nil
	})
}

// adoptReplacements copies the replace lines of the module in dir, but for those that only pin a version:
// crdtest needs its own Kubernetes libraries.
func (m *suiteModule) adoptReplacements(dir string) error {
	theirs, err := gobuild.GoMod(dir)
	if err != nil {
		return err
	}
	for _, r := range theirs.Replace {
		switch {
		case r.New.Version == "" && !filepath.IsAbs(r.New.Path):
			err = errors.Join(err, m.replaceByFolder(r.Old.Path, r.Old.Version, filepath.Join(dir, r.New.Path)))
		case r.New.Path != r.Old.Path:
			err = errors.Join(err, m.AddReplace(r.Old.Path, r.Old.Version, r.New.Path, r.New.Version))
		}
	}
	return err
}

func (m *suiteModule) replaceByFolder(modulePath, moduleVersion, dir string) error {
	rel, err := filepath.Rel(m.dir, dir)
	if err != nil {
		return err
	}
	rel = filepath.ToSlash(rel)
	if !strings.HasPrefix(rel, "..") {
		rel = "./" + rel
	}
	return m.AddReplace(modulePath, moduleVersion, rel, "")
}
