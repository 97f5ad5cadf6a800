package scan

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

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
	s := n.Schema
	return s.Format == "password" || slices.ContainsFunc(slices.Concat(s.AllOf, s.AnyOf, s.OneOf), namesPassword)
}

// namesPassword looks into an entry of allOf or its like. If that makes a password of a field, the whole node counts
// as one.
func namesPassword(s apiextv1.JSONSchemaProps) bool {
	parts := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, slices.Collect(maps.Values(s.Properties)))
	if s.Items != nil && s.Items.Schema != nil {
		parts = append(parts, *s.Items.Schema)
	}
	return s.Format == "password" || slices.ContainsFunc(parts, namesPassword)
}

// listError words the failure of a list. A conversion webhook's error often quotes the value that it could not
// convert, and a client's the reply that it could not decode. So for a kind with a password, only an error from
// before any object was read is shown.
func (s secrets) listError(resource string, err error) error {
	_, isTransport := errors.AsType[*url.Error](err)
	precedesObjects := isTransport || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) ||
		apierrors.IsNotFound(err)
	if precedesObjects || !s.within(nil) {
		return fmt.Errorf("listing %s: %w", resource, err)
	}
	what := "the error"
	if refusal.IsFailedConversion(err.Error()) {
		what = "the conversion webhook failed, and its error"
	}
	return fmt.Errorf("listing %s: %s %s; `kubectl get %[1]s -A` prints it", resource, what, withheld)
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
