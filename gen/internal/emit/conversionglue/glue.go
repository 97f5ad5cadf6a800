// Package conversionglue emits the package that converts between versions: a table for each kind with
// +crdsmith:convertsTo, and a handler. The logic is in package conversion, at the module's root.
package conversionglue

import (
	"context"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/schema/mapping"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

const (
	runtimePkg = "github.com/crdsmith/crdsmith/conversion"
	tablePkg   = runtimePkg + "/table"

	// FileName is that of the emitted file.
	FileName = "zz_generated.conversion.go"
	// Path is where the handler is served. controller-runtime has /convert for hand-written conversions.
	Path = "/convert-generated"
	// Function is the emitted one that converts an object.
	Function = "ConvertJSON"
	// Handler is the emitted function that returns the webhook.
	Handler = "Handler"
)

// Emitter writes one file, if any kind has conversion markers.
var Emitter = emit.Emitter{Name: "conversion", Run: run}

func run(_ context.Context, pass *emit.Pass) (output.Files, error) {
	content, err := File(pass)
	if content == nil {
		return nil, err
	}
	return output.Files{pass.Config.Output.Conversion.Join(FileName): content}, err
}

// File returns the package's one file, or nil if there is none to write.
func File(pass *emit.Pass) ([]byte, error) {
	folder := pass.Config.Output.Conversion
	// Loading the project has reported the problems.
	plans, problems := mapping.Plans(pass.API)
	if len(plans) == 0 || problems.HasErrors() || folder == "" {
		return nil, nil
	}
	importPath, ok := pass.ImportPath(folder)
	if !ok {
		return nil, nil
	}
	f := jen.NewFilePathName(importPath, emit.PackageName(folder))
	f.ImportName(tablePkg, "table")
	f.ImportAlias(runtimePkg, "crdsmith")
	f.PackageComment("Package " + emit.PackageName(folder) + " converts between the versions of the API.")
	writeEntryPoints(f)

	var kinds []jen.Code
	for _, plan := range plans {
		for _, kind := range plan.Resource.Versions {
			group, _, _ := strings.Cut(kind.Group, ".")
			f.ImportAlias(kind.Package.Path, emit.PackageName(config.Folder(group+kind.Version)))
		}
		kinds = append(kinds, kindLiteral(plan))
	}
	f.Line()
	f.Var().Id("converter").Op("=").Qual(runtimePkg, "New").
		Custom(jen.Options{Open: "(", Close: ")", Separator: ",", Multi: true}, kinds...)
	return pass.Render(f)
}

func writeEntryPoints(f *jen.File) {
	f.Comment("If this line does not compile, the module's crdsmith is older than the one that")
	f.Comment("wrote this file. Raise it: go get github.com/crdsmith/crdsmith@latest")
	f.Const().Id("_").Op("=").Qual(tablePkg, "SupportsVersion1")
	f.Line()
	f.Comment("Path is where the CRDs expect the webhook.")
	f.Const().Id("Path").Op("=").Lit(Path)
	f.Line()
	f.Comment(Handler + " returns the conversion webhook. A controller-runtime manager serves it with:")
	f.Comment("//")
	f.Comment("//\tmgr.GetWebhookServer().Register(Path, " + Handler + "())")
	f.Func().Id(Handler).Params().Qual("net/http", "Handler").Block(jen.Return(jen.Id("converter")))
	f.Line()
	f.Comment(Function + " returns an object in another apiVersion. Unlike the webhook, which logs a field")
	f.Comment("that does not convert and goes on, it returns an error for that beside the result.")
	f.Func().Id(Function).Params(jen.Id("object").Index().Byte(), jen.Id("toAPIVersion").String()).
		Params(jen.Index().Byte(), jen.Error()).
		Block(jen.Return(jen.Id("converter").Dot("ConvertJSON").Call(jen.Id("object"), jen.Id("toAPIVersion"))))
}
