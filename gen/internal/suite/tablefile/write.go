package tablefile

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

// OnLines puts each element of a composite literal on a line of its own.
var OnLines = jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}

func newFile(pkg string) *jen.File {
	f := jen.NewFile(pkg)
	f.ImportName(crdtestPath, "crdtest")
	f.ImportName(tablePath, "table")
	return f
}

// File returns the Go file of a kind's table. For the name WidgetV1, it declares TestWidgetV1 and suiteWidgetV1.
func (t *Table) File(pkg, name string, kind *model.Kind) *jen.File {
	f := newFile(pkg)
	f.ImportAlias(kind.Package.Path, "api")
	goType := jen.Qual(kind.Package.Path, kind.Name)
	f.Func().Id("Test" + name).Params(jen.Id("t").Op("*").Qual("testing", "T")).Block(
		jen.Qual(crdtestPath, "Run").Types(goType).Call(jen.Id("t"), jen.Id("suite"+name)),
	)
	f.Line()
	var fields []jen.Code
	for i, field := range t.Fields {
		fields = append(fields, fieldLiteral(field, t.Gaps[i]))
	}
	var pins []jen.Code
	for _, pin := range t.Pins {
		pins = append(pins, jen.Values(members(pin)...))
	}
	all := append(members(t.Suite), sliceMember("Fields", "Field", fields))
	if len(pins) > 0 {
		all = append(all, sliceMember("Pins", "Pin", pins))
	}
	f.Var().Id("suite"+name).Op("=").Op("&").Qual(tablePath, "Suite").Custom(OnLines, all...)
	return f
}

func fieldLiteral(field table.Field, gaps []string) jen.Code {
	comments := jen.Null()
	for _, gap := range gaps {
		comments.Comment("// " + text.Line(gap) + ".").Line()
	}
	var rows []jen.Code
	for _, row := range field.Cases {
		rows = append(rows, jen.Values(members(row)...))
	}
	return comments.Values(append(members(field), sliceMember("Cases", "Case", rows))...)
}

func sliceMember(name, elementType string, elements []jen.Code) jen.Code {
	return jen.Id(name).Op(":").Index().Qual(tablePath, elementType).Custom(OnLines, elements...)
}

// jsonMembers are the members of the table's types that hold JSON.
var jsonMembers = []string{"Minimal", "With", "Value", "Old", "Stored"}

// members returns those strings and flags of a struct that are set, each as Name: value.
func members[T any](of T) (code []jen.Code) {
	for member, value := range reflect.ValueOf(of).Fields() {
		key := jen.Id(member.Name).Op(":")
		switch {
		case value.IsZero():
		case value.Kind() == reflect.Bool:
			code = append(code, key.True())
		case slices.Contains(jsonMembers, member.Name):
			code = append(code, key.Add(compact(value.String())))
		case value.Kind() == reflect.String:
			code = append(code, key.Add(Literal(value.String())))
		}
	}
	return code
}

// Literal writes a string. It uses backquotes where they spare escapes and hide nothing from a reader.
func Literal(s string) *jen.Statement {
	if strings.ContainsAny(s, `"\`) && strconv.CanBackquote(s) && text.Line(s) == s {
		return jen.Id("`" + s + "`")
	}
	return jen.Lit(s)
}

// Index returns the file that lists the tables with these names.
func Index(pkg string, names []string) *jen.File {
	f := newFile(pkg)
	f.Comment("If this line does not compile, the module's crdsmith is older than the one that")
	f.Comment("wrote the suite. Raise it: go get github.com/crdsmith/crdsmith@latest")
	f.Const().Id("_").Op("=").Qual(crdtestPath, "SupportsTablesVersion3")
	f.Line()
	f.Comment("suites is every table, for hand-written tests in this folder.")
	f.Var().Id("suites").Op("=").Index().Op("*").Qual(tablePath, "Suite").CustomFunc(OnLines, func(g *jen.Group) {
		for _, name := range names {
			g.Id("suite" + name)
		}
	})
	return f
}

// AddTestMain adds to an Index the function that starts the apiserver, with the CRDs in the given folder.
func AddTestMain(f *jen.File, crds ...string) {
	args := []jen.Code{jen.Id("m")}
	for _, folder := range crds {
		args = append(args, jen.Lit(folder))
	}
	f.Line()
	f.Comment("TestMain gives the tests one apiserver, with the CRD files as they are on disk.")
	f.Comment("Hand-written tests reach it with crdtest.Shared.")
	f.Func().Id("TestMain").Params(jen.Id("m").Op("*").Qual("testing", "M")).Block(
		jen.Qual(crdtestPath, "Main").Call(args...),
	)
}
