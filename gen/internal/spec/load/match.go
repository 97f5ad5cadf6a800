package load

import (
	"go/build"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/loader"
)

// Select returns the roots that some go list patterns, given in dir, match. With no pattern it returns them all.
func (p *Program) Select(dir string, patterns ...string) []*loader.Package {
	return slices.DeleteFunc(slices.Clone(p.Roots), func(root *loader.Package) bool {
		matchesRoot := func(pattern string) bool { return matches(dir, pattern, root) }
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, matchesRoot)
	})
}

func matches(dir, pattern string, pkg *loader.Package) bool {
	name := pkg.PkgPath
	if build.IsLocalImport(pattern) {
		pattern, name = path.Join(filepath.ToSlash(dir), pattern), filepath.ToSlash(pkg.Dir)
	}
	expression := regexp.QuoteMeta(pattern)
	if stem, hasWildcard := strings.CutSuffix(expression, `/\.\.\.`); hasWildcard {
		expression = stem + `(/.*)?`
	}
	matched, _ := regexp.MatchString("^"+strings.ReplaceAll(expression, `\.\.\.`, ".*")+"$", name)
	return matched
}
