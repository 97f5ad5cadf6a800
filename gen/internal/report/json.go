package report

import (
	"encoding/json"
	"io"
)

// WriteJSON writes a command's JSON output. It is indented, and leaves <, > and & as they are.
func WriteJSON[View any](w io.Writer, view View) error {
	encoder := newEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(view)
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// FindingJSON is a finding as check and diff write it. Users rely on its keys: see docs/check.md.
type FindingJSON struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Place
	Conversion
	Value          string         `json:"value"`
	Object         map[string]any `json:"object"`
	OldObject      map[string]any `json:"oldObject,omitempty"`
	ViaObject      map[string]any `json:"viaObject,omitempty"`
	Subresource    string         `json:"subresource,omitempty"`
	AdmittedBefore string         `json:"admittedBefore,omitempty"`
	AdmittedFrom   string         `json:"admittedFrom,omitempty"`
	Position       string         `json:"position"`
	Message        string         `json:"message"`
	Fix            string         `json:"fix"`
	FixPosition    string         `json:"fixPosition,omitempty"`
	Replaces       []string       `json:"replaces,omitempty"`
	Advice         string         `json:"advice,omitempty"`
	Others         []Other        `json:"others,omitempty"`
	Cause          string         `json:"cause"`
	Reason         string         `json:"reason,omitempty"`
}

// JSON returns the view of f for programs.
func (f Finding) JSON() FindingJSON {
	view := FindingJSON{
		Rule: f.Rule, Severity: f.Severity, Place: f.Place, Position: Position(f.Pos), Message: f.Message,
		Value: f.Value, Others: f.Others, Cause: f.Cause, Reason: f.Reason, Conversion: f.Conversion,
		Object: f.Object, OldObject: f.OldObject, ViaObject: f.ViaObject,
		Subresource: f.Subresource, AdmittedBefore: f.AdmittedBefore, AdmittedFrom: f.AdmittedFrom,
		Fix: f.Fix, FixPosition: Position(f.At), Advice: f.Advice,
	}
	if view.Object == nil {
		view.Object = map[string]any{}
	}
	for _, replaced := range f.Replaces {
		view.Replaces = append(view.Replaces, Position(replaced))
	}
	return view
}

// WriteJSON writes every finding and field, and the summary.
func (r *Report) WriteJSON(w io.Writer) error {
	return WriteJSON(w, struct {
		Findings []FindingJSON `json:"findings"`
		Waived   []FindingJSON `json:"waived,omitempty"`
		Fields   []Field       `json:"fields"`
		Skipped  []string      `json:"skipped,omitempty"`
		Summary  Summary       `json:"summary"`
	}{
		Findings: r.Findings.views(),
		Waived:   r.Waived.views(),
		Fields:   append([]Field{}, r.Fields...), // never null
		Skipped:  r.Skipped,
		Summary:  r.Summary(),
	})
}

func (l List) views() []FindingJSON {
	views := make([]FindingJSON, len(l))
	for i, f := range l {
		views[i] = f.JSON()
	}
	return views
}
