package clients

import (
	gotypes "go/types"
	"regexp"
	"slices"
	"strings"

	"k8s.io/gengo/v2/generator"
	"k8s.io/gengo/v2/namer"
	"k8s.io/gengo/v2/types"
)

// anyType stands for a type that the clients' packages cannot name.
var anyType = &types.Type{Name: types.Name{Name: "any"}, Kind: types.Builtin}

// spelt returns a type that gengo takes for a builtin one. Its name is the Go text, with each package as «path».
func (c *converter) spelt(t gotypes.Type) *types.Type {
	if !c.canName(t) {
		return anyType
	}
	mark := func(pkg *gotypes.Package) string { return "«" + pkg.Path() + "»" }
	return &types.Type{Name: types.Name{Name: gotypes.TypeString(withoutAliases(t), mark)}, Kind: types.Builtin}
}

// withoutAliases resolves the aliases in t, which may be unexported.
func withoutAliases(t gotypes.Type) gotypes.Type {
	switch t := gotypes.Unalias(t).(type) {
	case *gotypes.Pointer:
		return gotypes.NewPointer(withoutAliases(t.Elem()))
	case *gotypes.Slice:
		return gotypes.NewSlice(withoutAliases(t.Elem()))
	case *gotypes.Array:
		return gotypes.NewArray(withoutAliases(t.Elem()), t.Len())
	case *gotypes.Map:
		return gotypes.NewMap(withoutAliases(t.Key()), withoutAliases(t.Elem()))
	case *gotypes.Named:
		var args []gotypes.Type
		for arg := range t.TypeArgs().Types() {
			args = append(args, withoutAliases(arg))
		}
		if len(args) == 0 {
			return t
		}
		// It fails only when asked to validate the arguments.
		instance, _ := gotypes.Instantiate(nil, t.Origin(), args, false)
		return instance
	default:
		return t
	}
}

// canName reports whether the clients' packages can write t.
func (c *converter) canName(t gotypes.Type) bool {
	switch t := gotypes.Unalias(t).(type) {
	case *gotypes.Basic:
		return t.Kind() != gotypes.Invalid && t.Kind() != gotypes.UnsafePointer
	case *gotypes.Map:
		return c.canName(t.Key()) && c.canName(t.Elem())
	case interface{ Elem() gotypes.Type }:
		return c.canName(t.Elem())
	case *gotypes.Interface:
		return t.Empty()
	case *gotypes.Named:
		if !t.Obj().Exported() {
			return false
		}
		isUnnameable := func(arg gotypes.Type) bool { return !c.canName(arg) }
		return canImport(c.output, t.Obj().Pkg()) &&
			!slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), isUnnameable)
	}
	return false
}

// canImport reports whether the packages in a folder, given as an import path, may import pkg.
func canImport(folder string, pkg *gotypes.Package) bool {
	path := "/" + pkg.Path() + "/"
	internal := strings.LastIndex(path, "/internal/")
	isInReach := internal < 0 || internal > 0 && strings.HasPrefix("/"+folder+"/", path[:internal+1])
	return isInReach && pkg.Name() != "main"
}

// respelling is a generator whose names of types go through respeller.
type respelling struct {
	generator.Generator
	moved map[types.Name]types.Name
}

func (g respelling) Namers(c *generator.Context) namer.NameSystems {
	namers := g.Generator.Namers(c)
	if raw := namers["raw"]; raw != nil {
		namers["raw"] = respeller{raw, g.moved}
	}
	return namers
}

// respeller completes the names that spelt makes, and takes some symbols from other places than gengo would.
type respeller struct {
	// Namer adds an import to the file for each package that it names.
	namer.Namer
	moved map[types.Name]types.Name
}

var markedPackage = regexp.MustCompile(`«[^»]*»\.`)

func (r respeller) Name(t *types.Type) string {
	if to, ok := r.moved[t.Name]; ok {
		t = types.Ref(to.Package, to.Name)
	}
	return markedPackage.ReplaceAllStringFunc(r.Namer.Name(t), func(mark string) string {
		return r.Namer.Name(types.Ref(strings.TrimSuffix(strings.TrimPrefix(mark, "«"), "»."), ""))
	})
}
