// Package report holds the findings of every stage and command, and writes them as text, JSON or SARIF.
package report

import (
	"cmp"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/internal/text"
)

// Finding is one problem in the user's files. The plainest has only a position and a message.
type Finding struct {
	// Rule names the sort of problem, such as poison. It is empty for a file that cannot be used.
	Rule     string
	Severity Severity
	Pos      token.Position
	Place
	Message string

	// Value is the offending value, as Spell writes it.
	Value string
	Witness
	Conversion
	// Others are admitted values that fail in another way.
	Others []Other
	Remedy

	// Cause is the same for findings that are one problem in several places.
	Cause string
	// Sort is the same for findings that read alike, such as those of one format string.
	Sort string
	// Variant tells apart, in SARIF, the findings that have one place and one cause.
	Variant string
	// Reason is the waiver's, for a finding that is waived.
	Reason string
}

// String formats f as file:line:col: message, safe for a terminal.
func (f Finding) String() string {
	message := strings.ReplaceAll(text.Block(f.brief()), "\n", "\n\t")
	if f.Severity == Warning {
		message = "warning: " + message
	}
	if f.Pos.Filename == "" {
		return message
	}
	return text.Line(Position(f.Pos)) + ": " + message
}

// brief is the message after the kind and the path. The version is left out, so that a
// declaration which several versions share reads the same in each.
func (f Finding) brief() string {
	return Place{Kind: f.Kind, Path: f.Path}.before(f.Message)
}

// Severity says whether a finding fails the command. The graver one sorts first.
type Severity int

// The severities.
const (
	Error Severity = iota
	Warning
)

var severityNames = []string{Error: "error", Warning: "warning"}

func (s Severity) String() string { return severityNames[s] }

// MarshalText implements encoding.TextMarshaler.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Severity) UnmarshalText(name []byte) error {
	i := slices.Index(severityNames, string(name))
	if i < 0 {
		return fmt.Errorf("unknown severity %q", name)
	}
	*s = Severity(i)
	return nil
}

// Place names a node of a kind's schema.
type Place struct {
	// Group tells kinds of one name apart. Text leaves it out, since a finding's file does that too.
	Group   string `json:"group,omitempty"`
	Kind    string `json:"kind"`
	Version string `json:"version"`
	Path    string `json:"path"`
}

// Label writes p as a message does: Widget v1 spec.size.
func (p Place) Label() string {
	return strings.Join(strings.Fields(p.Kind+" "+p.Version+" "+p.Path), " ")
}

// before returns message with the label in front of it, if there is one.
func (p Place) before(message string) string {
	if p.Label() == "" {
		return message
	}
	return p.Label() + ": " + message
}

func (p Place) compare(q Place) int {
	return cmp.Or(
		cmp.Compare(p.Kind, q.Kind), cmp.Compare(p.Group, q.Group),
		cmp.Compare(p.Version, q.Version), cmp.Compare(p.Path, q.Path),
	)
}

// Witness is a request that shows a fault.
type Witness struct {
	// Object is a whole manifest, as raw JSON.
	Object map[string]any
	// OldObject makes Object an update of it.
	OldObject map[string]any
	// ViaObject is an update that comes between the two. Without it, the server gives Refusal.
	ViaObject map[string]any
	// Subresource is "status" if Object must be created and then written to that subresource.
	Subresource string
	// AdmittedBefore is the first Kubernetes release that refuses Object, if one does.
	AdmittedBefore string
	// AdmittedFrom is the first release that admits Object, if the oldest supported one does not.
	AdmittedFrom string
	// Refusal is the server's answer, if the fault is that it refuses a write.
	Refusal string
}

// Conversion is what a finding about a conversion has besides. Its witness starts in the finding's version.
type Conversion struct {
	ToVersion string `json:"toVersion,omitempty"`
	Property  string `json:"property,omitempty"`
	// Edited is the update of the witness in ToVersion, and Returned is the witness once it is back.
	Edited   map[string]any `json:"editedObject,omitempty"`
	Returned map[string]any `json:"returnedObject,omitempty"`
}

// Other is a further offending value.
type Other struct {
	Value   string `json:"value"`
	Message string `json:"message"`
}

// Remedy is how to mend a fault.
type Remedy struct {
	// Fix is the marker comments to paste above the line at At, or the field declaration that
	// replaces that line. Where At is empty, no edit of a Go file helps, and Fix is a sentence.
	Fix string
	At  token.Position
	// Replaces are the markers to delete when Fix is pasted.
	Replaces []token.Position
	Advice   string
}

// Position writes pos as file:line:col, relative to the working directory if the file is below it.
// It returns "" for a position in no file.
func Position(pos token.Position) string {
	if pos.Filename == "" {
		return ""
	}
	pos.Filename = ShortName(pos.Filename)
	return pos.String()
}

// ShortName returns the name of a file relative to the working directory, if the file is below it.
func ShortName(file string) string {
	dir, err := os.Getwd()
	if err != nil {
		return file
	}
	relative, err := filepath.Rel(dir, file)
	if err != nil || !filepath.IsLocal(relative) {
		return file
	}
	return relative
}

// Spell writes a raw JSON value for Finding.Value: a string as it is, and anything else as JSON.
func Spell(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	var out strings.Builder
	_ = newEncoder(&out).Encode(value) // raw JSON always encodes
	return strings.TrimSuffix(out.String(), "\n")
}

// Quote writes a raw JSON value for a message, cut short if it is long.
func Quote(value any) string {
	const widest = 60
	s, isString := value.(string)
	switch {
	case !isString:
		return text.Clip(Spell(value), 2*widest)
	case len(s) > widest:
		return strconv.Quote(text.Clip(s, widest/2)) + " (" + text.Count(utf8.RuneCountInString(s), "character") + ")"
	}
	return strconv.Quote(s)
}
