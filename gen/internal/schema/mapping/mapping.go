// Package mapping works out, from the schemas and the +crdsmith:convert markers, how each version of a kind
// corresponds to the newer one that it names. Package conversion, at the module's root, follows the result.
//
// fields.go pairs each field of the older version with its counterpart, unclaimed.go accounts for what is left of
// the newer, and table.go leaves only the pairs that differ. So for
//
//	v1: spec{claim, keep}    +crdsmith:convert:to=retention.copies on keep
//	v2: spec{claim, retention{copies}}
//
// the rules are the root, spec, keep with retention.copies, and retention alone. claim is copied with spec.
package mapping

import (
	"go/token"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Plan is the conversion of one CRD.
type Plan struct {
	Resource *model.Resource
	Steps    []Step
}

// Step leads between a version and the one that its +crdsmith:convertsTo names.
type Step struct {
	Older, Newer *model.Kind
	// Pos is that marker.
	Pos   token.Position
	Rules []*Rule
}

// Shape mirrors the type of package conversion/table, as do Rule and Side. Their comments are there.
type Shape string

// The shapes, by their names in that package.
const (
	Value    Shape = "Value"
	Struct   Shape = "Struct"
	Elements Shape = "Elements"
)

// Rule pairs a place in the older version with one in the newer.
type Rule struct {
	Shape        Shape
	Older, Newer Side
	Rules        []*Rule

	// differs is set if to copy the field under its name would not do, and loses if a value may have to be kept.
	differs, loses bool
}

// Side is what a rule says of one version.
type Side struct {
	Paths, Needs, Keys []string
	Defaults           []Default
	Fill               string
	IsList             bool
	Values             map[string]string
	Convert            *Function

	nodes []*model.Node
}

// Default is a default of the schema, as JSON.
type Default struct{ Path, Value string }

// Function is one that a marker names.
type Function struct {
	Package, Name string
	Pos           token.Position
}

// Plans returns the conversions of the CRDs that have a version with +crdsmith:convertsTo. They are of no use if
// there is an error among the problems.
func Plans(api *model.API) (plans []Plan, problems report.List) {
	p := &planner{used: map[token.Position]bool{}}
	for _, resource := range api.Resources {
		if steps := p.steps(resource); len(steps) > 0 {
			plans = append(plans, Plan{resource, steps})
		}
	}
	if !p.problems.HasErrors() {
		p.reportIdle(api)
	}
	return plans, p.problems.Sorted()
}

type planner struct {
	problems report.List
	// used has the markers that have had an effect.
	used map[token.Position]bool
}

func (p *planner) steps(resource *model.Resource) (steps []Step) {
	var names []string
	for _, kind := range resource.Versions {
		names = append(names, kind.Version)
	}
	next := map[*model.Kind]*model.Kind{}
	for _, older := range resource.Versions {
		for _, m := range older.Markers {
			name, ok := m.Value.(marker.ConvertsTo)
			if !ok {
				continue
			}
			p.used[m.Pos] = true
			switch newer := resource.Version(string(name)); {
			case newer == nil || newer.Package == nil:
				p.problems.Errorf(m.Pos, "the packages have no version %q of %s%s", name, older.Name,
					text.DidYouMean(string(name), names))
				return nil
			case next[older] != nil:
				p.problems.Errorf(m.Pos, "%s converts to %s already", older.Version, next[older].Version)
			case end(next, newer) == older:
				p.problems.Errorf(m.Pos, "the conversions of %s go round in a circle; the newest version takes no "+
					"+crdsmith:convertsTo", older.Name)
			default:
				next[older] = newer
				steps = append(steps, Step{Older: older, Newer: newer, Pos: m.Pos})
			}
		}
	}
	for i, step := range steps {
		steps[i].Rules = p.newScope(step, step.Older.Root, step.Newer.Root).plan(markers{})
	}
	for _, kind := range resource.Versions {
		if len(steps) > 0 && next[kind] == nil && kind != end(next, steps[0].Older) {
			p.problems.Errorf(kind.Pos(), "nothing converts between %s %s and %s; put +crdsmith:convertsTo above "+
				"the older of the two", kind.Name, kind.Version, end(next, steps[0].Older).Version)
		}
	}
	return steps
}

// end returns the version that the steps from one lead to at last.
func end(next map[*model.Kind]*model.Kind, kind *model.Kind) *model.Kind {
	for next[kind] != nil {
		kind = next[kind]
	}
	return kind
}

// markers are those of one node of the older version.
type markers struct {
	marker.Convert
	// source is the last +crdsmith:convert, if there is one.
	source  *model.Marker
	removed bool
	lacks   []model.Marker
}

func isOurs(m model.Marker) bool {
	switch m.Value.(type) {
	case marker.Convert, marker.ConvertRemoved, marker.ConvertLacks, marker.ConvertsTo:
		return true
	}
	return false
}

// actsIn reports whether a marker is about a version. One in a type that the version borrows from another is not.
func actsIn(kind *model.Kind, m model.Marker) bool {
	return kind.Package != nil && m.Package == kind.Package.Path && isOurs(m)
}

// read adds the markers of n to those that it has from its list or map. A field's add to those of its type.
func (s *scope) read(n *model.Node, all markers) markers {
	for _, m := range n.Markers {
		if !actsIn(s.Older, m) {
			continue
		}
		switch value := m.Value.(type) {
		case marker.Convert:
			all.source = &m
			all.Convert = merged(all.Convert, value)
			if err := all.Validate(); err != nil {
				s.problems.Errorf(m.Pos, "+%s: with the other markers of this field and its type: %v", m.Name, err)
			}
		case marker.ConvertRemoved:
			all.removed = true
		case marker.ConvertLacks:
			all.lacks = append(slices.Clip(all.lacks), m)
		default:
			continue
		}
		s.used[m.Pos] = true
	}
	return all
}

func merged(first, second marker.Convert) marker.Convert {
	first.To, first.With = slices.Concat(first.To, second.To), slices.Concat(first.With, second.With)
	first.Key, first.List = slices.Concat(first.Key, second.Key), first.List || second.List
	if second.HasValues() {
		first.Values, first.Back = second.Values, second.Back
	}
	if second.HasFunctions() {
		first.Up, first.Down = second.Up, second.Down
	}
	return first
}

func (p *planner) reportIdle(api *model.API) {
	for _, kind := range api.Kinds {
		for n := range kind.Root.All() {
			for _, m := range n.Markers {
				if isOurs(m) && !p.used[m.Pos] {
					p.used[m.Pos] = true
					p.problems.Warnf(m.Pos, "+%s has no effect: it acts in the package of a kind that has "+
						"+crdsmith:convertsTo, and not within a field that converts in one piece", m.Name)
				}
			}
		}
	}
}
