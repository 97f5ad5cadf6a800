package admit

import (
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdsmith/crdsmith/internal/location"
)

// locate turns a field, as the server writes it, into a location in value.
//
// The text alone does not say where its steps end. The key example.com/gpu of the map spec.limits is written
// spec.limits.example.com/gpu by a keyword, and spec.limits[example.com/gpu] by a rule. So the value tells where
// a name ends, and the schema whether it is a key or a field. Below what the schema describes, s is nil.
func locate(field string, value any, s *structuralschema.Structural) location.Location {
	var at location.Location
	for field != "" {
		var step location.Step
		step, field = firstStep(field, value, s)
		value, _ = location.Location{step}.Get(value)
		switch {
		case s == nil:
		case s.Items != nil:
			s = s.Items
		case s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil:
			step.Element = true
			s = s.AdditionalProperties.Structural
		default:
			s = new(s.Properties[step.Name])
		}
		at = append(at, step)
	}
	return at
}

// firstStep cuts the first step off a field.
func firstStep(field string, value any, s *structuralschema.Structural) (step location.Step, rest string) {
	object, _ := value.(map[string]any)
	exists := func(name string) bool {
		_, found := object[name]
		if !found && s != nil {
			_, found = s.Properties[name]
		}
		return found
	}
	field = strings.TrimPrefix(field, ".")
	name, rest := cutName(field, "", exists)
	inner, bracketed := strings.CutPrefix(field, "[")
	bracketIsInName := name != "" && exists(name)
	if !bracketed || bracketIsInName {
		return location.Step{Name: name}, rest
	}
	name, rest = cutName(inner, "]", exists)
	return location.Step{Name: name, Element: true}, rest
}

// cutName cuts off a name that is followed by closer, and then by another step or by nothing.
// It takes the longest that exists, or failing that the shortest.
func cutName(field, closer string, exists func(string) bool) (name, rest string) {
	name = field
	for end := len(field); end >= 0; end-- {
		after, closed := strings.CutPrefix(field[end:], closer)
		if !closed || after != "" && after[0] != '.' && after[0] != '[' {
			continue
		}
		name, rest = field[:end], after
		if exists(name) {
			break
		}
	}
	return name, rest
}
