package overlayglue

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// effect is a group of fields that share one slot, or a map with a slot for each key.
type effect struct {
	slot    string
	pos     token.Position
	perType bool
	fields  []effectField
	// key is nil unless the effect is a map.
	key types.Type
	// value is what an overlay holds. base is what the provider holds: the
	// argument of value's Apply method, or else value itself.
	value, base types.Type
	applies     bool
	// policy is nil unless the effect can stack.
	policy *stackPolicy
}

type effectField struct {
	node  *model.Node
	parse *types.Func // or nil
}

func (f effectField) onlyChecks() bool { return f.parse.Signature().Results().Len() == 1 }

// name is the effect's name in Go.
func (e *effect) name() string { return exported(e.slot) }

// winners is the name of the field that tells which overlays won.
func (e *effect) winners() string {
	if e.key != nil {
		return e.name() + "Overlays"
	}
	return e.name() + "Overlay"
}

var slotSyntax = regexp.MustCompile(`^[a-z][A-Za-z0-9]*$`)

func (p *planner) readEffect(n *model.Node, args marker.OverlayEffect, m model.Marker) error {
	e := &effect{slot: cmp.Or(args.Slot, n.Name), pos: m.Pos, perType: args.Per == marker.PerType, value: n.Go.Base()}
	if !slotSyntax.MatchString(e.slot) {
		return fmt.Errorf("the slot %q must be a lowerCamelCase word; name one with slot=", e.slot)
	}
	inputs := []types.Type{e.value}
	if mapType, ok := n.Go.Type.Underlying().(*types.Map); ok {
		e.key, e.value = mapType.Key(), mapType.Elem()
		inputs = []types.Type{e.key, e.value}
	} else if !isPointer(n.Go.Type) && !isBasic(e.value, types.IsString|types.IsNumeric|types.IsBoolean) {
		return errors.New("the field must be a map, a pointer or a scalar, so that it can be left unset")
	}
	field := effectField{node: n}
	if args.Parse != "" {
		var err error
		field.parse, err = findParser(n, m.Package, args.Parse, inputs)
		if err != nil {
			return err
		}
		if !field.onlyChecks() {
			e.value = field.parse.Signature().Results().At(0).Type()
		}
		if isUnloaded(e.value) {
			return fmt.Errorf("%s returns a type from a package that no field uses; wrap it in a type of this package",
				args.Parse)
		}
	}
	e.base, e.applies = transformedBy(e.value, "Apply")
	for _, t := range []types.Type{e.key, e.value, e.base} {
		if t != nil && typeCode(t) == nil {
			return fmt.Errorf("generated code cannot name the type %s; use an exported type that is not generic", t)
		}
	}

	i := slices.IndexFunc(p.effects, func(other *effect) bool { return other.slot == e.slot })
	if i < 0 {
		e.fields = []effectField{field}
		p.effects = append(p.effects, e)
		return nil
	}
	group := p.effects[i]
	other := group.fields[0].node.Path
	switch {
	case group.key != nil || e.key != nil:
		return fmt.Errorf("%s has the slot %s too, and a map shares its slots with no other field", other, e.slot)
	case group.perType != e.perType:
		return fmt.Errorf("%s shares the slot %s, so both need the same per=", other, e.slot)
	case !types.Identical(group.value, e.value):
		return fmt.Errorf("%s shares the slot %s but gives %s, not %s; use parse= to give both one type", other, e.slot,
			group.value, e.value)
	}
	group.fields = append(group.fields, field)
	return nil
}

// findParser looks name up in the package that declares n, and checks that it takes inputs.
func findParser(n *model.Node, pkgPath, name string, inputs []types.Type) (*types.Func, error) {
	pkg := declaringPackage(n, pkgPath)
	if pkg == nil {
		return nil, fmt.Errorf("package %s declares none of the types above this field", pkgPath)
	}
	fn, ok := pkg.Scope().Lookup(name).(*types.Func)
	if !ok {
		return nil, fmt.Errorf("package %s has no function %s%s", pkg.Name(), name,
			text.DidYouMean(name, pkg.Scope().Names()))
	}
	params, results := fn.Signature().Params(), fn.Signature().Results()
	fits := params.Len() == len(inputs) && (results.Len() == 1 || results.Len() == 2) &&
		results.At(results.Len()-1).Type().String() == "error"
	var want []string
	for i, t := range inputs {
		fits = fits && (isUnloaded(params.At(i).Type()) || types.Identical(params.At(i).Type(), t))
		want = append(want, types.TypeString(t, (*types.Package).Name))
	}
	if !fits {
		return nil, fmt.Errorf("%s must take (%s), and return (V, error) or just an error", name,
			strings.Join(want, ", "))
	}
	return fn, nil
}

func declaringPackage(n *model.Node, path string) *types.Package {
	for ; n != nil; n = n.Parent {
		named, ok := n.Go.Base().(*types.Named)
		if !ok || named.Obj().Pkg() == nil {
			continue
		}
		// An inlined struct has no node, so its package is only among the imports.
		for _, pkg := range append([]*types.Package{named.Obj().Pkg()}, named.Obj().Pkg().Imports()...) {
			if pkg.Path() == path {
				return pkg
			}
		}
	}
	return nil
}

// signatureOf returns nil if value has no method of that name.
func signatureOf(value types.Type, name string) *types.Signature {
	method := types.NewMethodSet(value).Lookup(nil, name)
	if method == nil {
		return nil
	}
	return method.Type().(*types.Signature)
}

// transformedBy returns B and true if value has a method name(B) B, and otherwise value.
func transformedBy(value types.Type, name string) (types.Type, bool) {
	sig := signatureOf(value, name)
	if sig == nil || sig.Params().Len() != 1 || sig.Results().Len() != 1 {
		return value, false
	}
	base := sig.Params().At(0).Type()
	if !types.Identical(base, sig.Results().At(0).Type()) {
		return value, false
	}
	return base, true
}

// checkNames refuses slots whose Go names would collide in the output.
func (p *planner) checkNames() {
	taken := []string{"Apply", "View", "Spec", "Offerings"}
	for _, e := range p.effects {
		names := []string{e.name(), e.winners(), e.name() + "Entries"}
		if e.policy != nil {
			names = append(names, e.name()+"Stack")
		}
		if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(taken, name) }); i >= 0 {
			p.problems.Errorf(e.pos, "the slot %s needs the Go name %s, which is taken; name another with slot=",
				e.slot, names[i])
		}
		taken = append(taken, names...)
	}
}
