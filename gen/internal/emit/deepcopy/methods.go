package deepcopy

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// The methods that a deepcopy file declares.
const (
	deepCopy       = "DeepCopy"
	deepCopyInto   = "DeepCopyInto"
	deepCopyObject = "DeepCopyObject"
)

// target is a type whose markers ask for deepcopy methods.
type target struct {
	*types.Named
	// isObject is set if it is to be a runtime.Object.
	isObject bool
}

// targets returns the types of pkg that controller-gen would write methods for, or try to, sorted by name.
func targets(prog *load.Program, pkg *loader.Package) ([]target, error) {
	onPackage, err := markers.PackageMarkers(prog.Collector, pkg)
	if err != nil {
		return nil, err
	}
	forAll := asksForMethods(onPackage, "package", false)
	var found []target
	err = markers.EachType(prog.Collector, pkg, func(info *markers.TypeInfo) {
		named, isNamed := pkg.TypesInfo.TypeOf(info.RawSpec.Name).(*types.Named)
		if !isNamed || !ast.IsExported(info.Name) || named.Obj().Name() != info.Name {
			return
		}
		isObject := asksForObject(info.Markers)
		_, isBasic := named.Underlying().(*types.Basic)
		needsMethods := !isBasic || handWritten(named, deepCopy) != nil || handWritten(named, deepCopyInto) != nil
		if needsMethods && asksForMethods(info.Markers, "true", isObject || forAll) {
			found = append(found, target{named, isObject})
		}
	})
	slices.SortFunc(found, func(a, b target) int { return strings.Compare(a.Obj().Name(), b.Obj().Name()) })
	return found, err
}

// asksForMethods reads the marker that switches deepcopy code on or off. on is the word for that in its older form.
func asksForMethods(values markers.MarkerValues, on string, otherwise bool) bool {
	if enabled, ok := values.Get("kubebuilder:object:generate").(bool); ok {
		return enabled
	}
	if arguments, ok := values.Get("k8s:deepcopy-gen").(markers.RawArguments); ok {
		first, _, _ := strings.Cut(string(arguments), ",")
		return first == on
	}
	return otherwise
}

func asksForObject(values markers.MarkerValues) bool {
	if isRoot, ok := values.Get("kubebuilder:object:root").(bool); ok {
		return isRoot
	}
	return slices.Contains(values["k8s:deepcopy-gen:interfaces"], any(runtimePkg+".Object"))
}

// handWritten returns the signature of a method that t declares in the files that are loaded, or nil. The loader
// leaves out what controller-gen and deepcopy-gen wrote.
func handWritten(t *types.Named, name string) *types.Signature {
	for method := range t.Methods() {
		if method.Name() == name {
			return method.Signature()
		}
	}
	return nil
}

// catalog knows which copying methods each type will have once the run has written its files.
type catalog struct {
	prog *load.Program
	// planned has the types that get methods in this run, and rewritten the paths of the packages that it covers.
	planned   map[*types.TypeName]bool
	rewritten map[string]bool
	// onDisk has, for other packages, the methods in their generated files, each as Type.Method.
	onDisk map[string]map[string]bool
}

// has reports whether t will have DeepCopy or DeepCopyInto, with the usual signature.
func (c *catalog) has(t *types.Named, name string) bool {
	if signature := handWritten(t, name); signature != nil {
		return isUsual(t, name, signature)
	}
	pkg := t.Obj().Pkg()
	if pkg == nil {
		return false
	}
	if c.rewritten[pkg.Path()] {
		return c.planned[t.Obj()]
	}
	if c.onDisk[pkg.Path()] == nil {
		c.onDisk[pkg.Path()] = generatedMethods(c.prog.Package(pkg.Path()))
	}
	return c.onDisk[pkg.Path()][t.Obj().Name()+"."+name]
}

// isUsual reports whether a method has the signature that generated code calls it by.
func isUsual(t *types.Named, name string, signature *types.Signature) bool {
	params, results := signature.Params(), signature.Results()
	isItself := func(v *types.Var) bool {
		// The method of a generic type has type parameters of its own.
		named, ok := (&model.Go{Type: v.Type()}).Base().(*types.Named)
		return ok && named.Obj() == t.Obj()
	}
	if name == deepCopyInto {
		return params.Len() == 1 && results.Len() == 0 && isItself(params.At(0))
	}
	return params.Len() == 0 && results.Len() == 1 && isItself(results.At(0))
}

// copiesToPointer reports whether the DeepCopy of t returns a pointer. A generated one does but for a slice or a map.
func copiesToPointer(t *types.Named) bool {
	if signature := handWritten(t, deepCopy); signature != nil && signature.Results().Len() == 1 {
		_, isPointer := types.Unalias(signature.Results().At(0).Type()).(*types.Pointer)
		return isPointer
	}
	return !isReference(t)
}

func isReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Slice, *types.Map, *types.Pointer:
		return true
	}
	return false
}

// generatedMethods reads the files of pkg that the loader's build tag hides.
func generatedMethods(pkg *loader.Package) map[string]bool {
	methods := map[string]bool{}
	for _, name := range pkg.IgnoredFiles {
		if filepath.Ext(name) != ".go" || !isHiddenByTag(name) {
			continue
		}
		// The compiler reports a file that does not parse.
		file, _ := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		for _, decl := range file.Decls {
			if method, ok := decl.(*ast.FuncDecl); ok && method.Recv.NumFields() == 1 {
				receiver, _, _ := strings.Cut(types.ExprString(method.Recv.List[0].Type), "[")
				methods[strings.TrimPrefix(receiver, "*")+"."+method.Name.Name] = true
			}
		}
	}
	return methods
}

func isHiddenByTag(name string) bool {
	file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.PackageClauseOnly|parser.ParseComments)
	if err != nil {
		return false
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if expr, err := constraint.Parse(comment.Text); err == nil && expr.String() == hidingConstraint {
				return true
			}
		}
	}
	return false
}
