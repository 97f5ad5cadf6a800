package clients

import (
	"bytes"
	"fmt"
	gotypes "go/types"
	"regexp"
	"slices"

	"github.com/dave/jennifer/jen"
	"k8s.io/gengo/v2/types"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// This file has the places in which apply configurations depart from the generator's text.

var (
	// collectionField matches a slice or a map in a struct, up to the option in its tag.
	collectionField = regexp.MustCompile("(?m)^(\\pL[\\pL\\pN_]* (?:\\[\\]|map\\[).*`json:\".*),omitempty\"`$")
	// sliceHelper matches the method that makes the slice behind a pointer, with its name and the field's.
	sliceHelper = regexp.MustCompile(`\) (ensure\S+Exists)\(\) \{\n.*\n\s*b\.(\S+) = &\[\]`)
)

// repairApplyConfiguration edits the text of one struct and its methods, before it is formatted.
func repairApplyConfiguration(text []byte) []byte {
	// An empty list or map is a value that a manager can own. omitempty would drop it, and omitzero drops only nil.
	text = collectionField.ReplaceAll(text, []byte("$1,omitzero\"`"))

	// The helper is named after the items, which two fields may share. Its one call follows it.
	var repaired []byte
	for match := sliceHelper.FindSubmatchIndex(text); match != nil; match = sliceHelper.FindSubmatchIndex(text) {
		name, field := string(text[match[2]:match[3]]), string(text[match[4]:match[5]])
		repaired = slices.Concat(repaired, text[:match[2]], []byte("ensure"+field+"Exists"))
		text = bytes.Replace(text[match[3]:], []byte("b."+name+"()"), []byte("b.ensure"+field+"Exists()"), 1)
	}
	return append(repaired, text...)
}

// defeatsConverter reports whether apimachinery's converter to unstructured objects reads or writes the value of n
// otherwise than encoding/json. It does not know MarshalText, arrays, or the option string.
func defeatsConverter(n *model.Node) bool {
	if n.Go == nil || n.Go.HasMethod("MarshalJSON") {
		return false
	}
	switch t := n.Go.Base().Underlying().(type) {
	case *gotypes.Array:
		return true
	case *gotypes.Map:
		if encodesItself(t.Key()) {
			return true
		}
	}
	_, tag := probe.Declaration(n)
	return n.Go.HasMethod("MarshalText") || isQuoted(n.Go.Base(), model.ParseTag(string(tag)))
}

const (
	managedFieldsPkg = "k8s.io/apimachinery/pkg/util/managedfields"
	extractFunc      = "ExtractInto"
)

// needsOwnExtract reports whether the Extract functions have to go through JSON.
func (b *bridge) needsOwnExtract() bool {
	return slices.ContainsFunc(b.packages, func(p *apiPackage) bool {
		return !p.noApply && slices.ContainsFunc(slices.Collect(p.nodes()), defeatsConverter)
	})
}

// movedSymbols returns the symbols that generated code takes from us, in place of a library's.
func (b *bridge) movedSymbols() map[types.Name]types.Name {
	if !b.needsOwnExtract() {
		return nil
	}
	ours := types.Name{Package: b.pkg(b.applyFolder + "/internal"), Name: extractFunc}
	return map[types.Name]types.Name{{Package: managedFieldsPkg, Name: extractFunc}: ours}
}

func (b *bridge) addExtract(files output.Files) error {
	if !b.needsOwnExtract() {
		return nil
	}
	text, err := b.Render(extractThroughJSON())
	if err != nil {
		return fmt.Errorf("rendering %s: %w", extractFunc, err)
	}
	files[b.file(b.applyFolder, "internal", "extract.go")] = text
	return nil
}

func extractThroughJSON() *jen.File {
	const (
		jsonPkg         = "k8s.io/apimachinery/pkg/util/json"
		typedPkg        = "sigs.k8s.io/structured-merge-diff/v6/typed"
		unstructuredPkg = metaPkg + "/unstructured"
	)
	f := jen.NewFile("internal")
	f.ImportNames(map[string]string{
		jsonPkg: "json", typedPkg: "typed", unstructuredPkg: "unstructured", managedFieldsPkg: "managedfields",
	})
	id := jen.Id
	try := func(call *jen.Statement) jen.Code {
		return jen.If(jen.Err().Op(":=").Add(call), jen.Err().Op("!=").Nil()).Block(jen.Return(jen.Err()))
	}
	f.Comment(extractFunc + " is that of package managedfields, for Go types that only encoding/json converts.")
	f.Func().Id(extractFunc).Params(
		id("object").Any(), id("objectType").Qual(typedPkg, "ParseableType"), id("manager").String(),
		id("into").Any(), id("subresource").String(),
	).Error().Block(
		jen.Var().Id("whole").Qual(unstructuredPkg, "Unstructured"),
		try(id("convert").Call(id("object"), jen.Op("&").Id("whole").Dot("Object"))),
		jen.Var().Id("owned").Map(jen.String()).Any(),
		try(jen.Qual(managedFieldsPkg, extractFunc).Call(
			jen.Op("&").Id("whole"), id("objectType"), id("manager"), jen.Op("&").Id("owned"), id("subresource"))),
		jen.Return(id("convert").Call(id("owned"), id("into"))),
	)
	f.Line().Func().Id("convert").Params(id("from"), id("to").Any()).Error().Block(
		jen.List(id("data"), jen.Err()).Op(":=").Qual(jsonPkg, "Marshal").Call(id("from")),
		jen.If(jen.Err().Op("!=").Nil()).Block(jen.Return(jen.Err())),
		jen.Return(jen.Qual(jsonPkg, "Unmarshal").Call(id("data"), id("to"))),
	)
	return f
}
