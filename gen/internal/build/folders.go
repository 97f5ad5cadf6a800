package build

import (
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// skipUnchosen makes no CRDs of the packages that no CRD folder has, such as those of an aggregated API.
func (b *builder) skipUnchosen(cfg *config.Config) {
	var patterns []string
	for _, folder := range slices.Concat(cfg.Output.CRDs, config.CRDFolders(cfg.Output.Helm)) {
		if len(folder.Packages) == 0 {
			return
		}
		patterns = append(patterns, folder.Packages...)
	}
	chosen := b.prog.Select(cfg.Dir, patterns...)
	for _, root := range b.prog.Roots {
		if !slices.Contains(chosen, root) {
			delete(b.parser.GroupVersions, root)
		}
	}
}
