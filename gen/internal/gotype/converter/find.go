package converter

import (
	"go/token"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Code is the conversion of one CRD.
type Code struct {
	probe.Conversion
	Resource *model.Resource
	// Pos is where a converter is made. It is zero for methods and for generated code.
	Pos token.Position
	// Unusable says why the code cannot be run, if it cannot.
	Unusable string
}

// Found is all the conversion code of an API.
type Found struct {
	Codes []Code
	// Replaced holds, by absolute path, the files that export a converter for the probe's sake.
	Replaced map[string][]byte
}

// Find returns the conversions of those resources that have one. Like controller-runtime, it prefers a converter to
// the methods. generated, unless it is zero, converts the JSON of the resources that have neither.
func Find(prog *load.Program, resources []*model.Resource, generated probe.Symbol) (Found, error) {
	resources = slices.DeleteFunc(slices.Clone(resources), func(r *model.Resource) bool { return len(typed(r)) < 2 })
	if len(resources) == 0 {
		return Found{}, nil
	}
	src, err := readSource(prog)
	if err != nil {
		return Found{}, err
	}
	found := Found{Replaced: map[string][]byte{}}
	for _, resource := range resources {
		code := Code{Resource: resource}
		code.Conversion = probe.Conversion{
			Kind: resource.CRD.Spec.Names.Kind, Types: map[string]probe.Symbol{}, SetUp: src.setUp,
		}
		for _, kind := range typed(resource) {
			code.Types[kind.APIVersion()] = probe.KindSymbol(kind)
		}
		made, hasConverter := src.converterOf(typed(resource))
		switch {
		case hasConverter:
			code.Pos = made.pos
			code.Function, code.Unusable = made.export(found.Replaced)
		case slices.ContainsFunc(typed(resource), isHub):
		case generated != probe.Symbol{}:
			code.Function = generated
		default:
			continue
		}
		found.Codes = append(found.Codes, code)
	}
	return found, nil
}

// typed returns the versions that have a Go type.
func typed(r *model.Resource) []*model.Kind {
	return slices.DeleteFunc(slices.Clone(r.Versions), func(k *model.Kind) bool { return k.Package == nil })
}

func isHub(kind *model.Kind) bool { return kind.Root.Go != nil && kind.Root.Go.HasMethod("Hub") }

// Symbols returns what a probe needs to run the usable conversions.
func (f Found) Symbols() (kinds, functions []probe.Symbol) {
	for _, code := range f.Codes {
		if code.Unusable != "" {
			continue
		}
		for _, kind := range typed(code.Resource) {
			kinds = append(kinds, probe.KindSymbol(kind))
		}
		for _, function := range append([]probe.Symbol{code.Function}, code.SetUp...) {
			if function != (probe.Symbol{}) && !slices.Contains(functions, function) {
				functions = append(functions, function)
			}
		}
	}
	return kinds, functions
}
