// Package clients emits the typed clientset with its fake, listers, informers
// and apply configurations, in the layout of kube_codegen.sh.
//
// The text comes from code-generator's own generators. Their framework, gengo,
// would load and type-check every dependency once for each of them; here it is
// given the types that controller-tools has already loaded, and writes to memory.
package clients

import (
	"errors"
	"maps"
	"path"
	"path/filepath"
	"sync"

	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdsmith/crdsmith/gen/internal/diag"
	"github.com/crdsmith/crdsmith/gen/internal/model"
	"github.com/crdsmith/crdsmith/gen/internal/output"
)

// Input is what Emit needs.
type Input struct {
	API *model.API
	// Roots are the type-checked packages that declare the kinds.
	Roots []*loader.Package
	// Dir is the absolute folder that paths in the result are relative to.
	Dir string
	// Folder is where the clients go, below Dir, and Package is its import path.
	Folder, Package string
	// Header is the licence comment for each file, or empty.
	Header string
}

// dir returns the absolute path of a folder in the output. The generators look
// there for hand-written expansions.
func (in *Input) dir(sub string) string {
	return filepath.Join(in.Dir, filepath.FromSlash(in.Folder), filepath.FromSlash(sub))
}

func (in *Input) pkg(sub string) string { return path.Join(in.Package, sub) }

// Emit returns the clients of every root kind. Faults in the user's types come
// back as diagnostics, with no files if one of them is an error.
func Emit(in Input) (output.Files, diag.List, error) {
	b := newBridge(&in)
	if b.problems.HasErrors() || len(b.packages) == 0 {
		return nil, b.problems, nil
	}
	files, err := b.registrations()
	if err != nil {
		return nil, b.problems, err
	}
	results, errs := make([]output.Files, len(tools)), make([]error, len(tools))
	var wg sync.WaitGroup
	for i, t := range tools {
		wg.Go(func() { results[i], errs[i] = b.run(t) })
	}
	wg.Wait()
	if err := errors.Join(errs...); err != nil {
		b.problems.Errorf(b.packages[0].kinds[0].Pos(),
			"code-generator cannot write clients for these types; `clients: false` under output in crdsmith.yaml leaves them out\n%v", err)
		return nil, b.problems, nil
	}
	for _, result := range results {
		maps.Copy(files, result)
	}
	return files, b.problems, nil
}
