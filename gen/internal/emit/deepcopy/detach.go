package deepcopy

import (
	"fmt"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"
)

// immutable are the types whose unexported pointers lead to memory that nothing changes.
var immutable = []string{"time.Time", "net/netip.Addr", "net/netip.Prefix", "net/netip.AddrPort", "unique.Handle"}

// detacher writes the statements that turn a shallow copy into a deep one, by replacing each slice, map and pointer
// in it with a clone. They name no type, so they also reach the types that their package cannot name.
//
//	out.Hosts = slices.Clone(out.Hosts)
//	for i1 := range out.Hosts {
//		out.Hosts[i1] = maps.Clone(out.Hosts[i1])
//	}
type detacher struct {
	*catalog
	pkg *types.Package
	// inside has the named types that are being spelt out.
	inside []*types.Named
	// depth tells the variables of nested blocks apart.
	depth int

	// usesReflection is set once a statement calls the function of package dynamic.
	usesReflection bool
	// obstacles are the places that cannot be copied.
	obstacles []obstacle
	// field is the innermost field of pkg that is being copied.
	field *types.Var
}

// obstacle is a field that holds something that cannot be copied.
type obstacle struct {
	field *types.Var
	cause string
}

// detach returns the statements for x, an addressable expression of the type t.
func (d *detacher) detach(x string, t types.Type) []jen.Code {
	t = types.Unalias(t)
	if _, isParameter := t.(*types.TypeParam); isParameter {
		return d.reflectively(x)
	}
	named, isNamed := t.(*types.Named)
	if !isNamed || named.Obj().Pkg() == nil {
		return d.contents(x, t)
	}
	name := named.Obj().Pkg().Path() + "." + named.Obj().Name()
	// The methods that we write for a generic type use reflection, which an instance can do without.
	isOurInstance := named.TypeArgs().Len() > 0 && d.planned[named.Obj()] && manual(named) == nil
	isCycle := slices.ContainsFunc(d.inside, func(outer *types.Named) bool { return types.Identical(outer, named) })
	switch {
	case slices.Contains(immutable, name):
		return nil
	case isOurInstance && !isCycle && named.Obj().Pkg() == d.pkg:
	case d.has(named, deepCopy) && copiesToPointer(named):
		return []jen.Code{jen.Id(x).Op("=").Op("*").Id(x).Dot(deepCopy).Call()}
	case d.has(named, deepCopy):
		return []jen.Code{jen.Id(x).Op("=").Id(x).Dot(deepCopy).Call()}
	case d.has(named, deepCopyInto):
		return []jen.Code{jen.Block(
			jen.Id("shallow").Op(":=").Id(x), jen.Id("shallow").Dot(deepCopyInto).Call(jen.Op("&").Id(x)))}
	}
	if isCycle || len(d.inside) > maxInside {
		return d.reflectively(x)
	}
	return d.spellOut(x, named)
}

// maxInside ends the spelling out of a generic type that nests itself ever deeper, which does not compile.
const maxInside = 32

// spellOut is detach without regard to the methods of t itself.
func (d *detacher) spellOut(x string, t *types.Named) []jen.Code {
	d.inside = append(d.inside, t)
	defer func() { d.inside = d.inside[:len(d.inside)-1] }()
	return d.contents(x, t)
}

func (d *detacher) contents(x string, t types.Type) []jen.Code {
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		v := d.variable("v")
		body := []jen.Code{jen.Id(v).Op(":=").Op("*").Id(x)}
		body = append(body, d.nested(v, u.Elem())...)
		body = append(body, jen.Id(x).Op("=").Op("&").Id(v))
		return []jen.Code{jen.If(jen.Id(x).Op("!=").Nil()).Block(body...)}
	case *types.Slice:
		return append([]jen.Code{jen.Id(x).Op("=").Qual("slices", "Clone").Call(jen.Id(x))}, d.items(x, u.Elem())...)
	case *types.Array:
		return d.items(x, u.Elem())
	case *types.Map:
		return append([]jen.Code{jen.Id(x).Op("=").Qual("maps", "Clone").Call(jen.Id(x))}, d.values(x, u.Elem())...)
	case *types.Struct:
		return d.fields(x, t, u)
	case *types.Interface:
		return d.dynamic(x, t, u)
	case *types.Basic:
		if u.Kind() == types.Invalid {
			d.obstacles = append(d.obstacles, obstacle{d.field, "a type is unknown"})
		}
	}
	return nil // A func or a channel stays shared.
}

func (d *detacher) variable(prefix string) string { return prefix + strconv.Itoa(d.depth+1) }

func (d *detacher) nested(x string, t types.Type) []jen.Code {
	d.depth++
	defer func() { d.depth-- }()
	return d.detach(x, t)
}

func (d *detacher) items(x string, elem types.Type) []jen.Code {
	i := d.variable("i")
	body := d.nested(x+"["+i+"]", elem)
	if len(body) == 0 {
		return nil
	}
	return []jen.Code{jen.For(jen.Id(i).Op(":=").Range().Id(x)).Block(body...)}
}

func (d *detacher) values(x string, elem types.Type) []jen.Code {
	k, v := d.variable("k"), d.variable("v")
	body := d.nested(v, elem)
	if len(body) == 0 {
		return nil
	}
	body = append(body, jen.Id(x).Index(jen.Id(k)).Op("=").Id(v))
	return []jen.Code{jen.For(jen.List(jen.Id(k), jen.Id(v)).Op(":=").Range().Id(x)).Block(body...)}
}

func (d *detacher) fields(x string, t types.Type, st *types.Struct) (code []jen.Code) {
	if x == "(*out)" {
		x = "out"
	}
	outer := d.field
	defer func() { d.field = outer }()
	for field := range st.Fields() {
		if field.Name() == "_" {
			continue
		}
		// What a type argument brings in is mended where the instance is used.
		d.field = outer
		if field.Pkg() == d.pkg && field.Origin() == field {
			d.field = field
		}
		if field.Exported() || field.Pkg() == d.pkg {
			code = append(code, d.detach(x+"."+field.Name(), field.Type())...)
			continue
		}
		if inner, isStruct := field.Type().Underlying().(*types.Struct); isStruct && field.Embedded() {
			code = append(code, d.promoted(x, t, field.Type(), inner)...)
			continue
		}
		if d.needsWork(field.Type()) {
			d.block(t, field)
			break
		}
	}
	return code
}

// promoted reaches the fields of an unexported struct that another package's type t embeds.
func (d *detacher) promoted(x string, t, embedded types.Type, st *types.Struct) []jen.Code {
	for field := range st.Fields() {
		found, _, _ := types.LookupFieldOrMethod(t, true, d.pkg, field.Name())
		if found != field && d.needsWork(field.Type()) {
			d.block(embedded, field)
			return nil
		}
	}
	return d.fields(x, t, st)
}

// needsWork reports whether a value of t may refer to memory that should be copied.
func (d *detacher) needsWork(t types.Type) bool {
	trial := *d
	trial.obstacles = nil
	return len(trial.detach("x", t)) > 0 || len(trial.obstacles) > 0
}

func (d *detacher) block(holder types.Type, field *types.Var) {
	cause := fmt.Sprintf("%s has no DeepCopyInto method, and its field %s cannot be reached from here",
		types.TypeString(holder, (*types.Package).Name), field.Name())
	d.obstacles = append(d.obstacles, obstacle{d.field, cause})
}

// dynamic copies an interface value. One with methods may be a client or a logger, and stays shared unless one of
// them copies it, as DeepCopyObject does.
func (d *detacher) dynamic(x string, t types.Type, u *types.Interface) []jen.Code {
	if u.Empty() {
		return d.reflectively(x)
	}
	for method := range u.Methods() {
		params, results := method.Signature().Params(), method.Signature().Results()
		returnsItself := params.Len() == 0 && results.Len() == 1 && types.Identical(results.At(0).Type(), t)
		if returnsItself && strings.HasPrefix(method.Name(), deepCopy) {
			return []jen.Code{jen.If(jen.Id(x).Op("!=").Nil()).Block(jen.Id(x).Op("=").Id(x).Dot(method.Name()).Call())}
		}
	}
	return nil
}

func (d *detacher) reflectively(x string) []jen.Code {
	d.usesReflection = true
	value := jen.Qual("reflect", "ValueOf").Call(jen.Op("&").Id(x)).Dot("Elem").Call()
	return []jen.Code{jen.Id(freeName(d.pkg, dynamicFunc)).Call(value)}
}

// freeName returns name, or a longer one if pkg declares that.
func freeName(pkg *types.Package, name string) string {
	for pkg.Scope().Lookup(name) != nil {
		name += "_"
	}
	return name
}
