package marker

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/deepcopy"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/internal/text"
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

// foreign are +kubebuilder: markers that belong to generators that crdsmith does not run.
var foreign = []string{
	"kubebuilder:rbac", "kubebuilder:webhook", "kubebuilder:webhookconfiguration", "kubebuilder:scaffold",
	"kubebuilder:docs-gen:collapse", "kubebuilder:ac:generate", "kubebuilder:ac:output:package",
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// lookup finds the definition of a marker for any target.
func lookup(markerText string) *markers.Definition {
	for _, target := range []markers.TargetType{markers.DescribesField, markers.DescribesType, markers.DescribesPackage} {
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

// unknownMarker is an undefined marker's name, and the defined one that is nearest to it, if any is near.
type unknownMarker struct{ name, meant string }

func (u *unknownMarker) Error() string {
	if u.meant == "" {
		return "unknown marker +" + u.name
	}
	return fmt.Sprintf("unknown marker +%s; did you mean +%s?", u.name, u.meant)
}

// correct returns a comment with the name that was meant in place of the unknown one.
func (u *unknownMarker) correct(comment string) string {
	// The name of a marker with arguments ends in its first argument, which has to stay.
	words := strings.Split(u.name, ":")
	words = words[:min(len(words), strings.Count(u.meant, ":")+1)]
	return strings.Replace(comment, "+"+strings.Join(words, ":"), "+"+u.meant, 1)
}

// misspelling explains an undefined marker, or returns nil if it may be another tool's.
func misspelling(markerText string) *unknownMarker {
	name, _, hasValue := strings.Cut(markerText[1:], "=")
	name = strings.TrimSuffix(strings.TrimSpace(name), ":")
	namespace, _, qualified := strings.Cut(name, ":")
	if _, near := text.Nearest(namespace, []string{"kubebuilder", "crdsmith"}); !near || !qualified {
		return nil
	}
	if slices.ContainsFunc(foreign, func(f string) bool { return name == f || strings.HasPrefix(name, f+":") }) {
		return nil
	}
	// Candidates are spelt as they are typed, with the first argument: a:b:rule=...
	meant := map[string]string{}
	for _, f := range foreign {
		meant[f] = f
	}
	for _, def := range all().AllDefinitions() {
		meant[def.Name] = def.Name
		for arg := range def.Fields {
			if arg != "" && hasValue {
				meant[def.Name+":"+arg] = def.Name
			}
		}
	}
	candidates := make([]string, 0, len(meant))
	for c := range meant {
		candidates = append(candidates, c)
	}
	if near, ok := text.Nearest(name, candidates); ok {
		return &unknownMarker{name, meant[near]}
	}
	return &unknownMarker{name: name}
}
