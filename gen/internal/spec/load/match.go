package load

import (
	"slices"

	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
)

// Select returns the roots that some go list patterns, given in dir, match. With no pattern it returns them all.
func (p *Program) Select(dir string, patterns ...string) []*loader.Package {
	return slices.DeleteFunc(slices.Clone(p.Roots), func(root *loader.Package) bool {
		matchesRoot := func(pattern string) bool { return gobuild.Matches(dir, pattern, root.PkgPath, root.Dir) }
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, matchesRoot)
	})
}
