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
	// Pos is where a converter is made, or the marker from which one is generated. It is zero for methods.
	Pos       token.Position
	Generated bool
	// Unusable says why the code cannot be run, if it cannot.
	Unusable string
}

// Found is all the conversion code of an API.
type Found struct {
	Codes []Code
	// Replaced holds, by absolute path, the files that export a converter for the probe's sake.
	Replaced map[string][]byte
}

// Find returns the hand-written conversions of those resources that have one. Like controller-runtime, it prefers a
// converter to the methods.
func Find(prog *load.Program, resources []*model.Resource) (Found, error) {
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
		code := newCode(resource)
		code.SetUp = src.setUp
		made, hasConverter := src.converterOf(typed(resource))
		switch {
		case hasConverter:
			code.Pos = made.pos
			code.Function, code.Unusable = made.export(found.Replaced)
		case !slices.ContainsFunc(typed(resource), isHub):
			continue
		}
		found.Codes = append(found.Codes, code)
	}
	return found, nil
}

func newCode(resource *model.Resource) Code {
	code := Code{Resource: resource}
	code.Kind, code.Types = resource.CRD.Spec.Names.Kind, map[string]probe.Symbol{}
	for _, kind := range typed(resource) {
		code.Types[kind.APIVersion()] = probe.KindSymbol(kind)
	}
	return code
}

// Generated returns the conversion that the marker at pos asks for. function converts JSON.
func Generated(resource *model.Resource, function probe.Symbol, pos token.Position) Code {
	code := newCode(resource)
	code.Function, code.Pos, code.Generated = function, pos, true
	return code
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
