package input

import (
	"fmt"
	"maps"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/text"
)

// refusals words and places what the apiserver would answer to o under strict field validation.
func refusals(o manifest.Object, schema *apiextv1.JSONSchemaProps, reply request.Reply) []*manifest.Error {
	var errs []*manifest.Error
	add := func(field, message string) { errs = append(errs, &manifest.Error{Pos: o.Pos(field), Message: message}) }
	for _, at := range reply.Unknown {
		add(at.String(), refusal.UnknownField(at.String()).Message+suggestField(schema, at))
	}
	// The server has up to four causes for one value of the wrong type, and none says what to write.
	unexplained := slices.Clone(reply.Causes)
	for _, cause := range reply.Causes {
		advice := quotingAdvice(o, cause)
		if advice == "" {
			continue
		}
		add(cause.Field, cause.Field+": "+advice)
		unexplained = slices.DeleteFunc(unexplained, func(other refusal.Cause) bool {
			return other.Field == cause.Field || other.Summarizes(cause)
		})
	}
	for _, cause := range unexplained {
		add(cause.Field, cause.Brief())
	}
	slices.SortStableFunc(errs, compareErrors)
	return errs
}

// quotingAdvice says what to write if the cause is a value that lacks its quotes. Otherwise it returns "".
func quotingAdvice(o manifest.Object, cause refusal.Cause) string {
	written, unquoted := o.Unquoted(cause.Field)
	want, got := cause.TypeMismatch()
	switch {
	case unquoted && want == "string":
		return fmt.Sprintf("%s is not a string without quotes; write %q", written, written)
	case unquoted && want == "integer,string" && got == "number":
		return fmt.Sprintf("%s is neither an integer nor a string; write %q", written, written)
	default:
		return ""
	}
}

// suggestField names the field that the last step of an unknown one most likely misspells.
func suggestField(schema *apiextv1.JSONSchemaProps, unknown location.Location) string {
	parent, name := unknown[:len(unknown)-1], unknown[len(unknown)-1].Name
	if parent.String() == "metadata" {
		return text.DidYouMean(name, []string{"name", "labels", "annotations"})
	}
	for _, step := range parent {
		if schema.Items != nil && schema.Items.Schema != nil {
			schema = schema.Items.Schema
		} else {
			schema = new(schema.Properties[step.Name])
		}
	}
	return text.DidYouMean(name, slices.Collect(maps.Keys(schema.Properties)))
}
