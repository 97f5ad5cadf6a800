package format

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/internal/text"
)

// stringFormats are the names that +crdsmith:format and +crdsmith:keys take.
var stringFormats = map[string]func() Format{
	"cron":                Cron,
	"duration":            Duration,
	"wholeDuration":       WholeDuration,
	"qualifiedName":       QualifiedName,
	"qualifiedNameSyntax": QualifiedNameSyntax,
	"labelValue":          LabelValue,
	"time":                Time,
	"microTime":           MicroTime,
	"wideDuration":        WideDuration,
	"wideTime":            WideTime,
}

// otherFormats are more than a constraint on a string.
var otherFormats = map[string]func(*apiextv1.JSONSchemaProps) error{
	"quantity":     Quantity,
	"resourceList": resourceList,
	"wideQuantity": wideQuantity,
}

// Named returns the string format called name.
func Named(name string) (Format, error) {
	if f, ok := stringFormats[name]; ok {
		return f(), nil
	}
	if _, ok := otherFormats[name]; ok {
		return Format{}, fmt.Errorf("format %s does not describe a string", name)
	}
	names := slices.Concat(slices.Collect(maps.Keys(stringFormats)), slices.Collect(maps.Keys(otherFormats)))
	if near, ok := text.Nearest(name, names); ok {
		return Format{}, fmt.Errorf("unknown format %q; did you mean %s?", name, near)
	}
	slices.Sort(names)
	return Format{}, fmt.Errorf("unknown format %q; the formats are %s", name, strings.Join(names, ", "))
}

// Apply adds the format called name to s. If or is not empty, that word is admitted as well.
func Apply(s *apiextv1.JSONSchemaProps, name, or string) error {
	if apply, ok := otherFormats[name]; ok && or == "" {
		return apply(s)
	}
	f, err := Named(name)
	if err != nil {
		return err
	}
	if or != "" {
		f = f.Or(or)
	}
	return f.Apply(s)
}
