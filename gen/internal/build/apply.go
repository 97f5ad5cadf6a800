package build

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"reflect"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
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

// apply adds a marker to n. It is aimed if it stands inside a +crdsmith:at, where controller-tools does not see it.
func (b *builder) apply(n *model.Node, m model.Marker, aimed bool) {
	if n.Elem != nil && strings.HasPrefix(m.Name, crdmarkers.ValidationItemsPrefix) {
		n = n.Elem
	}
	var err error
	switch v := m.Value.(type) {
	case marker.At:
		err = b.aim(n, v)
	case marker.MaxDescLen:
		if b.constrain {
			cutDescriptions(n, int(v))
		}
	case marker.Constraint:
		if b.constrain {
			err = edit(n, m.Pos, v.Constrain)
		}
	case crd.SchemaMarker:
		change := func(s *apiextv1.JSONSchemaProps) error { return v.ApplyToSchema(&crdmarkers.SchemaContext{}, s) }
		if pattern, ok := v.(crdmarkers.Pattern); ok && aimed && hasFormatPattern(n) {
			change = func(s *apiextv1.JSONSchemaProps) error {
				format.AddPattern(s, string(pattern))
				return nil
			}
		}
		if aimed && b.constrain {
			err = edit(n, m.Pos, change)
		} else if _, isEnum := v.(crdmarkers.Enum); isEnum && !aimed {
			b.applyEnum(n, m, change)
		} else {
			noteOrigins(n, m.Pos, change)
		}
		// The blank schema of noteOrigins has the type already.
		if _, setsType := v.(crdmarkers.Type); setsType && !aimed {
			n.SetOrigin(model.Setting{Keyword: "type"}, m.Pos)
		}
	}
	if err != nil && b.constrain {
		b.problems.Errorf(m.Pos, "+%s: %v", m.Name, err)
	}
}

// noteOrigins is edit for a change that controller-tools has made already. Making it again on a blank schema
// shows what it set.
func noteOrigins(n *model.Node, pos token.Position, change func(*apiextv1.JSONSchemaProps) error) {
	blank := &model.Node{Schema: &apiextv1.JSONSchemaProps{Type: n.Schema.Type, XIntOrString: n.Schema.XIntOrString}}
	if edit(blank, pos, change) != nil {
		return
	}
	for setting := range blank.Settings() {
		n.SetOrigin(setting, pos)
	}
}

// aim applies the marker inside a +crdsmith:at to the node that its path leads to from n.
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

	_, editsSchema := m.Value.(crd.SchemaMarker)
	_, isTag := m.Value.(marker.Tag)
	switch word := marker.LastWord(m.Name); {
	case isTag: // applyTags finds it there
	case word == "optional" || word == "required":
		if n.Name == model.Each || n.Parent == nil {
			return errors.New("only a field can be " + word)
		}
		if b.constrain {
			n.SetRequired(word == "required")
		}
	case editsSchema, strings.HasPrefix(m.Name, marker.Prefix):
		b.apply(n, m, true)
	default:
		return fmt.Errorf("+%s cannot be aimed at a path", m.Name)
	}
	return nil
}

func noSuchStep(n *model.Node, step string) error {
	if n.Elem != nil {
		return fmt.Errorf("the path needs %s before %q, to step into the list or map", model.Each, step)
	}
	var fields []string
	for _, f := range n.Fields {
		fields = append(fields, f.Name)
	}
	hint := cmp.Or(text.DidYouMean(step, fields), "; the fields are ["+strings.Join(fields, " ")+"]")
	return fmt.Errorf("no field %q there%s", step, hint)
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
		for _, setting := range changedSettings(old, *node.Schema) {
			node.SetOrigin(setting, pos)
		}
	}
	return nil
}

// changedSettings compares every field of two schemas, since a marker also sets what is no constraint,
// such as a default. Rules are only ever appended.
func changedSettings(old, current apiextv1.JSONSchemaProps) (changed []model.Setting) {
	for field, was := range reflect.ValueOf(old).Fields() {
		is := reflect.ValueOf(current).FieldByIndex(field.Index)
		if !reflect.DeepEqual(was.Interface(), is.Interface()) {
			changed = append(changed, model.Setting{Keyword: model.ParseTag(string(field.Tag)).Name})
		}
	}
	for _, rule := range current.XValidations[len(old.XValidations):] {
		changed = append(changed, model.Setting{Rule: rule.Rule})
	}
	return changed
}
