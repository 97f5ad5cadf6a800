package clients

import (
	gotypes "go/types"
	"slices"
	"strings"

	applyargs "k8s.io/code-generator/cmd/applyconfiguration-gen/args"
	"k8s.io/gengo/v2/types"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// converter turns go/types into gengo's types. It leaves out methods and
// signatures, which none of the four generators reads.
type converter struct {
	comments *comments
	named    map[types.Name]*types.Type
	// local holds the import paths of the packages that get apply configurations.
	local map[string]bool
	// external are the types whose apply configurations client-go has.
	external map[types.Name]string
}

func newConverter(comments *comments, packages []*apiPackage) *converter {
	c := &converter{
		comments: comments,
		named:    map[types.Name]*types.Type{},
		local:    map[string]bool{},
		external: applyargs.New().ExternalApplyConfigurations,
	}
	for _, p := range packages {
		c.local[p.source.PkgPath] = true
	}
	return c
}

func (c *converter) convert(in gotypes.Type) *types.Type {
	in = gotypes.Unalias(in)
	named, ok := in.(*gotypes.Named)
	if !ok || named.Obj().Pkg() == nil {
		return c.fill(&types.Type{Name: types.Name{Name: in.String()}}, in.Underlying())
	}
	pkg := named.Obj().Pkg().Path()
	name := types.Name{Package: pkg, Name: strings.TrimPrefix(named.String(), pkg+".")}
	if out := c.named[name]; out != nil {
		return out
	}
	out := &types.Type{Name: name}
	c.named[name] = out
	switch underlying := named.Underlying().(type) {
	case *gotypes.Basic, *gotypes.Map, *gotypes.Slice:
		out.Kind, out.Underlying = types.Alias, c.convert(underlying)
		return out
	default:
		return c.fill(out, underlying)
	}
}

func (c *converter) fill(out *types.Type, in gotypes.Type) *types.Type {
	switch in := in.(type) {
	case *gotypes.Basic:
		out.Kind = types.Builtin
		if in.Kind() == gotypes.Uint8 {
			out.Name.Name = "byte"
		}
	case *gotypes.Pointer:
		out.Kind, out.Elem = types.Pointer, c.convert(in.Elem())
	case *gotypes.Slice:
		out.Kind, out.Elem = types.Slice, c.convert(in.Elem())
	case *gotypes.Array:
		out.Kind, out.Elem, out.Len = types.Array, c.convert(in.Elem()), in.Len()
	case *gotypes.Map:
		out.Kind, out.Key, out.Elem = types.Map, c.convert(in.Key()), c.convert(in.Elem())
	case *gotypes.Interface:
		out.Kind = types.Interface
	case *gotypes.Struct:
		out.Kind = types.Struct
		for i := range in.NumFields() {
			member := c.member(in.Field(i), in.Tag(i))
			if c.local[out.Name.Package] {
				member.CommentLines, _ = c.comments.above(in.Field(i))
			}
			out.Members = append(out.Members, member)
		}
	default:
		out.Kind = types.Unsupported
	}
	return out
}

func (c *converter) member(field *gotypes.Var, tag string) types.Member {
	m := types.Member{Name: field.Name(), Embedded: field.Embedded(), Tags: tag, Type: c.convert(field.Type())}
	// To JSON, an embedded field with a name is a plain field. The generator
	// fails on one unless its type has an apply configuration.
	if m.Embedded && model.ParseTag(tag).Name != "" && !c.hasApplyConfiguration(m.Type) {
		m.Embedded = false
	}
	return m
}

func (c *converter) hasApplyConfiguration(t *types.Type) bool {
	if t.Kind == types.Pointer {
		t = t.Elem
	}
	return c.external[t.Name] != "" || c.local[t.Name.Package] && slices.ContainsFunc(t.Members, isSerialized)
}

// isSerialized goes by the generators, which pass over a field without a json tag.
func isSerialized(m types.Member) bool {
	tag := model.ParseTag(m.Tags)
	return tag.Present && !tag.Skipped
}
