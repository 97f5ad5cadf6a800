package diff

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/text"
)

// WriteJSON writes the findings for programs.
func WriteJSON(w io.Writer, findings report.List) error {
	type view struct {
		report.FindingJSON
		// Refusal is the new CRD's answer to the object.
		Refusal string `json:"refusal,omitempty"`
	}
	views := []view{}
	for _, f := range findings {
		f.Advice = "" // it is the fix again, worded for many findings at once
		views = append(views, view{f.JSON(), f.Refusal})
	}
	return report.WriteJSON(w, map[string][]view{"findings": views})
}

// WriteText writes the findings for people. Advice stands in for a finding's fix, once, at the end.
func WriteText(w io.Writer, findings report.List) error {
	var lines, advice []string
	for _, f := range findings {
		lines = append(lines, describeFinding(f)...)
		if f.Advice == "" {
			lines = append(lines, detail("fix:", f.Fix))
		} else if !slices.Contains(advice, f.Advice) {
			advice = append(advice, f.Advice)
		}
	}
	if len(findings) > 0 {
		lines = append(lines, "")
	}
	breaking, warnings := findings.Count(report.Error), findings.Count(report.Warning)
	lines = append(lines, text.Count(breaking, "breaking change")+", "+text.Count(warnings, "warning"))

	var out strings.Builder
	for _, line := range slices.Concat(lines, advice) {
		out.WriteString(text.Line(line) + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// describeFinding returns the lines for a finding's message and witness.
func describeFinding(f report.Finding) []string {
	severity := ""
	if f.Severity == report.Warning {
		severity = "warning: "
	}
	lines := []string{fmt.Sprintf("%s: %s%s: %s", report.Position(f.Pos), severity, f.Label(), f.Message)}
	if f.OldObject != nil {
		lines = append(lines, detail("stored:", shown(f.OldObject)))
	}
	switch {
	case f.Refusal != "":
		lines = append(lines, detail("old admits:", shown(f.Object)), detail("new refuses:", f.Refusal))
	case f.Object != nil:
		lines = append(lines, detail("affects:", shown(f.Object)))
	}
	return lines
}

func detail(label, value string) string { return fmt.Sprintf("    %-12s %s", label, value) }

// shown returns an object as JSON, or only its size if it is too long to read.
func shown(object request.Object) string {
	const longest = 700
	encoded := report.Spell(object)
	if len(encoded) > longest {
		return fmt.Sprintf("an object of %d bytes, which -o json has", len(encoded))
	}
	return encoded
}
