// Package clients emits the typed clientset with its fake, listers, informers
// and apply configurations, in the layout of kube_codegen.sh.
//
// The text comes from code-generator's own generators. Their framework, gengo,
// would load and type-check every dependency once for each of them; here it is
// given the types that controller-tools has already loaded, and writes to memory.
package clients

import (
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"sync"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// OldestClientGo is the first version of client-go that the clients compile with.
const OldestClientGo = "v0.35.0"

// Emitter writes each clientset.
var Emitter = emit.Emitter{Name: "clients", Run: run}

func run(_ context.Context, pass *emit.Pass) (output.Files, error) {
	files := output.Files{}
	for _, options := range pass.Config.Output.Clients {
		more, err := filesOf(pass, options)
		if err != nil {
			return nil, err
		}
		if err := files.Add(more); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func filesOf(pass *emit.Pass, options config.Clientset) (_ output.Files, err error) {
	own := *pass
	defer func() { pass.Problems = own.Problems }()
	if options.Header != "" {
		own.Header, err = emit.GoHeader(pass.Config, options.Header)
		if err != nil {
			return nil, err
		}
	}
	return newBridge(&own, options).files()
}

func (b *bridge) files() (output.Files, error) {
	if b.Problems.HasErrors() || len(b.packages) == 0 {
		return nil, nil
	}
	files, err := b.registrations()
	if err != nil {
		return nil, err
	}
	tools := b.tools()
	results := make([]output.Files, len(tools))
	errs := make([]error, len(tools))
	var wg sync.WaitGroup
	for i, t := range tools {
		wg.Go(func() { results[i], errs[i] = b.run(t) })
	}
	wg.Wait()
	if err := errors.Join(errs...); err != nil {
		b.Problems.Errorf(b.packages[0].pos, "code-generator cannot write clients for this API; "+
			"`clients: false` under output in %s leaves them out\n%v", config.FileName, err)
		return nil, nil
	}
	for _, result := range results {
		maps.Copy(files, result)
	}
	return files, errors.Join(
		b.repairFake(files), b.addExtract(files), b.fitClientGo(files, b.release()), b.reportClashes(files),
	)
}

// file returns the key in output.Files of a path below the clients' folder.
func (b *bridge) file(elem ...string) string { return b.options.Dir.Join(elem...) }

// dir returns the absolute path of a folder in the output. The generators look
// there for hand-written expansions.
func (b *bridge) dir(folder string) string {
	return filepath.Join(b.Config.Dir, filepath.FromSlash(b.file(folder)))
}

// pkg returns the import path of a folder in the output.
func (b *bridge) pkg(folder string) string { return path.Join(b.importPath, folder) }
