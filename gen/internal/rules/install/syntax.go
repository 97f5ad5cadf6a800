package install

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// newerCalls are the calls that came with a newer cel-go, by their name and their number of
// arguments. The receiver counts as one.
var newerCalls = map[string]release.Feature{
	"first/1": release.OptionalLists, "last/1": release.OptionalLists,
	"unwrap/2": release.OptionalLists, "unwrapOpt/1": release.OptionalLists,
}

// checkSyntax returns an error for something in a rule that the linked cel-go reads and that of r does not.
func checkSyntax(text string, r release.Release) error {
	tree, ok := celexpr.Parse(text)
	if !ok {
		return nil
	}
	if !r.Has(release.QuotedFields) && quotesField(text) {
		return errors.New("a field name in backquotes is a syntax error")
	}
	for e := range celexpr.All(tree) {
		name, args := celexpr.Call(e)
		if feature, isNewer := newerCalls[fmt.Sprint(name, "/", len(args))]; isNewer && !r.Has(feature) {
			return fmt.Errorf("%s() is unknown", name)
		}
		if name := types.OptionalType.TypeName(); celexpr.IsIdent(e, name) && !r.Has(release.OptionalTypeName) {
			return fmt.Errorf("%s is unknown", name)
		}
		isOptMap := name == "optMap" || name == "optFlatMap"
		if isOptMap && !r.Has(release.ChainedOptMap) && hasOpenType(args[0]) {
			return fmt.Errorf("%s cannot follow optMap, optFlatMap, map, filter, optional.none() or an empty literal",
				name)
		}
	}
	return nil
}

// quotesField reports whether a rule that parses has a backquote outside its strings.
func quotesField(text string) bool {
	if !strings.Contains(text, "`") {
		return false
	}
	strict, _ := parser.NewParser(parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(false))
	_, errs := strict.Parse(common.NewTextSource(text))
	return len(errs.GetErrors()) > 0
}

// hasOpenType reports whether tree has an empty list, map or optional, or a macro that expands to one. An
// older cel-go checks the receiver of optMap twice, and finds another type for such a value each time.
func hasOpenType(tree ast.Expr) bool {
	for e := range celexpr.All(tree) {
		name, _ := celexpr.Call(e)
		isEmptyList := e.Kind() == ast.ListKind && e.AsList().Size() == 0
		isEmptyMap := e.Kind() == ast.MapKind && e.AsMap().Size() == 0
		makesEmpty := slices.Contains([]string{"none", "optMap", "optFlatMap", "map", "filter"}, name)
		if isEmptyList || isEmptyMap || makesEmpty {
			return true
		}
	}
	return false
}
