package probe

import (
	"context"
	"os"
	"slices"

	"golang.org/x/tools/go/packages"
)

// childImport is the one package outside the standard library that the probe's own source imports.
const childImport = "k8s.io/apimachinery/pkg/util/json"

// Packages asks the go command what goes into a probe in dir whose symbols are in the packages at paths.
func Packages(ctx context.Context, dir string, paths []string) ([]*packages.Package, error) {
	return packages.Load(&packages.Config{
		Context: ctx, Dir: dir, Env: slices.Concat(os.Environ(), hostPlatform),
		Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedModule |
			packages.NeedFiles | packages.NeedEmbedFiles | packages.NeedEmbedPatterns,
	}, slices.Concat(paths, []string{childImport})...)
}
