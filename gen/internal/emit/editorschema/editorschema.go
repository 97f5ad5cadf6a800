// Package editorschema emits a JSON Schema for each served version of each kind, for editors and kubeconform.
//
// A schema never refuses a manifest that the apiserver would create. What JSON Schema cannot say, such as most CEL
// rules, is left out.
package editorschema

import (
	"bytes"
	"context"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/report"
)

// Emitter writes the schemas, named GROUP/KIND_VERSION.json.
var Emitter = emit.Emitter{Name: "schemas", Run: run}

func run(_ context.Context, pass *emit.Pass) (output.Files, error) {
	files := output.Files{}
	folder := pass.Config.Output.Schemas
	for _, kind := range pass.API.Kinds {
		if folder == "" || !kind.Served {
			continue
		}
		var content bytes.Buffer
		document := ofKind(kind)
		document.Comment = output.Stamp
		if err := report.WriteJSON(&content, document); err != nil {
			return nil, err
		}
		files[folder.Join(kind.Group+"/"+strings.ToLower(kind.Name)+"_"+kind.Version+".json")] = content.Bytes()
	}
	return files, nil
}
