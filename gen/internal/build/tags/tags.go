// Package tags turns the tags of Kubernetes' validation-gen, such as +k8s:maxLength, into keywords and CEL rules.
//
// It works on one kind at a time. Take this field of a struct Source:
//
//	// +k8s:unionMember
//	// +k8s:eachVal=+k8s:maxLength=63
//	Hosts []string `json:"hosts,omitempty"`
//
// The steps are:
//
//  1. Collect pairs each tag with the node that it is about, and takes off the tags that only lead there. That gives
//     unionMember on hosts, and maxLength=63 on hosts[*].
//  2. Each pair is applied, keywords before rules. A rule can then leave out what the keywords rule out: hosts is set
//     if has(self.hosts) && size(self.hosts) > 0, but has(self.hosts) is enough beside a minItems of 1.
//  3. Tags that work together, as the members of a union do, have only joined a group so far. Each group now
//     becomes rules on the node that holds its members, here Source.
package tags

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/gengo/v2/codetags"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/presence"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Prepare readies the authors' own packages, before controller-tools reads them. It returns what is wrong with their
// tags. Without harden the CRDs stay controller-gen's, so it only warns, also of each marker that this ignores.
func Prepare(prog *load.Program, harden bool) (problems report.List) {
	for _, pkg := range prog.Own() {
		index := prog.Markers(pkg.PkgPath)
		if harden {
			index.TakeOver()
			problems = append(problems, index.BadTags...)
		} else {
			problems = slices.Concat(problems, index.BadTags.AsWarnings(), index.Ignored)
		}
	}
	checkConstantSources(prog)
	return problems
}

// PrepareForGiven is Prepare for CRDs that were read from files. Nothing says which tool wrote them, so it warns only
// of the tags that no tool can act on.
func PrepareForGiven(prog *load.Program) (problems report.List) {
	for _, pkg := range prog.Own() {
		problems = append(problems, prog.Markers(pkg.PkgPath).BadTags.AsWarnings()...)
	}
	checkConstantSources(prog)
	return problems
}

// Options say which tags act, and lend Apply what package build knows.
type Options struct {
	Program *load.Program
	// Constrain makes the tags in a +crdsmith:at act, and those that +crdsmith:foreignTags asks for. Harden adds
	// those of the authors' own packages.
	Constrain, Harden bool
	// TypeMarkers returns the markers of a type.
	TypeMarkers func(types.Type) []model.Marker
	// Edit changes the schema of a node on behalf of the marker at a position.
	Edit func(*model.Node, token.Position, func(*apiextv1.JSONSchemaProps) error) error
}

// Apply adds what the tags of a kind say to its schema.
func Apply(kind *model.Kind, options Options) report.List {
	a := &applier{
		Options: options, kind: kind,
		opaque: map[*model.Node]bool{}, hidden: map[*model.Node]bool{}, uniqueKeys: map[*model.Node][]string{},
	}
	a.collect(kind.Root, token.Position{})
	for _, step := range []func(use) error{a.applyKeyword, a.applyRequired, a.applyListKey, a.applyRule} {
		for _, u := range a.uses {
			if err := step(u); err != nil {
				a.report(u, err)
			}
		}
	}
	for _, g := range a.unions {
		a.finishUnion(g)
	}
	for _, g := range a.modes {
		a.finishModes(g)
	}
	a.noteConstants()
	return a.problems
}

// applier applies the tags of one kind.
type applier struct {
	Options
	kind     *model.Kind
	uses     []use
	problems report.List

	// opaque has the nodes whose type's tags are ignored, and hidden those whose every tag is.
	opaque, hidden map[*model.Node]bool
	// uniqueKeys has the keys of each list that is no map list.
	uniqueKeys    map[*model.Node][]string
	unions, modes []*group
}

// use is a tag at the node that it is about.
type use struct {
	codetags.Tag
	node   *model.Node
	marker model.Marker
	// inlined is as in marker.Tag.
	inlined []string
	// request is the +crdsmith:foreignTags that makes a tag of another module act.
	request token.Position
}

// tag returns the whole tag as it is written, of which u may be a part.
func (u use) tag() marker.Tag { return u.marker.Value.(marker.Tag) }

// with returns u for the tag that is its value, at a node.
func (u use) with(n *model.Node) use {
	u.Tag, u.node, u.inlined = *u.ValueTag, n, nil
	return u
}

// noEffect is the reason why a sound tag cannot act in a CRD. It gives a warning, where other errors give an error.
type noEffect string

func (e noEffect) Error() string { return string(e) }

func (a *applier) report(u use, err error) {
	_, isSound := errors.AsType[noEffect](err)
	switch {
	case u.request.IsValid():
		// The authors cannot mend another module.
		a.problems.Warnf(u.request, "+%s has no effect on %s: %v", u.Name, u.node.Path, err)
	case isSound, marker.IsOlderTag(u.Name):
		// The older tags are often only a note beside a rule that is written by hand.
		a.problems.Warnf(u.marker.Pos, "+%s has no effect: %v", u.Name, err)
	default:
		a.problems.Errorf(u.marker.Pos, "+%s: %v", u.Name, err)
	}
}

// edit changes the schema of the node of u.
func (a *applier) edit(u use, change func(*apiextv1.JSONSchemaProps)) error {
	return a.Edit(u.node, u.marker.Pos, func(s *apiextv1.JSONSchemaProps) error {
		change(s)
		return nil
	})
}

// addRule puts a rule on holder, unless it cannot fail or is there already. A refusal names blamed.
func (a *applier) addRule(u use, holder, blamed *model.Node, c check) {
	s := holder.Schema
	isSame := func(r apiextv1.ValidationRule) bool { return r.Rule == c.rule }
	if c.rule == presence.Always || slices.ContainsFunc(s.XValidations, isSame) {
		return
	}
	s.XValidations = append(slices.Clip(s.XValidations), apiextv1.ValidationRule{
		Rule: c.rule, Message: text.Line(c.message), FieldPath: presence.FieldPath(holder, blamed),
	})
	holder.SetOrigin(model.Setting{Rule: c.rule}, u.marker.Pos)
}

// needField returns an error unless the node of u is a field.
func needField(u use) error {
	if !presence.IsField(u.node) {
		return errors.New("applies only to a field of a struct")
	}
	return nil
}

// needType returns an error unless n has the schema type.
func needType(n *model.Node, want string) error {
	if got := n.Schema.Type; got != want {
		return fmt.Errorf("applies to type %s, not to %s", want, cmp.Or(got, "a value of no fixed type"))
	}
	return nil
}

// fieldOf returns the field of an object that has a JSON name.
func fieldOf(object *model.Node, name string) (*model.Node, error) {
	var names []string
	for _, field := range object.Fields {
		if field.Name == name {
			return field, nil
		}
		names = append(names, field.Name)
	}
	if object.Name == "metadata" && len(names) == 0 {
		return nil, noEffect("the CRD does not describe the fields of metadata; use a CEL rule on the kind")
	}
	return nil, fmt.Errorf("no field has the JSON name %q%s", name, text.DidYouMean(name, names))
}
