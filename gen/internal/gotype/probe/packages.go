package probe

import (
	"context"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
)

// childImport is the one package that the probe's own source imports and metav1 need not.
const childImport = "k8s.io/apimachinery/pkg/util/json"

// Packages asks the go command what goes into a probe whose symbols are in the packages at paths.
func Packages(ctx context.Context, in gobuild.Context, paths []string) ([]*packages.Package, error) {
	cfg, err := in.Config(ctx, packages.NeedName|packages.NeedImports|packages.NeedDeps|packages.NeedModule|
		packages.NeedFiles|packages.NeedEmbedFiles|packages.NeedEmbedPatterns)
	if err != nil {
		return nil, err
	}
	cfg.Env = append(cfg.Env, hostPlatform...)
	return packages.Load(cfg, slices.Concat(paths, []string{childImport})...)
}
