package conversion

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/conversion/table"
	"github.com/crdsmith/crdsmith/internal/location"
)

// step is a table.Step in one direction, and so are its rules.
type step struct {
	from, to table.Version
	rules    []rule
}

type rule struct {
	shape    table.Shape
	from, to *side
	rules    []rule
}

// side is a table.Side with its paths parsed.
type side struct {
	table.Side
	// name is the side's key in the annotation.
	name               string
	paths, needs, keys []location.Location
	// at is the only path, or the nearest object that holds them all.
	at       location.Location
	defaults []location.Location
}

func compile(rules []table.Rule) (compiled []rule) {
	for _, r := range rules {
		compiled = append(compiled, rule{r.Shape, newSide(r.Older), newSide(r.Newer), compile(r.Rules)})
	}
	return compiled
}

func reversed(rules []rule) (opposite []rule) {
	for _, r := range rules {
		opposite = append(opposite, rule{r.shape, r.to, r.from, reversed(r.rules)})
	}
	return opposite
}

func newSide(t table.Side) *side {
	s := &side{
		Side: t, name: strings.Join(t.Paths, ","),
		paths: locations(t.Paths...), needs: locations(t.Needs...), keys: locations(t.Keys...),
	}
	for _, d := range t.Defaults {
		s.defaults = append(s.defaults, locations(d.Path)...)
	}
	if s.exists() {
		s.at = s.paths[0]
	}
	for _, path := range s.paths {
		for !path.HasPrefix(s.at) {
			s.at = parent(s.at)
		}
	}
	return s
}

func locations(paths ...string) (all []location.Location) {
	for _, path := range paths {
		at, err := location.Parse(path)
		if err != nil {
			panic(err)
		}
		all = append(all, at)
	}
	return all
}

func parent(at location.Location) location.Location { return at[:max(len(at)-1, 0)] }

// exists reports whether the version has the field at all.
func (s *side) exists() bool { return len(s.paths) > 0 }

// covers reports whether a path of the side is at or below a location.
func (s *side) covers(at location.Location) bool {
	return slices.ContainsFunc(s.paths, func(path location.Location) bool { return path.HasPrefix(at) })
}

func (s *side) read(doc any) (found optional) {
	for _, path := range s.paths {
		if value, ok := path.Get(doc); ok {
			found = some(path[len(s.at):].Set(found.value, value))
		}
	}
	return found
}

// write returns doc with the side's value. Of an object that stands for several fields, it takes only those.
func (s *side) write(doc any, o optional) any {
	for _, path := range s.paths {
		if value, ok := path[len(s.at):].Get(o.value); ok && o.isSet {
			doc = path.Set(doc, value)
		}
	}
	return doc
}

// withDefaults returns a value as a server stores it.
func (s *side) withDefaults(o optional) optional {
	for i, at := range s.defaults {
		if !o.isSet && len(s.paths) > 1 {
			o = some(map[string]any{})
		}
		o = withDefault(o, at, parse(s.Defaults[i].Value))
	}
	return o
}

func withDefault(o optional, at location.Location, value optional) optional {
	if len(at) == 0 && !o.isSet {
		return value
	}
	if len(at) == 0 {
		return o
	}
	steps := at[:1]
	if at[0] == anyElement {
		steps = elements(o.value)
	} else if _, isObject := o.value.(map[string]any); !isObject {
		return o
	}
	for _, step := range steps {
		inner := location.Location{step}
		if filled := withDefault(get(o.value, inner), at[1:], value); filled.isSet {
			o.value = inner.Set(o.value, filled.value)
		}
	}
	return o
}

var anyElement = location.Step{Name: "*", Element: true}

// elements returns the indexes of a list, or the sorted keys of a map.
func elements(value any) (steps location.Location) {
	switch value := value.(type) {
	case []any:
		for i := range value {
			steps = steps.Index(i)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			steps = append(steps, location.Step{Name: key, Element: true})
		}
	}
	return steps
}

// translate returns what the other version shows for a value, without regard to what is kept.
func translate(from, to *side, o optional) (optional, error) {
	if !o.isSet || !to.exists() {
		return optional{}, nil
	}
	if from.Convert != nil {
		return call(from.Convert, to, o)
	}
	if from.IsList {
		items, isList := o.value.([]any)
		if !isList && o.value != nil {
			return optional{}, errors.New("it is no list")
		}
		if len(items) == 0 {
			return optional{}, nil
		}
		o = some(items[0])
	}
	if len(from.Values) > 0 {
		if mapped, ok := from.Values[string(o.text())]; ok {
			o = parse(mapped)
		}
	}
	if to.IsList && o.isSet {
		o = some([]any{o.value})
	}
	return o, nil
}

// call runs an author's function. A nil result leaves the field unset.
func call(convert table.Func, to *side, o optional) (optional, error) {
	if o.value == nil {
		return optional{}, nil
	}
	encoded, err := convert(o.value)
	result := parse(encoded)
	if err != nil || result.value == nil {
		return optional{}, err
	}
	if len(to.paths) > 1 {
		return to.read(to.write(nil, result)), nil
	}
	return result, nil
}
