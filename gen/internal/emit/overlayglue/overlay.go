// Package overlayglue emits, for each kind with overlay markers, the adapter to the
// engine, the typed hooks, the reconciler and its role.
//
// The output is glue: it passes facts about the API to overlay/glue and
// overlay/controller, which hold the logic.
package overlayglue

import (
	"context"
	"fmt"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
)

const (
	enginePkg     = "github.com/crdsmith/crdsmith/overlay"
	gluePkg       = enginePkg + "/glue"
	controllerPkg = enginePkg + "/controller"

	// glueVersion rises only when the output needs something new of the packages above.
	glueVersion = 2
)

// Emitter writes a folder of files for each overlay kind.
var Emitter = emit.Emitter{Name: "overlay", Run: run}

func run(_ context.Context, pass *emit.Pass) (output.Files, error) {
	out := pass.Config.Output.Overlay
	if out == "" {
		return nil, nil
	}
	plans, problems := planAll(pass.API)
	pass.Problems = problems
	if problems.HasErrors() || len(plans) == 0 {
		return nil, nil
	}
	importPath, ok := pass.ImportPath(out)
	if !ok {
		return nil, nil
	}
	files := output.Files{}
	for _, p := range plans {
		pkg, folder := path.Join(importPath, p.name), path.Join(string(out), p.name)
		for name, file := range map[string]*jen.File{
			"adapt.go":                 p.adaptFile(pkg),
			"view.go":                  p.viewFile(pkg),
			"hooks.go":                 p.hooksFile(pkg),
			"reconciler/reconciler.go": p.reconcilerFile(pkg),
		} {
			text, err := pass.Render(file)
			if err != nil {
				return nil, fmt.Errorf("rendering %s: %w", path.Join(folder, name), err)
			}
			files[path.Join(folder, name)] = text
		}
		role, err := p.role()
		if err != nil {
			return nil, err
		}
		files[path.Join(folder, "rbac/role.yaml")] = append([]byte(output.YAMLStamp), role...)
		files[path.Join(folder, "rbac/kustomization.yaml")] = []byte(output.YAMLStamp + kustomization)
	}
	return files, nil
}

var versionName = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)

func (p *plan) newFile(pkg string) *jen.File {
	f := jen.NewFilePathName(pkg, path.Base(pkg))
	f.ImportNames(map[string]string{enginePkg: "overlay", gluePkg: "glue", controllerPkg: "controller",
		schemaPkg: "schema"})
	// API packages get their customary names, such as corev1, where jennifer would count: v1, v11.
	imports := []string{p.kind.Package.Path, p.pool.Package.Path}
	for _, e := range p.effects {
		for _, t := range []types.Type{e.key, e.value, e.base} {
			if named, ok := types.Unalias(t).(*types.Named); ok {
				imports = append(imports, named.Obj().Pkg().Path())
			}
		}
	}
	for _, imported := range imports {
		alias := path.Base(path.Dir(imported)) + path.Base(imported)
		if versionName.MatchString(path.Base(imported)) && token.IsIdentifier(alias) {
			f.ImportAlias(imported, alias)
		}
	}
	return f
}

// doc adds a doc comment, after an empty line.
func doc(f *jen.File, format string, args ...any) {
	f.Line()
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		f.Comment("// " + line)
	}
}

// guard makes a file stop compiling against a runtime that does not support it.
func guard(f *jen.File) {
	f.Const().Defs(
		jen.Comment("If this overflows, the crdsmith module is older than this file: upgrade it with go get."),
		jen.Id("_").Op("=").Uint().Call(glue("MaxVersion").Op("-").Lit(glueVersion)),
		jen.Comment("If this overflows, this file is too old for the crdsmith module: run crdsmith generate."),
		jen.Id("_").Op("=").Uint().Call(jen.Lit(glueVersion).Op("-").Add(glue("MinVersion"))),
	)
}

func engine(name string) *jen.Statement { return jen.Qual(enginePkg, name) }
func glue(name string) *jen.Statement   { return jen.Qual(gluePkg, name) }
