package suite

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"os"
	"reflect"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/report"
)

// maxText is twice the largest request that an apiserver takes.
const maxText = 6 << 20

// Read returns the table in a generated file, without compiling it. What is no table comes back as a report.List.
func Read(path string) (*table.Suite, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := &reader{fset: token.NewFileSet()}
	file, err := parser.ParseFile(r.fset, path, source, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return nil, report.List{{Pos: list[0].Pos, Message: list[0].Msg}}
	} else if err != nil {
		return nil, err
	}
	for node := range ast.Preorder(file) {
		if literal, ok := node.(*ast.CompositeLit); ok && literal.Type != nil && types.ExprString(literal.Type) == "table.Suite" {
			suite := &table.Suite{}
			r.read(literal, reflect.ValueOf(suite).Elem())
			return suite, r.problems.Err()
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

func (r *reader) read(e ast.Expr, into reflect.Value) {
	literal, isComposite := e.(*ast.CompositeLit)
	switch kind := into.Kind(); {
	case kind == reflect.String:
		into.SetString(r.text(e))
	case kind == reflect.Bool:
		flag, err := strconv.ParseBool(types.ExprString(e))
		if into.SetBool(flag); err != nil {
			r.fail(e, "true or false")
		}
	case !isComposite:
		r.fail(e, "a literal of "+into.Type().String())
	case kind == reflect.Slice:
		into.Set(reflect.MakeSlice(into.Type(), len(literal.Elts), len(literal.Elts)))
		for i, element := range literal.Elts {
			r.read(element, into.Index(i))
		}
	default:
		for _, element := range literal.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok && into.FieldByName(types.ExprString(pair.Key)).IsValid() {
				r.read(pair.Value, into.FieldByName(types.ExprString(pair.Key)))
			} else {
				r.fail(element, "a field of "+into.Type().String())
			}
		}
	}
}

var builders = map[string]func(string, int) string{"strings.Repeat": strings.Repeat, "table.Series": table.Series}

func (r *reader) text(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.BasicLit:
		if s, err := strconv.Unquote(e.Value); err == nil {
			return s
		}
	case *ast.BinaryExpr:
		if e.Op == token.ADD {
			return r.text(e.X) + r.text(e.Y)
		}
	case *ast.CallExpr:
		if build, ok := builders[types.ExprString(e.Fun)]; ok && len(e.Args) == 2 {
			fragment := r.text(e.Args[0])
			if count, err := strconv.Atoi(types.ExprString(e.Args[1])); err == nil && count >= 0 && count <= maxText/(len(fragment)+1) {
				return build(fragment, count)
			}
		}
	}
	r.fail(e, "a string of at most 6 MiB, made of literals, strings.Repeat and table.Series")
	return ""
}
