package gobuild

import (
	"go/build"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Matches reports whether a go list pattern, given in dir, matches the package with an import path and a folder.
// Unlike the go command's, a wildcard reaches into nested modules.
func Matches(dir, pattern, importPath, folder string) bool {
	name := importPath
	if build.IsLocalImport(pattern) {
		pattern, name = path.Join(filepath.ToSlash(dir), pattern), filepath.ToSlash(folder)
	}
	expression := regexp.QuoteMeta(pattern)
	if stem, hasWildcard := strings.CutSuffix(expression, `/\.\.\.`); hasWildcard {
		expression = stem + `(/.*)?`
	}
	matched, _ := regexp.MatchString("^"+strings.ReplaceAll(expression, `\.\.\.`, ".*")+"$", name)
	return matched
}

// Folders returns the folder from which a relative pattern starts, and those that it matches, in nested modules too.
func Folders(dir, pattern string) (start string, folders []string) {
	start = startOf(dir, pattern)
	if !strings.Contains(pattern, "...") {
		return start, []string{start}
	}
	for modules := []string{start}; len(modules) > 0; modules = modules[1:] {
		found, nested := search(modules[0])
		folders, modules = append(folders, found...), append(modules, nested...)
	}
	return start, slices.DeleteFunc(folders, func(folder string) bool { return !Matches(dir, pattern, "", folder) })
}
