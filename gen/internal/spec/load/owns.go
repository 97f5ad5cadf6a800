package load

import (
	"go/token"
	"path/filepath"
	"slices"

	"sigs.k8s.io/controller-tools/pkg/loader"
)

// Owns reports whether pos is in the module of one of the API packages, and not in its vendor folder.
// It is safe for concurrent use.
func (p *Program) Owns(pos token.Position) bool {
	return p.ownFiles.Get(pos.Filename, func() bool {
		within := func(parent string) bool {
			relative, err := filepath.Rel(parent, filepath.Dir(pos.Filename))
			return parent != "" && err == nil && filepath.IsLocal(relative)
		}
		return slices.ContainsFunc(p.Roots, func(root *loader.Package) bool {
			m := root.Module
			return within(root.Dir) || m != nil && within(m.Dir) && !within(filepath.Join(m.Dir, "vendor"))
		})
	})
}
