package tags

import (
	"errors"
	"go/token"
	"go/types"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/gengo/v2/codetags"

	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// fieldTags say something of a field within its struct, so they cannot describe a type.
var fieldTags = []string{
	"k8s:required", "k8s:optional", "k8s:forbidden", "k8s:unionDiscriminator", "k8s:unionMember",
	"k8s:zeroOrOneOfMember", "k8s:modeDiscriminator", "k8s:ifMode", "k8s:dependentRequired", "k8s:dependentForbidden",
	"unionDiscriminator", "unionMember",
}

// collect finds the tags that act at n and below. request is the nearest +crdsmith:foreignTags above n, if any.
func (a *applier) collect(n *model.Node, request token.Position) {
	for _, m := range model.Markers[marker.ForeignTags](n) {
		request = m.Pos
	}
	// Those of the field come first, since one of them may be +k8s:opaqueType.
	for _, onType := range []bool{false, true} {
		for tag, m := range model.Markers[marker.Tag](n) {
			isIgnored := a.hidden[n] && !tag.Aimed || a.opaque[n] && tag.OnType
			if u, acts := a.useOf(n, m, request); acts && tag.OnType == onType && !isIgnored {
				a.resolve(u, onType)
			}
		}
	}
	hidesChildren := a.hidden[n] || a.opaque[n]
	if !hidesChildren {
		a.collectKeyTags(n, request)
	}
	children := n.Fields
	if n.Elem != nil {
		children = []*model.Node{n.Elem}
	}
	for _, child := range children {
		a.hidden[child] = a.hidden[child] || hidesChildren
		a.collect(child, request)
	}
}

// useOf returns the use of a marker that is a tag, and whether it acts.
func (a *applier) useOf(n *model.Node, m model.Marker, request token.Position) (u use, acts bool) {
	tag, isTag := m.Value.(marker.Tag)
	u = use{Tag: tag.Tag, node: n, marker: m, inlined: tag.Inlined}
	if tag.Stock && tag.Name == "k8s:immutable" {
		// controller-tools writes this rule if we do not.
		n.SetOrigin(model.Setting{Rule: unchanged}, m.Pos)
	}
	switch {
	case !isTag || !a.Constrain:
		return u, false
	case a.Program.IsOwn(m.Package):
		return u, a.Harden || tag.Aimed
	case tag.Aimed:
		return u, true
	}
	u.request = request
	return u, request.IsValid()
}

// collectKeyTags takes the tags of a map's key type as if each stood in a +k8s:eachKey.
func (a *applier) collectKeyTags(n *model.Node, request token.Position) {
	key := keyOf(n)
	if key == nil || key.Go == nil {
		return
	}
	for _, m := range a.TypeMarkers(key.Go.Type) {
		if u, acts := a.useOf(n, m, request); acts {
			u.Tag = codetags.Tag{Name: "k8s:eachKey", ValueTag: new(u.Tag)}
			a.uses = append(a.uses, u)
		}
	}
}

// keyOf returns a node that stands for the keys of n, or nil if n is no map.
func keyOf(n *model.Node) *model.Node {
	if !n.IsMap() {
		return nil
	}
	key := &model.Node{Schema: &apiextv1.JSONSchemaProps{Type: "string"}}
	if n.Go != nil {
		if m, ok := n.Go.Base().Underlying().(*types.Map); ok {
			key.Go = &model.Go{Type: m.Key()}
		}
	}
	return key
}

// resolve takes off the tags that only lead to a node, and records the one that is left.
func (a *applier) resolve(u use, onType bool) {
	var err error
	switch {
	case u.Name == "k8s:alpha" || u.Name == "k8s:beta":
		// These stage a tag beside hand-written Go validation, which a CRD does not have.
		u.Tag = *u.ValueTag
		a.resolve(u, onType)
	case u.Name == "k8s:subfield":
		var field *model.Node
		if field, err = fieldOf(u.node, marker.Arg(u.Tag, "")); err == nil {
			a.resolve(u.with(field), false)
		}
	case onType && slices.Contains(fieldTags, u.Name):
		err = noEffect("it belongs above a field")
	case u.inlined != nil && u.Name != "union":
		err = a.resolveInlined(u)
	case u.Name == "k8s:eachVal" && u.node.Elem == nil:
		err = errors.New("applies to a list or a map")
	case u.Name == "k8s:eachVal":
		a.resolve(u.with(u.node.Elem), false)
	case u.Name == "k8s:opaqueType":
		a.opaque[u.node] = true
	default:
		a.uses = append(a.uses, u)
	}
	if err != nil {
		a.report(u, err)
	}
}

// resolveInlined hands the tag of an inlined struct, which has no node of its own, to the struct's fields.
func (a *applier) resolveInlined(u use) error {
	if u.Name == "k8s:optional" {
		return nil // An inlined struct is never required.
	}
	if u.Name != "k8s:opaqueType" && u.Name != "k8s:immutable" {
		return noEffect("the struct is inlined, so the schema has only its fields; tag those")
	}
	for _, field := range inlinedFields(u.node, u.inlined) {
		if u.Name == "k8s:opaqueType" {
			a.hidden[field] = true
		} else {
			a.uses = append(a.uses, use{Tag: u.Tag, node: field, marker: u.marker, request: u.request})
		}
	}
	return nil
}

// inlinedFields returns the fields of n that come from the inlined struct at a selector.
func inlinedFields(n *model.Node, selector []string) []*model.Node {
	return slices.DeleteFunc(slices.Clone(n.Fields), func(field *model.Node) bool {
		return field.Go == nil || len(field.Go.Selector) <= len(selector) ||
			!slices.Equal(field.Go.Selector[:len(selector)], selector)
	})
}
