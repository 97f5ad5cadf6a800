package cache

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Inputs are the absolute paths whose content decides what generate does.
type Inputs struct {
	// Files need not exist: one that appears is a change too.
	Files []string
	// Folders count with all their Go files, and Trees with those of their subfolders as well.
	Folders, Trees []string

	// loaded are the sources that the run read.
	loaded []string
}

// AddPackages adds packages, loaded with their modules, and all that they
// import. A downloaded module never changes, so go.mod and go.sum stand for it,
// and the Go version stands for the standard library.
func (in *Inputs) AddPackages(roots []*packages.Package) {
	for pkg := range packages.Postorder(roots) {
		module := pkg.Module
		if module != nil && module.Replace != nil {
			module = module.Replace
		}
		switch {
		case module == nil:
			if pkg.PkgPath == "runtime" {
				in.Files = append(in.Files, filepath.Join(pkg.Dir, "..", "..", "VERSION"))
			}
		case module.Version == "" || pkg.Module.Dir == "": // Local, or vendored.
			in.Folders = append(in.Folders, pkg.Dir)
			in.loaded = append(in.loaded, pkg.GoFiles...)
			if module.GoMod != "" && !slices.Contains(in.Files, module.GoMod) {
				in.Files = append(in.Files, module.GoMod)
			}
		}
	}
}

// AddPatterns adds the folders in which a new package would match one of the
// patterns. They are relative to dir, whose import path is importPath.
func (in *Inputs) AddPatterns(dir, importPath string, patterns []string) {
	for _, pattern := range patterns {
		prefix, _, wildcard := strings.Cut(pattern, "...")
		if !wildcard {
			continue
		}
		// A wildcard may complete a name, as in ./api/v1...
		prefix = prefix[:strings.LastIndex(prefix, "/")+1]
		if rest, ok := strings.CutPrefix(prefix, importPath+"/"); ok {
			prefix = "./" + rest
		}
		switch {
		case filepath.IsAbs(prefix):
			in.Trees = append(in.Trees, prefix)
		case strings.HasPrefix(prefix, "."):
			in.Trees = append(in.Trees, filepath.Join(dir, prefix))
		default:
			// Where another module's packages might appear, the go command alone knows.
			in.Trees = append(in.Trees, dir)
		}
	}
}

// goFiles lists the files that configure the go command for a project in dir.
func goFiles(dir string) []string {
	var files []string
	if name := os.Getenv("GOENV"); filepath.IsAbs(name) {
		files = append(files, name)
	} else if home, err := os.UserConfigDir(); err == nil {
		files = append(files, filepath.Join(home, "go", "env"))
	}
	if name := os.Getenv("GOWORK"); filepath.IsAbs(name) {
		files = append(files, name)
	}
	for {
		for _, name := range []string{"go.mod", "go.sum", "go.work", filepath.Join("vendor", "modules.txt")} {
			files = append(files, filepath.Join(dir, name))
		}
		if dir == filepath.Dir(dir) {
			return files
		}
		dir = filepath.Dir(dir)
	}
}
