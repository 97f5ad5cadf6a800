// Package marker defines the +crdsmith: markers, and reads every marker,
// ours and controller-tools', with its position.
package marker

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Prefix starts the name of each of our markers.
const Prefix = "crdsmith:"

// LastWord returns the end of a marker's name in lower case: maxitems for kubebuilder:validation:MaxItems.
func LastWord(name string) string { return strings.ToLower(name[strings.LastIndexByte(name, ':')+1:]) }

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

	"foreignTags": ForeignTags{},
	"maxDescLen":  MaxDescLen(0),

	"convertsTo":      ConvertsTo(""),
	"convert":         Convert{},
	"convert:removed": ConvertRemoved{},
	"convert:lacks":   ConvertLacks(nil),

	"overlay:pool":     OverlayPool{},
	"overlay:selector": OverlaySelector{},
	"overlay:weight":   OverlayWeight{},
	"overlay:effect":   OverlayEffect{},
	"overlay:stack":    OverlayStack{},
	"overlay:count":    OverlayCount(""),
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
	a.Path = path
	a.Text = strings.TrimSpace(aimed)
	if path == "" || !strings.HasPrefix(a.Text, "+") {
		return errors.New("want a path and a marker, as in +crdsmith:at=[*].key +kubebuilder:validation:MaxLength=63")
	}
	return nil
}

// Parser names the function that later parses a string field: import/path.Func, or Func in the marker's
// own package. probe.Parse says how it may refuse.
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

// ForeignTags makes the tags in other modules' types act, at the marked node and below it.
type ForeignTags struct{}

// MaxDescLen cuts the descriptions below the marked node to a number of bytes.
type MaxDescLen int

// Validate refuses a negative length.
func (m MaxDescLen) Validate() error {
	if m < 0 {
		return errors.New("want a length of 0 or more")
	}
	return nil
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
