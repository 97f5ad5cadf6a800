package tablefile

import (
	"github.com/dave/jennifer/jen"

	"github.com/crdsmith/crdsmith/crdtest/table"
)

// NamedConversion is a table with the name of its test, less Test.
type NamedConversion struct {
	Name string
	*table.Conversion
}

// ConversionFile returns the Go file that gives the suite's server the webhook that handler returns, and tests it.
func ConversionFile(pkg string, handler *jen.Statement, tables []NamedConversion) *jen.File {
	f := newFile(pkg)
	f.Const().Id("_").Op("=").Qual(crdtestPath, "SupportsConversions")
	f.Line()
	var crds []jen.Code
	for _, t := range tables {
		crds = append(crds, jen.Lit(t.Plural+"."+t.Group))
	}
	f.Comment("The suite's server converts through the generated webhook, also for hand-written tests.")
	f.Func().Id("init").Params().Block(jen.Qual(crdtestPath, "UseWebhook").Call(
		jen.Qual(crdtestPath, "Webhook").Custom(OnLines,
			jen.Id("Handler").Op(":").Add(handler).Call(), jen.Id("CRDs").Op(":").Index().String().Values(crds...)),
	))
	for _, t := range tables {
		var versions []jen.Code
		for _, v := range t.Versions {
			all := members(v)
			all = appendRows(all, "Sample", v.Samples)
			all = appendRows(all, "Edit", v.Edits)
			all = appendRows(all, "List", v.Lists)
			versions = append(versions, jen.Values(all...))
		}
		all := append(members(*t.Conversion), sliceMember("Versions", "Version", versions))
		f.Line()
		f.Func().Id("Test" + t.Name).Params(jen.Id("t").Op("*").Qual("testing", "T")).Block(
			jen.Qual(crdtestPath, "RunConversion").
				Call(jen.Id("t"), jen.Op("&").Qual(tablePath, "Conversion").Custom(OnLines, all...)),
		)
	}
	return f
}

// appendRows adds the member that has the plural of a type's name, unless it is empty.
func appendRows[T table.Sample | table.Edit | table.List](all []jen.Code, typeName string, rows []T) []jen.Code {
	if len(rows) == 0 {
		return all
	}
	var literals []jen.Code
	for _, row := range rows {
		literals = append(literals, jen.Values(members(row)...))
	}
	return append(all, sliceMember(typeName+"s", typeName, literals))
}
