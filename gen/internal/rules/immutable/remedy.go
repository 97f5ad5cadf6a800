package immutable

import (
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/presence"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// remedy keeps the field from going once it is set, and forbids nothing else: it can still be set late.
func (s search) remedy(field *model.Node) report.Remedy {
	if s.ofPresence {
		return fix.Advise(s.keepThere(s.node, presence.Has), "your rule holds only while its object is there")
	}
	remedy := s.keepSet(field)
	below := field.Path[len(s.node.Path):]
	isBelow := func(path model.Path) bool { return slices.Equal(path, below) }
	if !slices.ContainsFunc(celexpr.Unchanged(s.rule.Rule), isBelow) {
		return fix.Advise(remedy, "this holds at all times, so add any condition that your own rule has")
	}
	return fix.Advise(remedy, "the field can still be added to an object that lacks it, which +k8s:immutable forbids")
}

func (s search) keepSet(field *model.Node) report.Remedy {
	// The tag takes a zero value for none. On a field below the rule's node, it would reach each use of that type.
	tagFits := field == s.node && (omitsZero(field) || presence.NotZero(field, "self") == presence.Always)
	if site := s.version.Site(field); site.Hardened && tagFits {
		return site.Markers("+k8s:update=NoUnset")
	}
	if omitsZero(field) {
		return s.keepThere(field, presence.IsSet)
	}
	return s.keepThere(field, presence.Has)
}

// keepThere returns the rule by which a field for which isSet holds cannot go.
func (s search) keepThere(field *model.Node, isSet func(*model.Node, string, *model.Node) string) report.Remedy {
	anchor := presence.Anchor(field)
	rule := presence.Implies(isSet(anchor, "oldSelf", field), isSet(anchor, "self", field))
	return s.version.Site(anchor).Markers(fmt.Sprintf("%sXValidation:rule=%q,message=%q,fieldPath=%q",
		fix.Validation, rule, "cannot be removed once set", presence.FieldPath(anchor, field)))
}
