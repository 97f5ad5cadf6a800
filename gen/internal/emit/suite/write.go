package suite

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

const (
	crdtestPath = "github.com/crdsmith/crdsmith/crdtest"
	tablePath   = crdtestPath + "/table"
)

func newFile(pkg string) *jen.File {
	f := jen.NewFile(pkg)
	f.ImportName(crdtestPath, "crdtest")
	f.ImportName(tablePath, "table")
	return f
}

func mainFile(n neighbours, names []string, crds string) *jen.File {
	f := newFile(n.pkg)
	f.Comment("If this line does not compile, the module's crdsmith is older than the one that")
	f.Comment("wrote the suite. Raise it: go get github.com/crdsmith/crdsmith@latest")
	f.Const().Id("_").Op("=").Qual(crdtestPath, "SupportsTablesVersion1")
	f.Line()
	f.Comment("suites is every table, for hand-written tests in this folder.")
	f.Var().Id("suites").Op("=").Index().Op("*").Qual(tablePath, "Suite").CustomFunc(lines, func(g *jen.Group) {
		for _, name := range names {
			g.Id("suite" + name)
		}
	})
	if !n.hasTestMain {
		f.Line()
		f.Comment("TestMain gives the tests one apiserver, with the CRD files as they are on disk.")
		f.Comment("Hand-written tests reach it with crdtest.Shared.")
		f.Func().Id("TestMain").Params(jen.Id("m").Op("*").Qual("testing", "M")).Block(
			jen.Qual(crdtestPath, "Main").Call(jen.Id("m"), jen.Lit(crds)),
		)
	}
	return f
}

// lines puts each element of a composite literal on a line of its own.
var lines = jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}

func tableFile(pkg, name string, kind *model.Kind, suite *table.Suite, gaps [][]string) *jen.File {
	f := newFile(pkg)
	f.ImportAlias(kind.Package.Path, "api")
	f.Func().Id("Test" + name).Params(jen.Id("t").Op("*").Qual("testing", "T")).Block(
		jen.Qual(crdtestPath, "Run").Types(jen.Qual(kind.Package.Path, kind.Name)).Call(jen.Id("t"), jen.Id("suite"+name)),
	)
	f.Line()
	fields := jen.Id("Fields").Op(":").Index().Qual(tablePath, "Field").CustomFunc(lines, func(g *jen.Group) {
		for i, field := range suite.Fields {
			entry := jen.Null()
			for _, gap := range gaps[i] {
				entry.Comment("// " + text.Line(gap) + ".").Line()
			}
			rows := jen.Id("Cases").Op(":").Index().Qual(tablePath, "Case").CustomFunc(lines, func(g *jen.Group) {
				for _, c := range field.Cases {
					g.Values(members(c)...)
				}
			})
			g.Add(entry.Values(append(members(field), rows)...))
		}
	})
	f.Var().Id("suite"+name).Op("=").Op("&").Qual(tablePath, "Suite").Custom(lines, append(members(*suite), fields)...)
	return f
}

// jsonMembers are the members of the table's types that hold JSON.
var jsonMembers = []string{"Minimal", "With", "Value", "Old", "Stored"}

// members returns the strings and flags of a row that are set, as Name: value.
func members[Row table.Suite | table.Field | table.Case](row Row) (code []jen.Code) {
	for member, value := range reflect.ValueOf(row).Fields() {
		key := jen.Id(member.Name).Op(":")
		switch {
		case value.IsZero():
		case value.Kind() == reflect.Bool:
			code = append(code, key.True())
		case slices.Contains(jsonMembers, member.Name):
			code = append(code, key.Add(compact(value.String())))
		case value.Kind() == reflect.String:
			code = append(code, key.Add(literal(value.String())))
		}
	}
	return code
}

// literal uses backquotes where they spare escapes and hide nothing from a reader.
func literal(s string) *jen.Statement {
	if strings.ContainsAny(s, `"\`) && strconv.CanBackquote(s) && text.Line(s) == s {
		return jen.Id("`" + s + "`")
	}
	return jen.Lit(s)
}
