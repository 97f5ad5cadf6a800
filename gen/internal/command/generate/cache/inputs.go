package cache

import (
	"fmt"
	"go/build"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Sources are what a run has read.
type Sources struct {
	// Files are absolute paths.
	Files []string
	// Folders count with their Go files, and Trees with their subfolders as well.
	Folders, Trees []string
	// Patterns are the go list patterns that chose the API packages, as the go command got them.
	Patterns []string
	// Packages count with all that they import. They need their files and modules, and those that
	// were compiled their embedded files too.
	Packages []*packages.Package
}

// inputs are the absolute paths whose content decides what generate does.
type inputs struct {
	// Files need not exist: one that appears is a change too.
	Files []string
	// Folders count with their Go files and the names of all others, and Trees with their subfolders as well.
	Folders, Trees []string
	// Embeds are the patterns of go:embed lines. They count with all that they match.
	Embeds []string

	// loaded are the files that the go command reported.
	loaded []string
}

func (c *Cache) inputsOf(sources Sources, env goEnv) (inputs, error) {
	in := inputs{
		Files: slices.Clone(sources.Files), Folders: slices.Clone(sources.Folders), Trees: slices.Clone(sources.Trees),
	}
	modules, err := env.localModules()
	if err != nil {
		return in, err
	}
	vendor := filepath.Join(filepath.Dir(env.root()), "vendor")
	in.Files = append(in.Files, env.root(), env.root()+".sum", filepath.Join(vendor, "modules.txt"))
	for dir := range modules {
		in.Files = append(in.Files, filepath.Join(dir, "go.mod"), filepath.Join(dir, "go.sum"))
	}
	// vendor holds each package at its import path, as a module with an empty path would.
	modules[vendor] = ""
	for _, pattern := range sources.Patterns {
		in.Trees = append(in.Trees, treesOf(pattern, c.goDir, modules)...)
	}
	for pkg := range packages.Postorder(sources.Packages) {
		// Nothing says where a missing package might turn up.
		if pkg.Dir == "" && pkg.PkgPath != "unsafe" {
			return in, fmt.Errorf("the go command does not find the package %s", pkg.ID)
		}
		if editable(pkg.Module) {
			in.addPackage(pkg)
		}
	}
	for _, paths := range []*[]string{&in.Files, &in.Folders, &in.Trees, &in.Embeds} {
		slices.Sort(*paths)
		*paths = slices.Compact(*paths)
	}
	return in, nil
}

// editable reports whether a module is local or vendored. A downloaded module never changes, so
// go.mod and go.sum stand for it, and the Go version stands for the standard library.
func editable(module *packages.Module) bool {
	if module == nil {
		return false
	}
	replacedByFolder := module.Replace != nil && module.Replace.Version == ""
	vendored := module.Dir == ""
	return module.Main || replacedByFolder || vendored
}

func (in *inputs) addPackage(pkg *packages.Package) {
	reported := slices.Concat(pkg.GoFiles, pkg.OtherFiles, pkg.IgnoredFiles, pkg.EmbedFiles)
	in.Files = append(in.Files, reported...)
	in.loaded = append(in.loaded, reported...)
	in.Folders = append(in.Folders, pkg.Dir)
	// A go.mod that appears on the way up takes the package out of its module.
	for dir := pkg.Dir; pkg.Module.Dir != "" && len(dir) > len(pkg.Module.Dir); dir = filepath.Dir(dir) {
		in.Files = append(in.Files, filepath.Join(dir, "go.mod"))
	}
	for _, pattern := range pkg.EmbedPatterns {
		pattern = strings.TrimPrefix(pattern, pkg.Dir+string(filepath.Separator))
		in.Embeds = append(in.Embeds, filepath.Join(globQuoter.Replace(pkg.Dir), strings.TrimPrefix(pattern, "all:")))
	}
}

var globQuoter = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// treesOf returns the folders below which a new package would match a pattern that is given in dir.
// modules maps folders to the import paths that they provide.
func treesOf(pattern, dir string, modules map[string]string) (trees []string) {
	if pattern == "all" || pattern == "work" {
		pattern = "..."
	}
	prefix, _, wildcard := strings.Cut(filepath.ToSlash(pattern), "...")
	if !wildcard {
		return nil
	}
	// A wildcard may complete a name, as in ./api/v1...
	prefix = prefix[:strings.LastIndex(prefix, "/")+1]
	if build.IsLocalImport(prefix) || filepath.IsAbs(prefix) {
		return []string{absolute(dir, prefix)}
	}
	for folder, path := range modules {
		path = strings.TrimPrefix(path+"/", "/")
		if rest, inModule := strings.CutPrefix(prefix, path); inModule {
			trees = append(trees, filepath.Join(folder, rest))
		} else if strings.HasPrefix(path, prefix) {
			trees = append(trees, folder)
		}
	}
	return trees
}
