package tablefile

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"reflect"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/report"
)

// maxText is twice the largest request that an apiserver takes.
const maxText = 6 << 20

// Read returns the table in the source of a generated file, or else the places where that is no table.
func Read(filename string, source []byte) (*table.Suite, report.List) {
	r := &reader{fset: token.NewFileSet()}
	file, err := parser.ParseFile(r.fset, filename, source, parser.SkipObjectResolution)
	// Given a source, the parser has no other sort of error.
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return nil, report.List{{Pos: list[0].Pos, Message: list[0].Msg}}
	}
	for node := range ast.Preorder(file) {
		composite, ok := node.(*ast.CompositeLit)
		if ok && composite.Type != nil && types.ExprString(composite.Type) == "table.Suite" {
			suite := &table.Suite{}
			r.read(composite, reflect.ValueOf(suite).Elem())
			return suite, r.problems
		}
	}
	r.fail(file.Name, "a table.Suite in this file")
	return nil, r.problems
}

type reader struct {
	fset     *token.FileSet
	problems report.List
}

func (r *reader) fail(at ast.Node, want string) {
	r.problems.Errorf(r.fset.Position(at.Pos()), "want %s; crdsmith generate restores the file", want)
}

// read sets a string, a flag, a slice or a struct to the value of e.
func (r *reader) read(e ast.Expr, into reflect.Value) {
	composite, isComposite := e.(*ast.CompositeLit)
	switch kind := into.Kind(); {
	case kind == reflect.String:
		into.SetString(r.text(e))
	case kind == reflect.Bool:
		into.SetBool(r.flag(e))
	case !isComposite:
		r.fail(e, "a literal of "+into.Type().String())
	case kind == reflect.Slice:
		into.Set(reflect.MakeSlice(into.Type(), len(composite.Elts), len(composite.Elts)))
		for i, item := range composite.Elts {
			r.read(item, into.Index(i))
		}
	default:
		for _, member := range composite.Elts {
			r.member(member, into)
		}
	}
}

func (r *reader) member(e ast.Expr, into reflect.Value) {
	if pair, ok := e.(*ast.KeyValueExpr); ok {
		if field := into.FieldByName(types.ExprString(pair.Key)); field.IsValid() {
			r.read(pair.Value, field)
			return
		}
	}
	r.fail(e, "a field of "+into.Type().String())
}

func (r *reader) flag(e ast.Expr) bool {
	word := types.ExprString(e)
	if word != "true" && word != "false" {
		r.fail(e, "true or false")
	}
	return word == "true"
}

func (r *reader) text(e ast.Expr) string {
	s, ok := evaluate(e)
	if !ok {
		r.fail(e, "a string of at most 6 MiB, made of literals, strings.Repeat and table.Series")
	}
	return s
}

var functions = map[string]func(fragment string, count int) string{
	"strings.Repeat": strings.Repeat,
	"table.Series":   table.Series,
}

// evaluate returns the string that an expression from compact stands for.
func evaluate(e ast.Expr) (string, bool) {
	switch e := e.(type) {
	case *ast.BasicLit:
		s, err := strconv.Unquote(e.Value)
		return s, err == nil
	case *ast.BinaryExpr:
		left, ok := evaluate(e.X)
		if !ok || e.Op != token.ADD {
			return "", false
		}
		right, ok := evaluate(e.Y)
		return left + right, ok && len(left)+len(right) <= maxText
	case *ast.CallExpr:
		function, known := functions[types.ExprString(e.Fun)]
		if !known || len(e.Args) != 2 {
			return "", false
		}
		fragment, ok := evaluate(e.Args[0])
		count, err := strconv.Atoi(types.ExprString(e.Args[1]))
		if !ok || err != nil || count < 0 || count > maxText/(len(fragment)+1) {
			return "", false
		}
		// The numbers of a series make it longer than its fragments.
		s := function(fragment, count)
		return s, len(s) <= maxText
	}
	return "", false
}
