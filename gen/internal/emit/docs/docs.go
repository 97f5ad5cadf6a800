// Package docs emits the reference pages, in Markdown: an index for each group and version, and a page for each kind.
//
// Each Go type is described once, and linked from where it is used. One that a single kind uses is on that kind's
// page, and one that several share is on their index. Kubernetes' own types link to their reference.
//
// The facts come from the schemas, where markers can make one place of a type differ from the next. So a type's section
// has what holds at all its places, and a field that has the type adds what holds only there.
package docs

import (
	"context"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
)

// Emitter writes the pages, named GROUP_VERSION.md and GROUP_VERSION_KIND.md.
var Emitter = emit.Emitter{Name: "docs", Run: run}

func run(_ context.Context, pass *emit.Pass) (output.Files, error) {
	folder := pass.Config.Output.Docs
	if folder == "" {
		return nil, nil
	}
	files := output.Files{}
	r := newReference(pass.API, newSource(pass.Program))
	for _, p := range r.pages {
		files[folder.Join(p.file)] = []byte(writer{r, p}.markdown())
	}
	return files, nil
}
