package load

import (
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/loader"
)

// Owns reports whether pos is in the module of one of the API packages, and not in a vendor folder or a module
// cache that lies inside it. It is safe for concurrent use.
func (p *Program) Owns(pos token.Position) bool {
	return p.ownFiles.Get(pos.Filename, func() bool {
		within := func(parent string) bool {
			relative, err := filepath.Rel(parent, filepath.Dir(pos.Filename))
			// The cache has a folder NAME@VERSION for each module, and no import path has that sign.
			isCached := strings.Contains(relative, "@")
			return parent != "" && err == nil && filepath.IsLocal(relative) && !isCached
		}
		return slices.ContainsFunc(p.Roots, func(root *loader.Package) bool {
			m := root.Module
			return within(root.Dir) || m != nil && within(m.Dir) && !within(filepath.Join(m.Dir, "vendor"))
		})
	})
}
