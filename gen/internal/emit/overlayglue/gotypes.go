package overlayglue

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// typeCode names a type, or returns nil if another package cannot.
func typeCode(t types.Type) *jen.Statement {
	wrap := func(prefix *jen.Statement, elem types.Type) *jen.Statement {
		if code := typeCode(elem); code != nil {
			return prefix.Add(code)
		}
		return nil
	}
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		if t.Kind() != types.Invalid {
			return jen.Id(t.Name())
		}
	case *types.Named:
		if t.Obj().Exported() && t.TypeArgs() == nil {
			return jen.Qual(t.Obj().Pkg().Path(), t.Obj().Name())
		}
	case *types.Pointer:
		return wrap(jen.Op("*"), t.Elem())
	case *types.Slice:
		return wrap(jen.Index(), t.Elem())
	case *types.Map:
		if key := typeCode(t.Key()); key != nil {
			return wrap(jen.Map(key), t.Elem())
		}
	}
	return nil
}

func kindCode(k *model.Kind) *jen.Statement { return jen.Qual(k.Package.Path, k.Name) }

func isBasic(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

// isUnloaded reports whether t comes from a package that the loader left out,
// as it does with those that only functions use.
func isUnloaded(t types.Type) bool { return t == types.Typ[types.Invalid] }

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// reachable reports whether n is a Go field that an object has at most one of.
func reachable(n *model.Node) bool {
	return n.Parent != nil && n.Go != nil && !slices.Contains(n.Path, model.Each)
}

// step is one Go selector on the way to a field.
type step struct {
	name    string
	pointer bool
}

// stepsTo lists the selectors that lead from the node from down to n.
func stepsTo(from, n *model.Node) []step {
	if n == from {
		return nil
	}
	steps := stepsTo(from, n.Parent)
	t := n.Parent.Go.Base()
	for _, name := range n.Go.Selector {
		field, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		if field == nil {
			continue // an unexported embedded struct, whose fields are promoted
		}
		t = field.Type()
		steps = append(steps, step{name, isPointer(t)})
	}
	return steps
}

func root(n *model.Node) *model.Node {
	for n.Parent != nil {
		n = n.Parent
	}
	return n
}

// viaPointer reports whether a nil pointer can lie between the object and n.
func viaPointer(n *model.Node) bool {
	steps := stepsTo(root(n), n)
	return slices.ContainsFunc(steps[:len(steps)-1], func(s step) bool { return s.pointer })
}

func selection(variable string, steps []step) *jen.Statement {
	code := jen.Id(variable)
	for _, s := range steps {
		code.Dot(s.name)
	}
	return code
}

// field is the expression for n in the variable "object".
func field(n *model.Node) *jen.Statement { return selection("object", stepsTo(root(n), n)) }

// optional is the expression for a pointer to n that is nil if n is unset.
func optional(n *model.Node) *jen.Statement {
	if isPointer(n.Go.Type) {
		return field(n)
	}
	return glue("NonZero").Call(field(n))
}

// ifSet wraps a statement that reads n in a test of the pointers above it.
func ifSet(n *model.Node, body jen.Code) jen.Code {
	steps := stepsTo(root(n), n)
	var test *jen.Statement
	for i, s := range steps[:len(steps)-1] {
		if !s.pointer {
			continue
		}
		set := selection("object", steps[:i+1]).Op("!=").Nil()
		if test == nil {
			test = set
		} else {
			test.Op("&&").Add(set)
		}
	}
	if test == nil {
		return body
	}
	return jen.If(test).Block(body)
}
