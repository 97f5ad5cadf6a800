package crds

import (
	"go/ast"
	"go/build"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// embedFile returns the Go file that embeds the manifests, whose names are in the order of the CRDs.
func embedFile(pass *emit.Pass, names []string) ([]byte, error) {
	pkg, err := readPackage(pass.Config)
	if err != nil {
		return nil, err
	}
	variables := variableNames(pass)
	for _, name := range slices.Concat(variables, []string{"FS", "embed"}) {
		if pos, taken := pkg.declared[name]; taken {
			pass.Problems.Errorf(pos, "the file that embeds the CRDs needs the name %s too; rename this, "+
				"or set output.embed to false in %s", name, config.FileName)
		}
	}

	f := jen.NewFile(pkg.name)
	if !pkg.handWritten {
		f.PackageComment("Package " + pkg.name + " embeds the CustomResourceDefinitions as YAML.")
	}
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	f.Comment("FS holds one manifest for each kind, named GROUP_PLURAL.yaml.")
	f.Comment("//")
	f.Comment("//go:embed " + strings.Join(quoted, " "))
	f.Var().Id("FS").Qual("embed", "FS")
	for i, resource := range pass.API.Resources {
		f.Line().Comment(variables[i] + " is the manifest of " + resource.CRD.Name + ".")
		f.Comment("//")
		f.Comment("//go:embed " + quoted[i])
		f.Var().Id(variables[i]).Index().Byte()
	}
	return pass.Render(f)
}

// variableNames names each CRD by its kind, and by its group too where the kind alone is ambiguous.
func variableNames(pass *emit.Pass) []string {
	uses := map[string]int{"FS": 1}
	for _, resource := range pass.API.Resources {
		uses[resource.CRD.Spec.Names.Kind]++
	}
	var names []string
	for _, resource := range pass.API.Resources {
		name := resource.CRD.Spec.Names.Kind
		if uses[name] > 1 {
			name += "_" + strings.NewReplacer(".", "_", "-", "_").Replace(resource.CRD.Spec.Group)
		}
		names = append(names, name)
	}
	return names
}

// goPackage is the package in the CRD folder, as far as the user's own files settle it.
type goPackage struct {
	name        string
	handWritten bool
	declared    map[string]token.Position
}

func readPackage(cfg *config.Config) (goPackage, error) {
	pkg := goPackage{name: emit.PackageName(cfg.Output.CRDs[0].Dir), declared: map[string]token.Position{}}
	fset, dir := token.NewFileSet(), filepath.Join(cfg.Dir, string(cfg.Output.CRDs[0].Dir))
	files, err := emit.Neighbours(fset, dir)
	for _, file := range files {
		// A script under //go:build ignore is no part of the package.
		built, _ := build.Default.MatchFile(dir, filepath.Base(fset.File(file.Package).Name()))
		if !built {
			continue
		}
		name, externalTest := strings.CutSuffix(file.Name.Name, "_test")
		pkg.name = name
		if externalTest {
			continue
		}
		pkg.handWritten = true
		for _, id := range topLevelNames(file) {
			pkg.declared[id.Name] = fset.Position(id.Pos())
		}
	}
	return pkg, err
}

func topLevelNames(file *ast.File) (names []*ast.Ident) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			if node.Recv == nil {
				names = append(names, node.Name)
			}
		case *ast.TypeSpec:
			names = append(names, node.Name)
		case *ast.ValueSpec:
			names = append(names, node.Names...)
		}
		return false
	})
	return names
}
