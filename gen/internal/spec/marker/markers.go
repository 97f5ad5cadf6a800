// Package marker defines the +crdsmith: markers, and reads every marker,
// ours and controller-tools', with its position.
package marker

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/spec/format"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Prefix starts the name of each of our markers.
const Prefix = "crdsmith:"

// definitions maps each name, less Prefix, to the type of its value. All of
// them go on fields and on types. A value with a Validate method is checked as it is read.
var definitions = map[string]any{
	"admit":   Admit{},
	"refuse":  Refuse{},
	"at":      At{},
	"format":  Format{},
	"matches": Matches{},
	"keys":    Keys{},
	"parser":  Parser(""),
	"waive":   Waive{},

	"overlay:pool":     OverlayPool{},
	"overlay:selector": OverlaySelector{},
	"overlay:weight":   OverlayWeight{},
	"overlay:effect":   OverlayEffect{},
	"overlay:stack":    OverlayStack{},
	"overlay:count":    OverlayCount(""),
}

// Constraint is a marker of ours that adds to a schema.
type Constraint interface {
	Constrain(*apiextv1.JSONSchemaProps) error
}

// Admit is an example that the apiserver must admit.
type Admit struct {
	Name string `marker:",optional"`
	// Value is the text itself for a string, and YAML or JSON for anything else.
	Value string
	// Old makes the example an update from that value.
	Old *string `marker:",optional"`
}

// Refuse is an example that the apiserver must refuse. Name, Value and Old are as in Admit.
type Refuse struct {
	Name  string `marker:",optional"`
	Value string
	Old   *string `marker:",optional"`
	// Message is a part of the reply.
	Message string
	// Field is the path of the error below the marked node, if it is not at the node.
	Field string `marker:",optional"`
}

// Validate refuses a message that any reply would contain.
func (r Refuse) Validate() error {
	if strings.TrimSpace(r.Message) == "" {
		return errors.New("message must give a part of the expected reply")
	}
	return nil
}

// At aims another marker at a place below the marked field: +crdsmith:at=[*].key +MARKER.
type At struct {
	Path string
	// Text is the aimed marker, with its plus sign.
	Text string
	// Marker is Text, parsed.
	Marker *model.Marker `marker:"-"`
}

// ParseMarker implements controller-tools' hook for markers with their own syntax.
func (a *At) ParseMarker(_, _, rest string) error {
	path, aimed, _ := strings.Cut(strings.TrimSpace(rest), " ")
	a.Path, a.Text = path, strings.TrimSpace(aimed)
	if path == "" || !strings.HasPrefix(a.Text, "+") {
		return errors.New("want a path and a marker, as in +crdsmith:at=[*].key +kubebuilder:validation:MaxLength=63")
	}
	return nil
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
	var err error
	if k.Format != "" {
		if f, err = format.Named(k.Format); err != nil {
			return err
		}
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

// Parser names the func(string) whose last result is an error and that later
// parses a string field: import/path.Func, or Func in the marker's own package.
type Parser string

var parserSyntax = regexp.MustCompile(`^(?:([\w./~+-]+)\.)?(\p{Lu}[\pL\pN_]*)$`)

// Validate checks that p names an exported function.
func (p Parser) Validate() error {
	if !parserSyntax.MatchString(string(p)) {
		return fmt.Errorf("want an exported function, as Func or import/path.Func, not %q", string(p))
	}
	return nil
}

// Resolve returns the function's import path and name. m is the marker that holds p.
func (p Parser) Resolve(m model.Marker) (pkg, name string) {
	parts := parserSyntax.FindStringSubmatch(string(p))
	if parts[1] == "" {
		return m.Package, parts[2]
	}
	return parts[1], parts[2]
}

// Parsers yields the parsers that the markers of n name. The marker is a Keys for one that reads keys.
func Parsers(n *model.Node) iter.Seq2[Parser, model.Marker] {
	return func(yield func(Parser, model.Marker) bool) {
		for _, m := range n.Markers {
			parser, _ := m.Value.(Parser)
			if keys, ok := m.Value.(Keys); ok {
				parser = Parser(keys.Parser)
			}
			if parser != "" && !yield(parser, m) {
				return
			}
		}
	}
}

// Waive silences the checker's findings of one rule at the marked node.
type Waive struct {
	Rule   string
	Reason string
}

// Validate demands a reason.
func (w Waive) Validate() error {
	if strings.TrimSpace(w.Reason) == "" {
		return errors.New("a waiver needs a reason")
	}
	return nil
}
