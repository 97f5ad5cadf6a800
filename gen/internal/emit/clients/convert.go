package clients

import (
	gotypes "go/types"
	"path"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/applyconfigurations"
	applyargs "k8s.io/code-generator/cmd/applyconfiguration-gen/args"
	"k8s.io/gengo/v2/types"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// converter turns go/types into gengo's types. It leaves out methods and
// signatures, which none of the four generators reads.
type converter struct {
	comments *comments
	// output is the import path of the clients' folder.
	output string
	named  map[types.Name]*types.Type
	// local has the packages that get clients, by import path.
	local map[string]*apiPackage
	// external are the types whose apply configurations client-go has.
	external map[types.Name]string
	// scalars has the names of the types that encode themselves as something with no fields.
	scalars map[string]bool

	// owner is the package whose struct is being converted, and standIns has what has been made up for each.
	owner    *apiPackage
	standIns map[standIn]*types.Type
}

func newConverter(comments *comments, output string, packages []*apiPackage) *converter {
	c := &converter{
		comments: comments,
		output:   output,
		named:    map[types.Name]*types.Type{},
		local:    map[string]*apiPackage{},
		external: applyargs.New().ExternalApplyConfigurations,
		scalars:  map[string]bool{},
		standIns: map[standIn]*types.Type{},
	}
	for _, p := range packages {
		c.local[p.source.PkgPath] = p
		for n := range p.nodes() {
			if n.Parent != nil && len(n.Fields) == 0 && encodesItself(n.Go.Base()) {
				c.scalars[n.Go.Name()] = true
			}
		}
	}
	return c
}

func encodesItself(t gotypes.Type) bool {
	goSide := &model.Go{Type: t}
	return goSide.HasMethod("MarshalJSON") || goSide.HasMethod("MarshalText")
}

// convert goes by the structure of a type, as gengo's parser does. It stops at one that gengo cannot spell.
func (c *converter) convert(in gotypes.Type) *types.Type {
	switch in := gotypes.Unalias(in).(type) {
	case *gotypes.Named:
		if in.Obj().Pkg() != nil && in.TypeArgs().Len() == 0 {
			return c.convertNamed(in)
		}
	case *gotypes.Basic:
		out := &types.Type{Name: types.Name{Name: in.Name()}, Kind: types.Builtin}
		if in.Kind() == gotypes.Uint8 {
			out.Name.Name = "byte"
		}
		return out
	case *gotypes.Pointer:
		return composite(types.Pointer, nil, c.convert(in.Elem()))
	case *gotypes.Slice:
		return composite(types.Slice, nil, c.convert(in.Elem()))
	case *gotypes.Map:
		return composite(types.Map, c.convert(in.Key()), c.convert(in.Elem()))
	case *gotypes.Array:
		out := composite(types.Array, nil, c.convert(in.Elem()))
		out.Len = in.Len()
		return out
	}
	return c.spelt(in)
}

// composite names the type after its parts, since the generator keeps track of types by name.
func composite(kind types.Kind, key, elem *types.Type) *types.Type {
	name := string(kind) + " of " + elem.Name.String()
	if key != nil {
		name += " by " + key.Name.String()
	}
	return &types.Type{Name: types.Name{Name: name}, Kind: kind, Key: key, Elem: elem}
}

func (c *converter) convertNamed(in *gotypes.Named) *types.Type {
	name := types.Name{Package: in.Obj().Pkg().Path(), Name: in.Obj().Name()}
	if out := c.named[name]; out != nil {
		return out
	}
	out := &types.Type{Name: name, Kind: types.Struct}
	c.named[name] = out
	st, isStruct := in.Underlying().(*gotypes.Struct)
	if !isStruct {
		out.Kind, out.Underlying = types.Alias, c.convert(in.Underlying())
		return out
	}
	if p := c.local[name.Package]; p != nil && in.Obj().Exported() && !c.scalars[in.String()] {
		outer := c.owner
		c.owner = p
		out.Members = c.members(st)
		c.owner = outer
		return out
	}
	if pkg := clientGoPackage(in); pkg != "" {
		c.external[name] = pkg
	}
	if c.external[name] != "" {
		out.Members = c.members(st)
	}
	return out
}

// clientGoPackage returns the package in which client-go has the apply configuration of t, or "".
func clientGoPackage(t *gotypes.Named) string {
	pkg := t.Obj().Pkg()
	group, isConstant := pkg.Scope().Lookup("GroupName").(*gotypes.Const)
	if !isConstant || !strings.HasPrefix(pkg.Path(), "k8s.io/api/") {
		return ""
	}
	configuration := applyconfigurations.ForKind(schema.GroupVersionKind{
		Group: strings.Trim(group.Val().ExactString(), `"`), Version: path.Base(pkg.Path()), Kind: t.Obj().Name(),
	})
	if configuration == nil {
		return ""
	}
	return reflect.TypeOf(configuration).Elem().PkgPath()
}

func (c *converter) hasApplyConfiguration(t *types.Type) bool {
	p := c.local[t.Name.Package]
	isLocal := p != nil && !p.noApply && !looksInternal(t)
	return c.external[t.Name] != "" || isLocal && slices.ContainsFunc(t.Members, isSerialized)
}

// isSerialized goes by the generators, which pass over a field without a json tag.
func isSerialized(m types.Member) bool {
	tag := model.ParseTag(m.Tags)
	return tag.Present && !tag.Skipped
}
