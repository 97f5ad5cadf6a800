package celexpr

import (
	"maps"
	"slices"
	"strconv"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// loops are the macros whose variable stands for each item or key in turn.
var loops = []string{
	operators.All, operators.Exists, operators.ExistsOne, operators.Map, operators.Filter,
	"existsOne", "transformList", "transformMap", "sortBy",
}

func (w *walker) call(e ast.Expr, vars scope) origin {
	name, args := Call(e)
	bindsVariable := slices.Contains(loops, name) || name == "optMap" || name == "optFlatMap"
	if bindsVariable && len(args) >= 3 && args[1].Kind() == ast.IdentKind {
		return w.loop(name, args, vars)
	}
	var all origin
	operands := make([]origin, len(args))
	for i, arg := range args {
		operands[i] = w.walk(arg, vars)
		all = all.and(operands[i])
	}
	if len(args) == 0 {
		return origin{}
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
	case "split":
		noteSeparator(operands[0], args)
		return operands[0]
	case "find", "findAll", "substring":
		// Their constants say how to cut the text, not what it should be.
		return operands[0]
	case "matches":
		if pattern, ok := matchedPattern(e); ok {
			for _, u := range all.values {
				u.Patterns = append(u.Patterns, pattern)
			}
		}
		return origin{}
	case operators.In:
		all = operands[0].and(w.elements(operands[1], true))
	}
	w.compare(name, all)
	if _, ok := Mirrored[name]; ok || name == operators.In {
		return origin{}
	}
	return all
}

// noteSeparator takes the arguments of text.split(separator).
func noteSeparator(text origin, args []ast.Expr) {
	if len(args) < 2 {
		return
	}
	separator, _ := args[1].AsLiteral().(types.String)
	for _, u := range text.values {
		if separator != "" && !slices.Contains(u.Separators, string(separator)) {
			u.Separators = append(u.Separators, string(separator))
		}
	}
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
		// With two variables, as in all(key, value, ...), the second is the item or the map's value.
		inner[body[0].AsIdent()] = w.elements(over, false)
		body = body[1:]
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
			if i, ok := c.(types.Int); ok && (u.Node.IsList() || len(u.Separators) > 0) {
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
