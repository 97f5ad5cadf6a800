package scan

import (
	"slices"
	"strconv"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/location"
)

const withheld = "is not shown, since it may quote a password"

// secrets knows where an object may hold a password.
type secrets struct {
	// schemas are those of all versions, so that a field stays secret if one of them forgets its format.
	schemas []*model.Node
}

// within reports whether some schema has format: password at a location or below it, or on a list or map around it.
func (s secrets) within(at location.Location) bool {
	for _, root := range s.schemas {
		for depth := range at {
			if around := root.At(at[:depth]); around != nil && isPassword(around) {
				return true
			}
		}
		if top := root.At(at); top != nil && slices.ContainsFunc(slices.Collect(top.All()), isPassword) {
			return true
		}
	}
	return false
}

func isPassword(n *model.Node) bool {
	hasFormat := func(s apiextv1.JSONSchemaProps) bool { return s.Format == "password" }
	return hasFormat(*n.Schema) || slices.ContainsFunc(n.Schema.AllOf, hasFormat)
}

// detailWithoutPassword returns as much of a fault's detail as the CRD alone decides. A messageExpression or an
// error of CEL may hold any part of what the rule reads, in any spelling, so searching them for it would not do.
func (w wording) detailWithoutPassword(f fault) string {
	if !f.byRule {
		// A keyword quotes the whole value or none of it.
		stored, _ := f.subject.Get(w.object)
		if password, ok := stored.(string); ok {
			return strings.TrimSuffix(f.cause.Detail, ": "+strconv.Quote(password))
		}
		return f.cause.Detail
	}
	if n := w.kind.Root.At(f.subject); n != nil {
		for _, rule := range n.AllRules() {
			message := refusal.RuleMessage(rule)
			if f.cause.Detail == message {
				return message
			}
			if _, failed := f.cause.EvalError(rule); failed {
				return "a rule cannot be evaluated (" + message + "); the error " + withheld
			}
		}
	}
	return "a rule's message " + withheld
}
