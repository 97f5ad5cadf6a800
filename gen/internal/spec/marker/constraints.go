package marker

import (
	"errors"
	"regexp"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
)

// Constraint is a marker of ours that adds to a schema.
type Constraint interface {
	Constrain(*apiextv1.JSONSchemaProps) error
}

// Format applies a named format: +crdsmith:format=NAME or +crdsmith:format=NAME,or=WORD.
type Format struct {
	Name, Or string
}

var formatSyntax = regexp.MustCompile(`^"?(\w+)"?(?:,\s*or="?([^\s",]+)"?)?$`)

// ParseMarker implements controller-tools' hook for markers with their own syntax.
func (f *Format) ParseMarker(_, _, rest string) error {
	parts := formatSyntax.FindStringSubmatch(rest)
	if parts == nil {
		return errors.New("want +crdsmith:format=NAME or +crdsmith:format=NAME,or=WORD")
	}
	f.Name, f.Or = parts[1], parts[2]
	return nil
}

// Constrain implements Constraint.
func (f Format) Constrain(s *apiextv1.JSONSchemaProps) error { return format.Apply(s, f.Name, f.Or) }

// Matches is a pattern that refuses with a message.
type Matches struct {
	Pattern string
	Message string
}

// Constrain implements Constraint.
func (m Matches) Constrain(s *apiextv1.JSONSchemaProps) error {
	if _, err := regexp.Compile(m.Pattern); err != nil {
		return err
	}
	return format.Format{Rules: []format.Rule{{Pattern: m.Pattern, Message: m.Message}}}.Apply(s)
}

// Keys constrains the keys of a map.
type Keys struct {
	Format    string `marker:",optional"`
	Pattern   string `marker:",optional"`
	Message   string `marker:",optional"`
	MaxLength int    `marker:",optional"`
	// Parser names a function that later parses each key, as the parser marker does for a value.
	Parser string `marker:",optional"`
}

// Validate checks the name of the parser.
func (k Keys) Validate() error {
	if k.Parser == "" {
		return nil
	}
	return Parser(k.Parser).Validate()
}

// Constrain implements Constraint.
func (k Keys) Constrain(s *apiextv1.JSONSchemaProps) error {
	var f format.Format
	if k.Format != "" {
		named, err := format.Named(k.Format)
		if err != nil {
			return err
		}
		f = named
	}
	if k.MaxLength > 0 {
		f.MaxLength = int64(k.MaxLength)
	}
	if _, err := regexp.Compile(k.Pattern); err != nil {
		return err
	}
	switch {
	case k.Message != "" && k.Pattern != "":
		f.Rules = append(f.Rules, format.Rule{Pattern: k.Pattern, Message: k.Message})
	case k.Pattern != "":
		f.Patterns = append(f.Patterns, k.Pattern)
	case k.Message != "" || f.MaxLength == 0 && k.Format == "" && k.Parser == "":
		return errors.New("want a format, a maxLength, a parser, or a pattern with an optional message")
	}
	return f.ApplyToKeys(s)
}
