package input

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/admit"
	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/text"
)

// refusals words and places what the apiserver would answer to o under strict field validation.
func refusals(o manifest.Object, schema *apiextv1.JSONSchemaProps, result admit.Result) []*manifest.Error {
	var causes []*manifest.Error
	for _, path := range result.Unknown {
		causes = append(causes, &manifest.Error{Pos: o.Pos(path), Message: fmt.Sprintf("unknown field %q%s", path, suggestField(schema, path))})
	}
	for _, err := range result.Causes() {
		message := admit.Brief(err)
		if written, ok := o.Unquoted(err.Field); ok && err.Type == field.ErrorTypeTypeInvalid && strings.Contains(err.Detail, "must be of type string") {
			message = fmt.Sprintf("%s: %s is not a string without quotes; write %q", err.Field, written, written)
		}
		causes = append(causes, &manifest.Error{Pos: o.Pos(err.Field), Message: message})
	}
	slices.SortStableFunc(causes, compareErrors)
	return causes
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// suggestField names the field that the last step of path most likely misspells.
func suggestField(schema *apiextv1.JSONSchemaProps, path string) string {
	steps := strings.Split(listIndex.ReplaceAllString(path, ""), ".")
	for _, step := range steps[:len(steps)-1] {
		if schema = new(schema.Properties[step]); schema.Items != nil && schema.Items.Schema != nil {
			schema = schema.Items.Schema
		}
	}
	known := slices.Collect(maps.Keys(schema.Properties))
	if len(steps) == 2 && steps[0] == "metadata" {
		known = []string{"name", "labels", "annotations"}
	}
	return text.DidYouMean(steps[len(steps)-1], known)
}
