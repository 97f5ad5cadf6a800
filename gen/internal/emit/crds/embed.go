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
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// embedFile returns the Go file that embeds the manifests of a folder.
func embedFile(pass *emit.Pass, folder config.Folder, crds []*apiextv1.CustomResourceDefinition) ([]byte, error) {
	pkg, err := readPackage(pass.Config, folder)
	if err != nil {
		return nil, err
	}
	variables := variableNames(crds)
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
	quoted := make([]string, len(crds))
	for i, crd := range crds {
		quoted[i] = strconv.Quote(fileName(crd))
	}
	f.Comment("FS holds one manifest for each kind, named GROUP_PLURAL.yaml.")
	f.Comment("//")
	f.Comment("//go:embed " + strings.Join(quoted, " "))
	f.Var().Id("FS").Qual("embed", "FS")
	for i, crd := range crds {
		f.Line().Comment(variables[i] + " is the manifest of " + crd.Name + ".")
		f.Comment("//")
		f.Comment("//go:embed " + quoted[i])
		f.Var().Id(variables[i]).Index().Byte()
	}
	return pass.Render(f)
}

// variableNames names each CRD by its kind, and by its group too where the kind alone is ambiguous.
func variableNames(crds []*apiextv1.CustomResourceDefinition) []string {
	uses := map[string]int{"FS": 1}
	for _, crd := range crds {
		uses[crd.Spec.Names.Kind]++
	}
	var names []string
	for _, crd := range crds {
		name := crd.Spec.Names.Kind
		if uses[name] > 1 {
			name += "_" + strings.NewReplacer(".", "_", "-", "_").Replace(crd.Spec.Group)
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

func readPackage(cfg *config.Config, folder config.Folder) (goPackage, error) {
	pkg := goPackage{name: emit.PackageName(folder), declared: map[string]token.Position{}}
	fset, dir := token.NewFileSet(), cfg.Abs(folder)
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
