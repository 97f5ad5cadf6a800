// Package report holds what the checker found, and writes it as text, JSON or SARIF.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/token"
	"io"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/report/diag"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Rule is a kind of fault.
type Rule string

// The rules.
const (
	Poison     Rule = "poison"
	Unparsable Rule = "unparsable"
	RoundTrip  Rule = "round-trip"
	CELError   Rule = "cel-error"
	Pattern    Rule = "pattern"
	Install    Rule = "install"
	// Waiver reports a waiver that is of no use. It cannot be waived itself.
	Waiver Rule = "waiver"
)

// Waivable lists the rules that a waiver may name.
var Waivable = []Rule{Poison, Unparsable, RoundTrip, CELError, Pattern, Install}

// Severity says whether a finding fails the check.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Verdict says what is known about decoding a field.
type Verdict string

// The verdicts.
const (
	// Proved means that every admitted value decodes.
	Proved Verdict = "proved"
	// Tested means that every admitted value that was tried decodes.
	Tested Verdict = "tested"
	// Unsafe means that there is a witness to the contrary.
	Unsafe Verdict = "unsafe"
)

// Place names a node of a kind's schema.
type Place struct {
	Kind    string `json:"kind"`
	Version string `json:"version"`
	Path    string `json:"path"`
}

func (p Place) compare(q Place) int {
	return cmp.Or(cmp.Compare(p.Kind, q.Kind), cmp.Compare(p.Version, q.Version), cmp.Compare(p.Path, q.Path))
}

// Position is a place in a file, written in JSON as file:line:col.
type Position token.Position

func (p Position) String() string {
	if p.Filename == "" {
		return ""
	}
	return diag.Format(token.Position(p))
}

// MarshalText implements encoding.TextMarshaler.
func (p Position) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// Finding is one fault at one place.
type Finding struct {
	Rule     Rule     `json:"rule"`
	Severity Severity `json:"severity"`
	Place
	// Value is the offending value: a string as it is, and anything else as JSON.
	Value string `json:"value"`
	Witness
	Position Position `json:"position"`
	Message  string   `json:"message"`
	Remedy

	// Others are admitted values that fail in another way.
	Others []Other `json:"others,omitempty"`
	// Cause is the same for findings that are one problem in several places.
	Cause string `json:"cause"`
	// Reason is the waiver's, for a finding that is waived.
	Reason string `json:"reason,omitempty"`
}

// Witness is a request that shows a fault.
type Witness struct {
	Object Manifest `json:"object"`
	// OldObject makes Object an update of it.
	OldObject admit.Object `json:"oldObject,omitempty"`
	// Subresource is "status" if Object must be created and then written to that subresource.
	Subresource string `json:"subresource,omitempty"`
	// AdmittedBefore is the first Kubernetes release that refuses Object, if one does.
	AdmittedBefore string `json:"admittedBefore,omitempty"`
}

// Remedy is how to mend a fault.
type Remedy struct {
	// Fix is the marker comments to paste above the line at At, or the field declaration that
	// replaces that line. Where At is empty, no edit of a Go file helps, and Fix is a sentence.
	Fix string   `json:"fix"`
	At  Position `json:"fixPosition,omitzero"`
	// Replaces are the markers to delete when Fix is pasted.
	Replaces []Position `json:"replaces,omitempty"`
	Advice   string     `json:"advice,omitempty"`
}

// Other is a further offending value.
type Other struct {
	Value   string `json:"value"`
	Message string `json:"message"`
}

// Field is the verdict on one leaf.
type Field struct {
	Place
	Verdict Verdict `json:"verdict"`
	// Tried is the number of values that were run through the decoder, for a tested field.
	Tried int `json:"tried,omitempty"`
	// Reason says why a tested field is not proved.
	Reason string `json:"reason,omitempty"`
}

// Report is the result of one run.
type Report struct {
	Findings []Finding `json:"findings"`
	Waived   []Finding `json:"waived,omitempty"`
	Fields   []Field   `json:"fields"`
	// Skipped names the CRD versions that were not checked, each with the reason.
	Skipped []string `json:"skipped,omitempty"`
}

// Summary counts a report.
type Summary struct {
	Proved   int `json:"proved"`
	Tested   int `json:"tested"`
	Unsafe   int `json:"unsafe"`
	Errors   int `json:"errors"`
	Warnings int `json:"warnings"`
	Waived   int `json:"waived"`
}

// Summary counts the fields by verdict and the findings by severity.
func (r *Report) Summary() Summary {
	verdicts, severities := map[Verdict]int{}, map[Severity]int{}
	for _, f := range r.Fields {
		verdicts[f.Verdict]++
	}
	for _, f := range r.Findings {
		severities[f.Severity]++
	}
	return Summary{verdicts[Proved], verdicts[Tested], verdicts[Unsafe], severities[Error], severities[Warning], len(r.Waived)}
}

func (s Summary) String() string {
	line := fmt.Sprintf("%s: %d proved, %d tested, %d unsafe; %s, %s",
		text.Count(s.Proved+s.Tested+s.Unsafe, "field"), s.Proved, s.Tested, s.Unsafe, text.Count(s.Errors, "error"), text.Count(s.Warnings, "warning"))
	if s.Waived > 0 {
		line += fmt.Sprintf(", %d waived", s.Waived)
	}
	return line
}

// Sort puts errors first, then the graver rule, then the order of the source.
func (r *Report) Sort() {
	rank := func(rule Rule) uint { return uint(slices.Index(Waivable, rule)) }
	for _, findings := range [][]Finding{r.Findings, r.Waived} {
		slices.SortStableFunc(findings, func(a, b Finding) int {
			return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(rank(a.Rule), rank(b.Rule)),
				cmp.Compare(a.Position.Filename, b.Position.Filename), cmp.Compare(a.Position.Line, b.Position.Line),
				a.compare(b.Place), cmp.Compare(a.Message, b.Message))
		})
	}
	slices.SortStableFunc(r.Fields, func(a, b Field) int { return a.compare(b.Place) })
}

// WriteJSON writes every finding and field, and the summary.
func (r *Report) WriteJSON(w io.Writer) error {
	out := struct {
		Report
		Summary Summary `json:"summary"`
	}{*r, r.Summary()}
	out.Findings, out.Fields = append([]Finding{}, r.Findings...), append([]Field{}, r.Fields...)
	return writeJSON(w, out)
}

func writeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Manifest is a witness. JSON has it in every finding, as {} where there is none.
type Manifest admit.Object

// MarshalJSON implements json.Marshaler.
func (m Manifest) MarshalJSON() ([]byte, error) {
	if m == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(admit.Object(m))
}
