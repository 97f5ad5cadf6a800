package clients

import (
	gotypes "go/types"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/gengo/v2/namer"
	"k8s.io/gengo/v2/types"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// applyconfiguration-gen writes code that compiles for the shapes of Kubernetes' own types, and for few others. So
// it is shown each struct in such a shape, with the same JSON.

// members returns the fields of a struct that gets an apply configuration.
func (c *converter) members(st *gotypes.Struct) (members []types.Member) {
	visible := model.StructFields(st)
	for i := range st.NumFields() {
		field, tag := st.Field(i), model.ParseTag(st.Tag(i))
		base := (&model.Go{Type: field.Type()}).Base()
		inner, isStruct := base.Underlying().(*gotypes.Struct)
		embedsStruct := field.Embedded() && isStruct
		m := types.Member{Name: field.Name(), Tags: st.Tag(i), CommentLines: c.commentsOf(field)}
		switch {
		case !tag.Present || tag.Skipped || !field.Exported() && !embedsStruct:
			m.Tags, m.Type = "", c.convert(field.Type())
		case embedsStruct && tag.Name == "":
			inlined := slices.DeleteFunc(slices.Clone(visible), func(f model.StructField) bool {
				return f.Go.Selector[0] != field.Name()
			})
			m.Embedded, m.Type = true, c.convert(base)
			isHidden := len(inlined) < len(model.StructFields(inner))
			clashes := slices.ContainsFunc(inlined, func(f model.StructField) bool { return hasNamesake(f, visible) })
			if m.Name != "TypeMeta" && (!c.hasApplyConfiguration(m.Type) || isHidden || clashes) {
				members = append(members, c.flattened(inlined, visible)...)
				continue
			}
		default:
			// To JSON, an embedded field with a name is a plain field. The generator
			// fails on one unless its type has an apply configuration.
			m.Embedded = embedsStruct && c.hasApplyConfiguration(c.convert(base)) && !embedsTwice(st, inner)
			m.Name, m.Type = namer.IC(m.Name), c.fieldType(field.Type(), tag)
		}
		members = append(members, m)
	}
	return members
}

// embedsTwice reports whether st gets some struct through inner, and by another way too. The generator's methods would
// not say which they mean.
func embedsTwice(st, inner *gotypes.Struct) bool {
	all := embeddedNames(st, nil)
	return slices.ContainsFunc(embeddedNames(inner, nil), func(name string) bool {
		return slices.Contains(all[slices.Index(all, name)+1:], name)
	})
}

// embeddedNames returns the names of the structs that st embeds, at any depth. above has those on the way to st.
func embeddedNames(st *gotypes.Struct, above []*gotypes.Struct) (names []string) {
	above = append(slices.Clip(above), st)
	for field := range st.Fields() {
		inner, isStruct := (&model.Go{Type: field.Type()}).Base().Underlying().(*gotypes.Struct)
		if field.Embedded() && isStruct && !slices.Contains(above, inner) {
			names = slices.Concat(names, []string{field.Name()}, embeddedNames(inner, above))
		}
	}
	return names
}

func (c *converter) commentsOf(field *gotypes.Var) []string {
	doc, _ := c.comments.above(field)
	return doc
}

// flattened returns some of the visible fields of a struct as its own, with no struct between.
func (c *converter) flattened(fields, visible []model.StructField) (members []types.Member) {
	for _, f := range fields {
		name := namer.IC(f.Var.Name())
		if hasNamesake(f, visible) {
			name = namer.IC(strings.Join(f.Go.Selector, ""))
		}
		members = append(members, types.Member{
			Name: name, Tags: `json:"` + f.Name + `,"`, CommentLines: c.commentsOf(f.Var),
			Type: c.fieldType(f.Go.Type, f.Tag),
		})
	}
	return members
}

// hasNamesake reports whether another field has the Go name of f.
func hasNamesake(f model.StructField, fields []model.StructField) bool {
	return slices.ContainsFunc(fields, func(other model.StructField) bool {
		return other.Name != f.Name && other.Var.Name() == f.Var.Name()
	})
}

// fieldType returns the type that a field has in the generator's eyes.
func (c *converter) fieldType(t gotypes.Type, tag model.Tag) *types.Type {
	base := (&model.Go{Type: t}).Base()
	isPointer := base != gotypes.Unalias(t)
	if isQuoted(base, tag) {
		return c.convert(gotypes.Typ[gotypes.String]) // The generator drops the option.
	}
	if _, isStruct := base.Underlying().(*gotypes.Struct); !isStruct && !c.canName(base) && !encodesItself(base) {
		base = base.Underlying()
	}
	var out *types.Type
	switch base := base.(type) {
	case *gotypes.Slice:
		out = composite(types.Slice, nil, c.element(base.Elem()))
	case *gotypes.Map:
		out = composite(types.Map, c.single(base.Key()), c.element(base.Elem()))
	default:
		out = c.single(base)
	}
	if isPointer {
		return composite(types.Pointer, nil, out)
	}
	return out
}

// isQuoted reports whether encoding/json writes a number or a boolean as a string.
func isQuoted(t gotypes.Type, tag model.Tag) bool {
	basic, isBasic := t.Underlying().(*gotypes.Basic)
	return isBasic && basic.Info()&gotypes.IsString == 0 && slices.Contains(tag.Options, "string")
}

// element returns the type of a list's items or a map's values. The generator takes a pointer there for one of its own.
func (c *converter) element(t gotypes.Type) *types.Type {
	base := (&model.Go{Type: t}).Base()
	out := c.single(base)
	if base == gotypes.Unalias(t) || c.hasApplyConfiguration(out) || !c.canName(t) {
		return out
	}
	return c.spelt(t)
}

// single returns a type in a place where the generator puts its apply configuration, if it has one.
func (c *converter) single(t gotypes.Type) *types.Type {
	t = gotypes.Unalias(t)
	named, isNamed := t.(*gotypes.Named)
	st, isStruct := t.Underlying().(*gotypes.Struct)
	_, isBasic := t.Underlying().(*gotypes.Basic)
	hasNoPlainName := isNamed && (named.TypeArgs().Len() > 0 || !c.canName(t))
	switch {
	case hasNoPlainName && isStruct && !c.scalars[t.String()] && len(model.StructFields(st)) > 0:
		return c.standInFor(named, st)
	case c.canName(t):
		return c.convert(t)
	case isBasic && !encodesItself(t):
		return c.convert(t.Underlying())
	}
	return anyType
}

// standIn identifies a struct that is made up for an instance of a generic type, or for an unexported one. Only its
// apply configuration is ever named, as RangeInt32ApplyConfiguration is for Range[int32].
type standIn struct {
	owner    *apiPackage
	typeName string
}

// maxStandIns ends a generic type that nests itself ever deeper, which does not compile.
const maxStandIns = 1000

func (c *converter) standInFor(t *gotypes.Named, st *gotypes.Struct) *types.Type {
	key := standIn{c.owner, t.String()}
	if out := c.standIns[key]; out != nil {
		return out
	}
	if len(c.standIns) >= maxStandIns {
		return anyType
	}
	out := &types.Type{Name: types.Name{Package: c.owner.source.PkgPath, Name: c.standInName(t)}, Kind: types.Struct}
	c.standIns[key], c.owner.types[out.Name.Name] = out, out
	fields := model.StructFields(st)
	out.Members = c.flattened(fields, fields)
	return out
}

func (c *converter) standInName(t *gotypes.Named) string {
	text := gotypes.TypeString(t, func(*gotypes.Package) string { return "" })
	text = strings.ReplaceAll(text, "[]", " List ")
	var stem strings.Builder
	isPunctuation := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(text, isPunctuation) {
		stem.WriteString(namer.IC(word))
	}
	name := stem.String()
	for n := 2; c.owner.types[name] != nil || c.owner.source.Types.Scope().Lookup(name) != nil; n++ {
		name = stem.String() + strconv.Itoa(n)
	}
	return name
}
