package marker

import (
	"errors"
	"fmt"
	"reflect"
	"sync"

	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/deepcopy"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
)

// Stock returns the markers that controller-gen's crd and object generators read.
var Stock = sync.OnceValue(func() *markers.Registry {
	r := &markers.Registry{}
	must(crd.Generator{}.RegisterMarkers(r))
	must(deepcopy.Generator{}.RegisterMarkers(r))
	return r
})

// all is Stock plus our own. controller-tools never sees ours, so a mistake in one hides no other problem.
var all = sync.OnceValue(func() *markers.Registry {
	r := &markers.Registry{}
	must(markers.RegisterAll(r, Stock().AllDefinitions()...))
	for name, value := range definitions {
		for _, target := range []markers.TargetType{markers.DescribesField, markers.DescribesType} {
			def := &markers.Definition{Name: Prefix + name, Target: target, Output: reflect.TypeOf(value)}
			if _, ownSyntax := reflect.PointerTo(def.Output).MethodByName("ParseMarker"); !ownSyntax {
				def = markers.Must(markers.MakeDefinition(def.Name, target, value))
			}
			must(r.Register(def))
		}
	}
	return r
})

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// lookup finds the definition of a marker for any target.
func lookup(markerText string) *markers.Definition {
	targets := []markers.TargetType{markers.DescribesField, markers.DescribesType, markers.DescribesPackage}
	for _, target := range targets {
		if def := all().Lookup(markerText, target); def != nil {
			return def
		}
	}
	return nil
}

func parse(def *markers.Definition, markerText string) (any, error) {
	value, err := def.Parse(markerText)
	if list, ok := errors.AsType[loader.ErrList](err); ok {
		// The errors after the first follow from it.
		err = list[0]
		if scan, ok := errors.AsType[*markers.ScannerError](err); ok {
			err = errors.New(scan.Msg)
		}
	}
	if v, ok := value.(interface{ Validate() error }); ok && err == nil {
		err = v.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("+%s: %w", def.Name, err)
	}
	return value, nil
}
