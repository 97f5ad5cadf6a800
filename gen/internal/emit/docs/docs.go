// Package docs emits a Markdown reference page for each version of each kind.
package docs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Emitter writes the pages, named GROUP_VERSION_KIND.md.
var Emitter = emit.Emitter{Name: "docs", Run: run}

func run(_ context.Context, pass *emit.Pass) (output.Files, error) {
	files := output.Files{}
	if folder := pass.Config.Output.Docs; folder != "" {
		for _, kind := range pass.API.Kinds {
			name := kind.Group + "_" + kind.Version + "_" + strings.ToLower(kind.Name) + ".md"
			files[folder.Join(name)] = []byte(page(kind))
		}
	}
	return files, nil
}

func page(kind *model.Kind) string {
	blocks := []string{
		strings.TrimSpace(output.MarkdownStamp),
		"# " + plain(kind.Name),
		prose(kind.Root.Comment()),
		bullets(slices.Concat(kindFacts(kind), rules(kind.Root), examples(kind.Root))),
	}
	for _, top := range kind.Root.Fields {
		if model.IsMeta(top.Name) {
			continue
		}
		for node := range top.All() {
			level := "### "
			if node == top {
				level = "## "
			}
			blocks = append(blocks, level+code(node.Path.String()), description(node),
				bullets(slices.Concat(fieldFacts(node), rules(node), examples(node))))
		}
	}
	return strings.Join(slices.DeleteFunc(blocks, func(b string) bool { return b == "" }), "\n\n") + "\n"
}

func bullets(items []string) string { return "- " + strings.Join(items, "\n- ") }

func kindFacts(kind *model.Kind) []string {
	scope := "cluster-scoped"
	if kind.Namespaced {
		scope = "namespaced"
	}
	names := kind.CRD.Spec.Names
	facts := []string{
		"API version: " + code(kind.APIVersion()),
		fmt.Sprintf("Resource: %s, %s", code(kind.Plural), scope),
	}
	if kind.Entry.Deprecated {
		facts = append(facts, "This version is deprecated.")
	}
	var subresources, columns []string
	if kind.HasStatus {
		subresources = append(subresources, "status")
	}
	if kind.Entry.Subresources != nil && kind.Entry.Subresources.Scale != nil {
		subresources = append(subresources, "scale")
	}
	for _, column := range kind.Entry.AdditionalPrinterColumns {
		columns = append(columns, column.Name)
	}
	list := func(label string, items []string) {
		if len(items) > 0 {
			facts = append(facts, label+": "+codes(items))
		}
	}
	list("Short names", names.ShortNames)
	list("Categories", names.Categories)
	list("Subresources", subresources)
	list("Columns", columns)
	return facts
}
