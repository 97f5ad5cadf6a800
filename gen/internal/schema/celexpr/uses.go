package celexpr

import (
	"maps"
	"slices"
	"strconv"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Subject is a node that a rule reads, or the keys of a map node.
type Subject struct {
	Node *model.Node
	Keys bool
}

// Use is what a rule holds a subject against.
type Use struct {
	Subject
	Strings []string
	Numbers []float64
	// Sizes are the lengths that the subject's own is compared with.
	Sizes []int
	// Patterns are the regular expressions that it must match.
	Patterns []string
	// Functions are those that it is passed to.
	Functions []string
	// Peers are the subjects that it is compared with.
	Peers []Subject
}

// Uses lists what a rule on n reads, in the order of the rule's text.
func Uses(n *model.Node, rule string) []*Use {
	e, ok := automata.ParseRule(rule)
	if !ok {
		return nil
	}
	w := &walker{}
	self := w.touch(Subject{Node: n})
	w.walk(e, scope{"self": self, "oldSelf": self})
	return w.uses
}

// origin is what the value of an expression is computed from.
type origin struct {
	values, sizes []*Use
	constants     []ref.Val
}

func (o origin) and(p origin) origin {
	return origin{slices.Concat(o.values, p.values), slices.Concat(o.sizes, p.sizes), slices.Concat(o.constants, p.constants)}
}

type scope map[string]origin

type walker struct{ uses []*Use }

func (w *walker) use(s Subject) *Use {
	if i := slices.IndexFunc(w.uses, func(u *Use) bool { return u.Subject == s }); i >= 0 {
		return w.uses[i]
	}
	w.uses = append(w.uses, &Use{Subject: s})
	return w.uses[len(w.uses)-1]
}

func (w *walker) touch(s Subject) origin { return origin{values: []*Use{w.use(s)}} }

func (w *walker) walk(e ast.Expr, vars scope) (out origin) {
	switch e.Kind() {
	case ast.LiteralKind:
		out.constants = []ref.Val{e.AsLiteral()}
	case ast.IdentKind:
		out = vars[e.AsIdent()]
	case ast.SelectKind:
		out = w.field(w.walk(e.AsSelect().Operand(), vars), e.AsSelect().FieldName())
	case ast.ListKind:
		for _, element := range e.AsList().Elements() {
			out = out.and(w.walk(element, vars))
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			out = out.and(w.walk(entry.AsMapEntry().Key(), vars)).and(w.walk(entry.AsMapEntry().Value(), vars))
		}
	case ast.CallKind:
		out = w.call(e, vars)
	default:
	}
	return out
}

func (w *walker) field(of origin, name string) (out origin) {
	if plain, ok := apiservercel.Unescape(name); ok {
		name = plain
	}
	for _, u := range of.values {
		n := u.Node
		switch child := n.Child(name); {
		case child != nil:
			out = out.and(w.touch(Subject{Node: child}))
		case n.IsMap():
			keys := w.use(Subject{Node: n, Keys: true})
			keys.Strings = append(keys.Strings, name)
			out = out.and(w.touch(Subject{Node: n.Elem}))
		case name == "name" && slices.Equal(n.Path, model.Path{"metadata"}):
			out = out.and(w.objectName(n))
		}
	}
	return out
}

// objectName stands for metadata.name, which rules can read though the schema lacks it.
func (w *walker) objectName(metadata *model.Node) origin {
	for _, u := range w.uses {
		if u.Node.Parent == metadata {
			return w.touch(u.Subject)
		}
	}
	return w.touch(Subject{Node: &model.Node{
		Name: "name", Path: metadata.Path.Child("name"), Parent: metadata, Required: true,
		Schema: &apiextv1.JSONSchemaProps{
			Type: "string", MaxLength: new(int64(253)),
			Pattern: `^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`,
		},
	}})
}

// elements returns what a loop over o, or an index into it, yields. Of a map, a loop yields keys.
func (w *walker) elements(o origin, keys bool) origin {
	out := origin{constants: o.constants}
	for _, u := range o.values {
		switch {
		case u.Keys || u.Node.Elem == nil:
			out.values = append(out.values, u)
		case keys && u.Node.IsMap():
			out = out.and(w.touch(Subject{Node: u.Node, Keys: true}))
		default:
			out = out.and(w.touch(Subject{Node: u.Node.Elem}))
		}
	}
	return out
}

var loops = []string{
	operators.All, operators.Exists, operators.ExistsOne, operators.Map, operators.Filter,
	"existsOne", "transformList", "transformMap", "sortBy",
}

func (w *walker) call(e ast.Expr, vars scope) origin {
	name, args := automata.Call(e)
	if len(args) >= 3 && args[1].Kind() == ast.IdentKind && (slices.Contains(loops, name) || name == "optMap" || name == "optFlatMap") {
		return w.loop(name, args, vars)
	}
	var all origin
	operands := make([]origin, len(args))
	for i, arg := range args {
		operands[i] = w.walk(arg, vars)
		all = all.and(operands[i])
	}
	switch name {
	case operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Has, "hasValue":
		return origin{}
	case operators.Conditional:
		return operands[1].and(operands[2])
	case operators.OptSelect:
		field, _ := args[1].AsLiteral().(types.String)
		return w.field(operands[0], string(field))
	case operators.Index, operators.OptIndex:
		return w.index(operands[0], operands[1])
	case "size":
		return origin{sizes: all.values}
	case "value", "orValue":
		return all
	case "find", "findAll", "split", "substring":
		// Their constants say how to cut the text, not what it should be.
		return operands[0]
	case "matches":
		if pattern, ok := args[len(args)-1].AsLiteral().(types.String); ok {
			for _, u := range all.values {
				u.Patterns = append(u.Patterns, string(pattern))
			}
		}
		return origin{}
	case operators.In:
		all = operands[0].and(w.elements(operands[1], true))
	}
	w.compare(name, all)
	if _, ok := automata.Mirrored[name]; ok || name == operators.In {
		return origin{}
	}
	return all
}

func (w *walker) loop(name string, args []ast.Expr, vars scope) origin {
	over := w.walk(args[0], vars)
	inner := maps.Clone(vars)
	inner[args[1].AsIdent()] = over
	body := args[2:]
	if slices.Contains(loops, name) {
		inner[args[1].AsIdent()] = w.elements(over, true)
	}
	if len(body) > 1 && body[0].Kind() == ast.IdentKind && name != operators.Map {
		inner[body[0].AsIdent()], body = w.elements(over, false), body[1:]
	}
	var result origin
	for _, e := range body {
		result = w.walk(e, inner)
	}
	if name == operators.Filter || name == "sortBy" {
		return over
	}
	return result
}

func (w *walker) index(of, by origin) origin {
	for _, u := range of.values {
		for _, c := range by.constants {
			if i, ok := c.(types.Int); ok && u.Node.IsList() {
				u.Sizes = append(u.Sizes, int(i))
			}
			if key, ok := c.(types.String); ok && u.Node.IsMap() {
				keys := w.use(Subject{Node: u.Node, Keys: true})
				keys.Strings = append(keys.Strings, string(key))
			}
		}
	}
	return w.elements(of, false)
}

// compare notes that the operands of one call meet.
func (w *walker) compare(function string, o origin) {
	met := slices.Concat(o.values, o.sizes)
	for _, u := range met {
		for _, peer := range met {
			if peer != u && !slices.Contains(u.Peers, peer.Subject) {
				u.Peers = append(u.Peers, peer.Subject)
			}
		}
	}
	for _, u := range o.values {
		if u.Node.IsList() && len(o.constants) > 0 {
			u = w.use(Subject{Node: u.Node.Elem})
		}
		u.Functions = append(u.Functions, function)
		for _, c := range o.constants {
			if text, ok := c.(types.String); ok {
				u.Strings = append(u.Strings, string(text))
			} else if number, ok := asNumber(c); ok {
				u.Numbers = append(u.Numbers, number)
				u.Strings = append(u.Strings, strconv.FormatFloat(number, 'f', -1, 64))
			}
		}
	}
	for _, u := range o.sizes {
		for _, c := range o.constants {
			if size, ok := c.(types.Int); ok {
				u.Sizes = append(u.Sizes, int(size))
			}
		}
	}
}

func asNumber(c ref.Val) (float64, bool) {
	switch c := c.(type) {
	case types.Int:
		return float64(c), true
	case types.Uint:
		return float64(c), true
	case types.Double:
		return float64(c), true
	}
	return 0, false
}
