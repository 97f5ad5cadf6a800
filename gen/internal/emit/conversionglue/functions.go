package conversionglue

import (
	"go/types"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/mapping"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
)

// CheckFunctions reports the functions that the glue could not call. Those of packages that are not loaded are left
// to the compiler.
func CheckFunctions(prog *load.Program, plans []mapping.Plan) (problems report.List) {
	var all []*mapping.Function
	for _, plan := range plans {
		for _, step := range plan.Steps {
			all = append(all, functions(step.Rules)...)
		}
	}
	for _, function := range all {
		pkg := prog.Package(function.Package)
		if pkg == nil || pkg.Types == nil {
			continue
		}
		switch object := pkg.Types.Scope().Lookup(function.Name); {
		case object == nil:
			problems.Errorf(function.Pos, "%s has no function %s", function.Package, function.Name)
		case !canConvert(object.Type()):
			problems.Errorf(function.Pos, "%s must be a func(From) (To, error)", function.Name)
		}
	}
	return problems.Sorted()
}

func functions(rules []*mapping.Rule) (all []*mapping.Function) {
	for _, r := range rules {
		if r.Older.Convert != nil {
			all = append(all, r.Older.Convert, r.Newer.Convert)
		}
		all = append(all, functions(r.Rules)...)
	}
	return all
}

func canConvert(t types.Type) bool {
	signature, ok := t.Underlying().(*types.Signature)
	return ok && signature.Params().Len() == 1 && !signature.Variadic() && signature.Results().Len() == 2 &&
		types.Identical(signature.Results().At(1).Type(), types.Universe.Lookup("error").Type())
}
