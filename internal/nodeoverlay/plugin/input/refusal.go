package input

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/text"
)

// refusals words and places what the apiserver would answer to o under strict field validation.
func refusals(o manifest.Object, schema *apiextv1.JSONSchemaProps, result admit.Result) []*manifest.Error {
	var causes []*manifest.Error
	for _, path := range result.Unknown {
		causes = append(causes, &manifest.Error{Pos: o.Pos(path), Message: fmt.Sprintf("unknown field %q%s", path, suggestField(schema, path))})
	}
	// The server has up to four errors for one value of the wrong type, and none says what to write.
	errs := result.Causes()
	for _, err := range result.Causes() {
		if advice := quoting(o, err); advice != "" {
			causes = append(causes, &manifest.Error{Pos: o.Pos(err.Field), Message: err.Field + ": " + advice})
			errs = slices.DeleteFunc(errs, func(other *field.Error) bool {
				return other.Field == err.Field || strings.HasPrefix(other.Detail, strconv.Quote(err.Field)+" must validate")
			})
		}
	}
	for _, err := range errs {
		causes = append(causes, &manifest.Error{Pos: o.Pos(err.Field), Message: admit.Brief(err)})
	}
	slices.SortStableFunc(causes, compareErrors)
	return causes
}

// quoting returns advice if err is about a value that lacks its quotes, and otherwise "".
func quoting(o manifest.Object, err *field.Error) string {
	written, ok := o.Unquoted(err.Field)
	switch {
	case !ok || err.Type != field.ErrorTypeTypeInvalid:
		return ""
	case strings.Contains(err.Detail, "must be of type string"):
		return fmt.Sprintf("%s is not a string without quotes; write %q", written, written)
	case strings.Contains(err.Detail, `must be of type integer,string: "number"`):
		return fmt.Sprintf("%s is neither an integer nor a string; write %q", written, written)
	default:
		return ""
	}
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
