// Package immutable finds transition rules that two updates get around.
//
// The server runs self == oldSelf only where there is both an old value and a new one. If the field is optional, or
// any object above it, one update can remove that and the next can set it to anything.
//
// The rule does not read what a transition rule means. It takes a change that the rule refuses, such as from a to b,
// and tries to get there by way of an object that lacks the field. So it also finds the hole in self >= oldSelf.
// The change may be that a field comes or goes, as under has(self.a) == has(oldSelf.a). The way around is then by an
// object that lacks the rule's own node.
package immutable

import (
	"fmt"
	"reflect"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/presence"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

// Rule is the rule immutable.
var Rule = &rules.Rule{
	Name:    "immutable",
	Summary: "A change that a rule refuses can be made by removing the field and setting it again.",
	Examples: "`self == oldSelf` or `self >= oldSelf` on an optional field, or below one; " +
		"see [Immutability](#immutability)",
	Needs: rules.NeedsManifests,
	Run:   run,
}

func run(pass *rules.Pass) {
	// A field gets one finding, and a changed value is the more telling.
	for _, ofPresence := range []bool{false, true} {
		for v, n := range pass.Nodes() {
			for _, rule := range n.Schema.XValidations {
				if celexpr.IsTransition(rule.Rule) && !allowsUnset(n, rule) {
					search{v, n, rule, ofPresence}.check()
				}
			}
		}
	}
}

// allowsUnset reports whether a rule comes from a tag such as +k8s:update=NoModify, which says just what it forbids.
func allowsUnset(n *model.Node, rule apiextv1.ValidationRule) bool {
	origin, _ := n.Origin(model.Setting{Rule: rule.Rule})
	for below := range n.All() {
		for tag, m := range model.Markers[marker.Tag](below) {
			if m.Pos == origin {
				return tag.Name != "k8s:immutable"
			}
		}
	}
	return false
}

// search is the search for ways around one rule.
type search struct {
	version *rules.Version
	node    *model.Node
	rule    apiextv1.ValidationRule
	// ofPresence is set in the search for a field that comes or goes, and not for one whose value changes.
	ofPresence bool
}

func (s search) check() {
	v, fields := s.version, slices.DeleteFunc(s.guarded(), s.isInherited)
	if len(fields) == 0 || s.ofPresence && len(removable(s.node)) == 0 {
		return
	}
	changes := v.Builder.Explore(s.node, s.rule.Rule)
	for _, field := range fields {
		if len(v.Findings(field, v.Site(field).Rule)) > 0 {
			continue // One remedy serves all rules about a field.
		}
		for _, change := range changes {
			if f, found := s.bypass(field, change); found {
				f.Pos = v.Site(s.node).Origin(model.Setting{Rule: s.rule.Rule})
				f.Remedy = s.remedy(field)
				v.Report(field, f)
				break
			}
		}
	}
}

// guarded returns the fields whose values the rule compares, and that an update can take away.
func (s search) guarded() (fields []*model.Node) {
	uses := celexpr.Uses(s.node, s.rule.Rule)
	for _, use := range uses {
		n := use.Node
		inElement := slices.Contains(n.Path[len(s.node.Path):], model.Each)
		readsField := func(other *celexpr.Use) bool { return other.Node.Parent == n && presence.IsField(other.Node) }
		onlyOnTheWay := len(use.Functions) == 0 && slices.ContainsFunc(uses, readsField)
		if !use.Keys && !inElement && !onlyOnTheWay && !n.InMeta() && len(removable(n)) > 0 {
			fields = append(fields, n)
		}
	}
	return fields
}

// isInherited reports whether the rule is what controller-gen makes of a +k8s:immutable in another module, as in a
// JobSpec. The authors have not asked for it.
func (s search) isInherited(field *model.Node) bool {
	owns := s.version.Site(field).Owns
	if origin, isMarked := s.node.Origin(model.Setting{Rule: s.rule.Rule}); isMarked && owns(origin) {
		return false
	}
	for n := field; n != s.node.Parent; n = n.Parent {
		for tag, m := range model.Markers[marker.Tag](n) {
			if tag.Name == "k8s:immutable" && !owns(m.Pos) {
				return true
			}
		}
	}
	return false
}

// removable returns n and the objects above it that may be missing, the nearest first. It stops at a list item or a
// map value: one that is removed and added again is a new one.
func removable(n *model.Node) (nodes []*model.Node) {
	for ; presence.IsField(n); n = n.Parent {
		if presence.MayLack(n) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// bypass returns a finding if the server refuses a change to the field, but admits it in two steps.
func (s search) bypass(field *model.Node, change synth.Judged) (f report.Finding, found bool) {
	if change.Verdict != celexpr.Broken || change.Old == nil {
		return f, false
	}
	v := s.version
	placed := v.Builder.Place(s.node, change.Candidate)
	at := placed.At
	for _, name := range field.Path[len(s.node.Path):] {
		at = at.Field(name)
	}
	old, _ := at.Get(placed.Old)
	value, _ := at.Get(placed.Object)
	if !s.isSought(field, old, value) {
		return f, false
	}

	server, inStatus := v.Builder.Validator(), v.HasStatus && field.Path[0] == "status"
	stored := server.Store(placed.Old, placed.Status)
	if !stored.Admitted() {
		return f, false
	}
	direct := server.Replace(stored.Stored, placed.Object, inStatus)
	if direct.Admitted() || slices.ContainsFunc(direct.Causes, refusal.Cause.RuleFailed) {
		return f, false
	}
	// A field that only switches the rule on may differ too, and is free to.
	alone := at.Delete(placed.Old).(request.Object)
	if value != nil {
		alone = at.Set(placed.Old, value).(request.Object)
	}
	if server.Replace(stored.Stored, alone, inStatus).Admitted() {
		return f, false
	}
	goes := field
	if s.ofPresence {
		goes = s.node
	}
	for _, removed := range removable(goes) {
		for _, via := range s.without(removed, at[:len(removed.Path)], placed.Old) {
			first := server.Replace(stored.Stored, via, inStatus)
			if !first.Admitted() || !server.Replace(first.Stored, placed.Object, inStatus).Admitted() {
				continue
			}
			f = describe(field, removed, old, value)
			f.Witness = report.Witness{
				OldObject: placed.Old, ViaObject: via, Object: placed.Object, Refusal: direct.Causes[0].String(),
			}
			if inStatus {
				f.Subresource = "status"
			}
			return f, true
		}
	}
	return f, false
}

// isSought reports whether the change of a field is of the sort that s looks for.
func (s search) isSought(field *model.Node, old, value known.Value) bool {
	if s.ofPresence {
		isSet := func(v known.Value) bool { return v != nil && !s.countsAsUnset(field, v) }
		return field != s.node && (old == nil && isSet(value) || value == nil && isSet(old))
	}
	return old != nil && value != nil && !reflect.DeepEqual(old, value) && !s.countsAsUnset(field, old)
}

// countsAsUnset reports whether Go leaves a value out, so that to change it is to set the field for the first time.
func (s search) countsAsUnset(field *model.Node, value known.Value) bool {
	isSet := apiextv1.ValidationRule{Rule: presence.NotZero(field, "self")}
	return omitsZero(field) && s.version.Builder.Eval(field, isSet, value, nil) == celexpr.Broken
}

func omitsZero(n *model.Node) bool { return n.Go != nil && (n.Go.OmitEmpty || n.Go.OmitZero) }

// without returns objects that lack n, which lies at a location in old. The last also suits the rules around n.
func (s search) without(n *model.Node, at location.Location, old request.Object) []request.Object {
	objects := []request.Object{at.Delete(old).(request.Object)}
	if n.Schema.Nullable {
		objects = append(objects, at.Set(old, nil).(request.Object))
	}
	return append(objects, s.version.Builder.Without(n).Object)
}

func describe(field, removed *model.Node, old, value known.Value) report.Finding {
	what, cause := "the field", "an optional field under a transition rule"
	if removed != field {
		what, cause = removed.Path.String(), "an optional object above a transition rule"
	}
	change, shown := "a change from "+report.Quote(old)+" to "+report.Quote(value), value
	switch {
	case old == nil:
		change, cause = "adding the field", "an optional object around a rule on presence"
	case value == nil:
		change, cause, shown = "removing the field", "an optional object around a rule on presence", old
	}
	return report.Finding{
		Severity: report.Warning, Cause: cause, Value: report.Spell(shown),
		Message: fmt.Sprintf("%s is refused, but not if one update removes %s and the next sets it", change, what),
	}
}
