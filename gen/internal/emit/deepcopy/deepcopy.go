// Package deepcopy emits the DeepCopy methods of each API package.
//
// The file is controller-gen's wherever that would compile and work, which stock.go judges. In a package with a type
// that controller-gen cannot copy, such as a generic one or a map[string]any, detach.go writes all the methods.
package deepcopy

import (
	"context"
	"fmt"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
)

const fileName = "zz_generated.deepcopy.go"

// Emitter writes a deepcopy file for each root package whose source is below the configuration's folder.
var Emitter = emit.Emitter{Name: "deepcopy", Run: run}

// apiPackage is a package that gets a file, if it has any type to copy.
type apiPackage struct {
	*loader.Package
	file    string
	targets []target
}

func run(_ context.Context, pass *emit.Pass) (output.Files, error) {
	files := output.Files{}
	if !pass.Config.Output.DeepCopy {
		return files, nil
	}
	packages, err := apiPackages(pass)
	if err != nil {
		return nil, err
	}
	c := plan(pass, packages)
	if pass.Problems.HasErrors() {
		return files, nil
	}
	for _, pkg := range packages {
		text, err := fileOf(pass, c, pkg)
		if err != nil {
			return nil, fmt.Errorf("writing the deepcopy code of %s: %w", pkg.PkgPath, err)
		}
		if text != nil {
			files[pkg.file] = text
		}
	}
	// controller-tools records its errors in the packages. Loading has reported all else that is there.
	if problems := pass.Program.Problems(); problems.HasErrors() {
		pass.Problems = problems
	}
	return files, nil
}

// fileOf returns the file of a package, or nil if it would be empty.
func fileOf(pass *emit.Pass, c *catalog, pkg apiPackage) ([]byte, error) {
	judge := &stockJudge{catalog: c, pkg: pkg.Types}
	if slices.ContainsFunc(pkg.targets, func(t target) bool { return !judge.handles(t) }) {
		return ownFile(pass, c, pkg.Types, pkg.targets)
	}
	text, err := stockFile(pass, pkg.Package)
	if text != nil && usesTakenName(text, pkg.Types) {
		return ownFile(pass, c, pkg.Types, pkg.targets)
	}
	return text, err
}

func apiPackages(pass *emit.Pass) (packages []apiPackage, err error) {
	for _, root := range pass.Program.Roots {
		dir, editable := sourceFolder(root)
		rel, err := filepath.Rel(pass.Config.Dir, filepath.Join(dir, fileName))
		if !editable || err != nil || !filepath.IsLocal(rel) {
			continue
		}
		pass.Program.Checker.Check(root)
		found, err := targets(pass.Program, root)
		if err != nil {
			return nil, err
		}
		packages = append(packages, apiPackage{root, filepath.ToSlash(rel), found})
	}
	return packages, nil
}

// plan decides which types get methods. A helper type that cannot be copied gets none, and an object is an error.
func plan(pass *emit.Pass, packages []apiPackage) *catalog {
	c := &catalog{
		prog:    pass.Program,
		planned: map[*types.TypeName]bool{}, rewritten: map[string]bool{}, onDisk: map[string]map[string]bool{},
	}
	var all []target
	for _, pkg := range packages {
		c.rewritten[pkg.PkgPath] = true
		all = append(all, pkg.targets...)
	}
	for _, t := range all {
		c.planned[t.Obj()] = canHaveMethods(t.Named)
	}
	// The types that hold one without methods spell it out, and so meet its obstacle in the next round.
	for changed := true; changed; {
		changed = false
		for _, t := range all {
			if c.planned[t.Obj()] && len(obstacles(c, t)) > 0 {
				c.planned[t.Obj()], changed = false, true
			}
		}
	}
	for _, t := range all {
		if t.isObject && !c.planned[t.Obj()] {
			reportObstacles(pass, t, obstacles(c, t))
		}
	}
	return c
}

// canHaveMethods reports whether t may be a receiver, and has the names of the methods free or in their usual use.
func canHaveMethods(t *types.Named) bool {
	switch u := t.Underlying().(type) {
	case *types.Interface, *types.Pointer, *types.Signature, *types.Chan:
		return false
	case *types.Struct:
		for field := range u.Fields() {
			if field.Name() == deepCopy || field.Name() == deepCopyInto {
				return false
			}
		}
	}
	return !slices.ContainsFunc([]string{deepCopy, deepCopyInto}, func(name string) bool {
		signature := handWritten(t, name)
		return signature != nil && !isUsual(t, name, signature)
	})
}

func obstacles(c *catalog, t target) []obstacle {
	d := &detacher{catalog: c, pkg: t.Obj().Pkg()}
	d.methods(t)
	return d.obstacles
}

func reportObstacles(pass *emit.Pass, t target, found []obstacle) {
	if len(found) == 0 {
		pass.Problems.Errorf(pass.Program.Fset.Position(t.Obj().Pos()), "%s cannot be a runtime.Object; make it a "+
			"struct in which DeepCopy and DeepCopyInto name nothing else", t.Obj().Name())
	}
	for _, o := range found {
		var at types.Object = t.Obj()
		if o.field != nil {
			at = o.field
		}
		pass.Problems.Errorf(pass.Program.Fset.Position(at.Pos()), "%s cannot be copied: %s; use another type, "+
			"such as a string, or write DeepCopyInto by hand for the struct that has this field", at.Name(), o.cause)
	}
}

// sourceFolder returns the folder in which a package is edited. The go command may read a copy
// in vendor or in the module cache, and either may lie below the project.
func sourceFolder(pkg *loader.Package) (dir string, editable bool) {
	module := pkg.Module
	switch {
	case module == nil:
		return "", false
	case module.Main:
		return pkg.Dir, true
	case module.Replace != nil && module.Replace.Version == "":
		return filepath.Join(module.Replace.Dir, strings.TrimPrefix(pkg.PkgPath, module.Path)), true
	}
	return "", false
}
