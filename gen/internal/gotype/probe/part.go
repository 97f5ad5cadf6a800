package probe

import (
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// KindSymbol returns the Go type of a kind that has one.
func KindSymbol(kind *model.Kind) Symbol { return Symbol{Package: kind.Package.Path, Name: kind.Name} }

// PartOf locates the Go type of n. Parts with the same id decode and encode alike.
func PartOf(kind *model.Kind, n *model.Node) (part Part, id string) {
	part.Kind = KindSymbol(kind)
	for at := n; at.Parent != nil; at = at.Parent {
		if len(at.Go.Selector) == 0 {
			part.Steps = slices.Insert(part.Steps, 0, Elem)
		} else {
			part.Steps = slices.Concat(at.Go.Selector, part.Steps)
		}
	}
	_, tag := Declaration(n)
	part.Options = strings.Join(model.ParseTag(string(tag)).Options, ",")
	return part, types.TypeString(n.Go.Type, nil) + "," + part.Options
}

// Declaration returns the Go field behind a node, and its tag. Items, values and the root have none.
func Declaration(n *model.Node) (field *types.Var, tag reflect.StructTag) {
	if n.Go == nil || n.Parent == nil {
		return nil, ""
	}
	holder := n.Parent.Go
	for _, name := range n.Go.Selector {
		st := holder.Base().Underlying().(*types.Struct) // the selector was read from these structs
		i := slices.IndexFunc(slices.Collect(st.Fields()), func(f *types.Var) bool { return f.Name() == name })
		field, tag = st.Field(i), reflect.StructTag(st.Tag(i))
		holder = &model.Go{Type: field.Type()}
	}
	return field, tag
}

// Stuck reports a failure that takes a request's whole allowance of time or memory to show.
func (r Result) Stuck() bool { return r.Outcome == Hung || r.Outcome == Exhausted }
