package build

import (
	"errors"
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// applyMarkers notes where each constraint comes from, and adds ours. It works
// from the leaves up, so that a marker aimed from above has the last word.
func (b *builder) applyMarkers(n *model.Node) {
	for _, child := range n.Fields {
		b.applyMarkers(child)
	}
	if n.Elem != nil {
		b.applyMarkers(n.Elem)
	}
	for _, m := range n.Markers {
		b.apply(n, m, false)
	}
}

func (b *builder) apply(n *model.Node, m model.Marker, aimed bool) {
	if n.Elem != nil && strings.HasPrefix(m.Name, crdmarkers.ValidationItemsPrefix) {
		n = n.Elem
	}
	var err error
	switch v := m.Value.(type) {
	case marker.At:
		err = b.aim(n, v)
	case marker.Constraint:
		if b.constrain {
			err = edit(n, m.Pos, v.Constrain)
		}
	case crd.SchemaMarker:
		stock := func(s *apiextv1.JSONSchemaProps) error { return v.ApplyToSchema(&crdmarkers.SchemaContext{}, s) }
		if aimed && b.constrain {
			err = edit(n, m.Pos, stock)
		} else if m.Name != crdmarkers.K8sEnumTag {
			// controller-tools has applied it. Running it on a blank schema shows what it set.
			blank := &model.Node{Schema: &apiextv1.JSONSchemaProps{Type: n.Schema.Type, XIntOrString: n.Schema.XIntOrString}}
			if edit(blank, m.Pos, stock) == nil {
				for keyword := range blank.Origins {
					setOrigin(n, keyword, m.Pos)
				}
			}
		}
	}
	if err != nil && b.constrain {
		b.problems.Errorf(m.Pos, "+%s: %v", m.Name, err)
	}
}

func (b *builder) aim(n *model.Node, at marker.At) error {
	for _, step := range model.ParsePath(at.Path) {
		child := n.Child(step)
		if child == nil {
			return noSuchStep(n, step)
		}
		n = child
	}
	m := *at.Marker
	n.Markers = append(n.Markers, m)
	_, stock := m.Value.(crd.SchemaMarker)
	switch presence := strings.ToLower(m.Name[strings.LastIndexByte(m.Name, ':')+1:]); {
	case presence == "optional" || presence == "required":
		if n.Name == model.Each || n.Parent == nil {
			return errors.New("only a field can be " + presence)
		}
		if b.constrain {
			setRequired(n, presence == "required")
		}
	case stock && m.Name != crdmarkers.K8sEnumTag || strings.HasPrefix(m.Name, marker.Prefix):
		b.apply(n, m, true)
	default:
		return fmt.Errorf("+%s cannot be aimed at a path", m.Name)
	}
	return nil
}

func noSuchStep(n *model.Node, step string) error {
	var steps []string
	for _, f := range n.Fields {
		steps = append(steps, f.Name)
	}
	if n.Elem != nil {
		return fmt.Errorf("the path needs %s before %q, to step into the list or map", model.Each, step)
	}
	if near, ok := text.Nearest(step, steps); ok {
		return fmt.Errorf("no field %q there; did you mean %q?", step, near)
	}
	return fmt.Errorf("no field %q there; the fields are [%s]", step, strings.Join(steps, " "))
}

func setRequired(n *model.Node, required bool) {
	names := slices.DeleteFunc(n.Parent.Schema.Required, func(name string) bool { return name == n.Name })
	if required {
		names = append(names, n.Name)
		slices.Sort(names)
	}
	n.Required, n.Parent.Schema.Required = required, names
}

// edit runs change on n's schema, and records pos as the origin of whatever it sets on n or its elements.
func edit(n *model.Node, pos token.Position, change func(*apiextv1.JSONSchemaProps) error) error {
	before := map[*model.Node]apiextv1.JSONSchemaProps{n: *n.Schema}
	if n.Elem != nil {
		before[n.Elem] = *n.Elem.Schema
	}
	if err := change(n.Schema); err != nil {
		return err
	}
	// An aimed MinLength=0 lifts a third party's bound, and is itself none.
	if s := n.Schema; s.MinLength != before[n].MinLength && s.MinLength != nil && *s.MinLength == 0 {
		s.MinLength = nil
	}
	for node, old := range before {
		was, is := reflect.ValueOf(old), reflect.ValueOf(*node.Schema)
		for i := range was.NumField() {
			if !reflect.DeepEqual(was.Field(i).Interface(), is.Field(i).Interface()) {
				keyword, _, _ := strings.Cut(was.Type().Field(i).Tag.Get("json"), ",")
				setOrigin(node, keyword, pos)
			}
		}
		for _, rule := range node.Schema.XValidations[len(old.XValidations):] {
			setOrigin(node, rule.Rule, pos)
		}
	}
	return nil
}

func setOrigin(n *model.Node, keyword string, pos token.Position) {
	if n.Origins == nil {
		n.Origins = map[string]token.Position{}
	}
	n.Origins[keyword] = pos
}
