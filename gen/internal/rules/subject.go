package rules

import (
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// subject pairs the values of a node, or its keys, with one piece of code that has to read them.
type subject struct {
	node    *model.Node
	keys    bool
	rule    string
	decoder *known.Decoder
	source  admitted.Source
	// id is the same for subjects whose run is. It is empty where run depends on the node's surroundings.
	id  string
	run func(known.Value) outcome
	// extra are suspects that the schema alone does not suggest, and gap is why they are needed.
	extra []known.Value
	gap   string
}

// key is the same for subjects that are alike in both code and schema.
func (k *kindRun) key(s subject) string {
	if s.id == "" || s.extra != nil {
		return placeOf(k.kind, s.node).Label() + k.kind.Group + s.id
	}
	return s.id + s.source.Key()
}

func (c *checker) admittedBy(source admitted.Source) admitted.Values {
	return c.admitted.get(source.Key(), source.Values)
}

// values describes what is admitted at n.
func (k *kindRun) values(n *model.Node) admitted.Source {
	source := admitted.At(n, release.Release(k.Config.MinVersion().Minor()))
	if k.kind.CountsReplicas(n) {
		return source.AsReplicas()
	}
	return source
}

// subjects lists the code that reads n.
func (k *kindRun) subjects(n *model.Node) (subjects []subject) {
	if n.Go != nil && !isMetadata(n) {
		subjects = append(subjects, k.ownType(n))
		if m, ok := n.Go.Base().Underlying().(*types.Map); ok && n.IsMap() && !subjects[0].decoder.Custom {
			subjects = append(subjects, k.keyType(n, m.Key()))
		}
	}
	if owner := customAbove(n); owner != nil && n.IsLeaf() && !isMetadata(n) {
		subjects = append(subjects, k.inside(owner, n))
	}
	// A parser on a list or a map is for its elements.
	for holder := n; ; holder = holder.Parent {
		for parser, m := range marker.Parsers(holder) {
			if _, keys := m.Value.(marker.Keys); keys && holder == n || !keys && n.Elem == nil {
				subjects = append(subjects, k.parser(n, parserSymbol(parser, m), m, keys)...)
			}
		}
		if holder.Name != model.Each {
			return subjects
		}
	}
}

// customAbove returns the nearest node above n whose type decodes itself in an unknown way.
func customAbove(n *model.Node) *model.Node {
	for above := n.Parent; above != nil; above = above.Parent {
		// Only the kind itself can be custom and still have nodes with a Go side below it.
		if above.Go != nil && (above.Parent == nil || n.Go == nil) && known.For(above).Custom {
			return above
		}
	}
	return nil
}

func (k *kindRun) ownType(n *model.Node) subject {
	part, id := PartOf(k.kind, n)
	s := subject{
		node: n, rule: report.Poison, decoder: known.For(n), source: k.values(n), id: id,
		run: k.decoders.remembered(id, func(value known.Value) outcome { return k.decoders.decode(part, value) }),
	}
	if _, basic := n.Go.Base().Underlying().(*types.Basic); basic && slices.Contains(strings.Split(part.Options, ","), "string") {
		s.decoder = known.Custom(s.decoder.Name + " with the string option")
	}
	switch {
	case s.decoder.Custom && !n.IsLeaf() && k.builder() != nil:
		s.extra = k.builder().Values(n)
	case !s.decoder.Custom && !s.decoder.Raw:
		if s.extra = k.undescribed(n); s.extra != nil {
			s.gap = "the schema keeps values that it does not describe, and Go has types for them"
		}
	}
	return s
}

// undescribed returns values that put the wrong type where the schema checks nothing and Go is particular.
func (k *kindRun) undescribed(n *model.Node) (values []known.Value) {
	s := n.Schema
	keeps := s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields || s.AdditionalProperties != nil && s.AdditionalProperties.Allows
	if !keeps || n.Elem != nil || n.Parent == nil || k.builder() == nil {
		return nil
	}
	particular := func(t types.Type) bool { return !known.ForType((&model.Go{Type: t}).Base()).Raw }
	var names []string
	switch t := n.Go.Base().Underlying().(type) {
	case *types.Slice:
		if particular(t.Elem()) {
			return []known.Value{[]known.Value{"a"}, []known.Value{int64(1)}}
		}
	case *types.Map:
		if particular(t.Elem()) {
			names = []string{"a"}
		}
	case *types.Struct:
		if known.For(n).Objects {
			names = slices.DeleteFunc(jsonFields(t, particular), func(name string) bool { return n.Child(name) != nil })
		}
	}
	base, _ := k.builder().Value(n).(map[string]known.Value)
	for _, name := range names {
		for _, wrong := range []known.Value{"a", int64(1)} {
			object := map[string]known.Value{}
			maps.Copy(object, base)
			object[name] = wrong
			values = append(values, object)
		}
	}
	return values
}

// jsonFields returns the JSON names of the fields of st whose type keep accepts.
func jsonFields(st *types.Struct, keep func(types.Type) bool) (names []string) {
	for i := range st.NumFields() {
		field := st.Field(i)
		name, _, _ := strings.Cut(reflect.StructTag(st.Tag(i)).Get("json"), ",")
		if inlined, ok := field.Type().Underlying().(*types.Struct); ok && name == "" && field.Embedded() {
			names = append(names, jsonFields(inlined, keep)...)
		} else if name != "" && name != "-" && field.Exported() && keep(field.Type()) {
			names = append(names, name)
		}
	}
	return names
}

func (k *kindRun) keyType(n *model.Node, key types.Type) subject {
	part, _ := PartOf(k.kind, n)
	part.Steps, part.Options = append(part.Steps, probe.Key), ""
	id := "key " + types.TypeString(key, nil)
	return subject{
		node: n, keys: true, rule: report.Poison, decoder: known.ForKey(key), source: admitted.Keys(n), id: id,
		run: k.decoders.remembered(id, func(value known.Value) outcome {
			return k.decoders.decode(part, map[string]bool{spell(value): true})
		}),
	}
}

// inside tries the values of a leaf on the type above it that decodes itself.
func (k *kindRun) inside(owner, n *model.Node) subject {
	part, _ := PartOf(k.kind, owner)
	s := subject{node: n, rule: report.Poison, decoder: known.For(owner), source: k.values(n)}
	s.run = func(value known.Value) outcome {
		if k.builder() == nil || hangsValidation(n, value) {
			return outcome{Result: probe.Result{Outcome: probe.OK}}
		}
		placed := k.builder().With(n, value)
		around, _ := placed.At[:len(owner.Path)].Get(placed.Object)
		return k.decoders.decode(part, around)
	}
	return s
}

func (k *kindRun) parser(n *model.Node, function probe.Symbol, m model.Marker, keys bool) []subject {
	reason, bad := k.decoders.checkParser(function)
	if !bad && !keys && n.Schema.Type != "string" && !n.Schema.XIntOrString {
		reason, bad = "the field holds no string", true
	}
	if bad {
		k.report(n, report.Finding{
			Rule: report.Install, Pos: m.Pos, Cause: function.String() + reason,
			Message: "the parser " + function.String() + " cannot be run: " + reason,
			Remedy:  report.Remedy{Fix: "on a string field, name an exported func(string) whose last result is an error"},
		})
		return nil
	}
	s := subject{
		node: n, keys: keys, rule: report.Unparsable, decoder: known.ForParser(function.String()), source: k.values(n), id: function.String(),
		run: k.decoders.remembered(function.String(), func(value known.Value) outcome { return k.decoders.parse(function, value) }),
	}
	if keys {
		s.source, s.id = admitted.Keys(n), "key "+s.id
	}
	return []subject{s}
}
