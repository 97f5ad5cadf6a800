package clients

import (
	"fmt"
	gotypes "go/types"
	"path"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
)

// What generated clients expect an API package to declare.
const (
	groupVersionVar = "SchemeGroupVersion"
	resourceFunc    = "Resource"
	addToSchemeFunc = "AddToScheme"
)

const (
	metaPkg    = "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimePkg = "k8s.io/apimachinery/pkg/runtime"
	schemaPkg  = "k8s.io/apimachinery/pkg/runtime/schema"
)

func (p *apiPackage) declares(name string) bool {
	switch obj := p.source.Types.Scope().Lookup(name).(type) {
	case *gotypes.Var:
		return name != resourceFunc
	case *gotypes.Func:
		return name != groupVersionVar && obj.Signature().Params().Len() == 1 && obj.Signature().Results().Len() == 1
	}
	return false
}

// registerFolder holds what the API package does not declare. Adding it to that
// package would clash with a type called Resource, and a dependency is read-only.
func (p *apiPackage) registerFolder() string { return path.Join("internal", p.folder, p.version) }

// provider returns the import path from which clients take one of the expected names.
func (b *bridge) provider(p *apiPackage, name string) string {
	if p.declares(name) {
		return p.source.PkgPath
	}
	return b.pkg(p.registerFolder())
}

func (b *bridge) registrations() (output.Files, error) {
	files := output.Files{}
	for _, p := range b.packages {
		onlyApplies := b.clientsetFolder == "" && b.listersFolder == ""
		if p.declares(groupVersionVar) && (onlyApplies || p.declares(resourceFunc) && p.declares(addToSchemeFunc)) {
			continue
		}
		text, err := b.Render(p.registration())
		if err != nil {
			return nil, fmt.Errorf("rendering the registration of %s: %w", p.source.PkgPath, err)
		}
		files[b.file(p.registerFolder(), "register.go")] = text
	}
	return files, nil
}

// clientTypes names the types that get a client: the kinds, and then those with no CRD.
func (p *apiPackage) clientTypes() (names []string) {
	for _, kind := range p.kinds {
		names = append(names, kind.Name)
	}
	for _, name := range p.tagged {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (p *apiPackage) registration() *jen.File {
	f := jen.NewFile(p.version)
	f.PackageComment("Package " + p.version +
		" supplies what the clients expect of the API package, and it does not declare.")
	f.ImportAlias(metaPkg, "metav1")
	f.ImportAlias(p.source.PkgPath, "api")
	f.ImportNames(map[string]string{runtimePkg: "runtime", schemaPkg: "schema"})

	f.Comment(groupVersionVar + " is the group and version of the API.")
	f.Var().Id(groupVersionVar).Op("=").Qual(schemaPkg, "GroupVersion").Values(jen.Dict{
		jen.Id("Group"):   jen.Lit(p.group),
		jen.Id("Version"): jen.Lit(p.version),
	})
	if !p.declares(resourceFunc) {
		f.Comment(resourceFunc + " qualifies a resource name with the group.")
		f.Func().Id(resourceFunc).Params(jen.Id("name").String()).Qual(schemaPkg, "GroupResource").Block(
			jen.Return(jen.Id(groupVersionVar).Dot("WithResource").Call(jen.Id("name")).Dot("GroupResource").Call()),
		)
	}
	if !p.declares(addToSchemeFunc) {
		known := []jen.Code{jen.Id(groupVersionVar)}
		for _, kind := range p.clientTypes() {
			for _, name := range []string{kind, kind + "List"} {
				if p.source.Types.Scope().Lookup(name) != nil {
					known = append(known, jen.Op("&").Qual(p.source.PkgPath, name).Values())
				}
			}
		}
		f.Comment(addToSchemeFunc + " registers the kinds and their lists.")
		f.Func().Id(addToSchemeFunc).Params(jen.Id("s").Op("*").Qual(runtimePkg, "Scheme")).Error().Block(
			jen.Id("s").Dot("AddKnownTypes").Call(known...),
			jen.Qual(metaPkg, "AddToGroupVersion").Call(jen.Id("s"), jen.Id(groupVersionVar)),
			jen.Return(jen.Nil()),
		)
	}
	return f
}
