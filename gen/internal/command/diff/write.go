package diff

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gitref"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/text"
)

// WriteJSON writes every finding for programs.
func (r Result) WriteJSON(w io.Writer) error {
	type view struct {
		report.FindingJSON
		// Refusal is the new CRD's answer to the object.
		Refusal string `json:"refusal,omitempty"`
	}
	views := func(findings report.List) []view {
		all := []view{}
		for _, f := range findings {
			f.Advice = "" // it is the fix again, worded for many findings at once
			all = append(all, view{f.JSON(), f.Refusal})
		}
		return all
	}
	return report.WriteJSON(w, struct {
		Findings []view `json:"findings"`
		Accepted []view `json:"accepted,omitempty"`
	}{views(r.Findings), views(r.Accepted)})
}

// WriteSARIF writes the findings for code scanning, which treats an accepted one as it does a waived one of check.
func (r Result) WriteSARIF(w io.Writer, toolVersion string) error {
	asAlerts := func(findings report.List) report.List {
		findings = slices.Clone(findings)
		for i, f := range findings {
			// One field may get several rules, and an alert that is dismissed must not stand for the next of them.
			findings[i].Variant = f.Message
			// An alert needs a file of the repository, whichever commit the finding is in.
			if ref, isGit, err := gitref.Parse(f.Pos.Filename); isGit && err == nil {
				findings[i].Pos.Filename = ref.Path
			}
		}
		return findings
	}
	whole := report.Report{
		Rules: []report.Rule{
			{Name: Breaking, Summary: "A change of a CRD breaks stored objects, manifests or clients."},
			{Name: RollbackRule, Summary: "The new CRD admits what the old release cannot read or write back."},
		},
		Findings: asAlerts(r.Findings), Waived: asAlerts(r.Accepted),
	}
	return whole.WriteSARIF(w, toolVersion)
}

// WriteText writes each change once, with the places that have it, or only the first few of those unless all is set.
// Advice stands in for a finding's fix, once, at the end.
func (r Result) WriteText(w io.Writer, all bool) error {
	var lines, advice []string
	changes := r.Findings.GroupBy(func(f report.Finding) string { return f.Cause + " " + f.Message })
	for _, same := range changes {
		f := same[0]
		lines = append(lines, describeFinding(f)...)
		if f.Advice == "" {
			lines = append(lines, detail("fix:", f.Fix))
		} else if !slices.Contains(advice, f.Advice) {
			advice = append(advice, f.Advice)
		}
		for place := range strings.Lines(same[1:].Places("diff", all)) {
			lines = append(lines, "    "+strings.TrimSuffix(place, "\n"))
		}
	}
	if len(lines) > 0 {
		lines = append(lines, "")
	}
	lines = append(lines, r.summary(len(changes)))

	var out strings.Builder
	for _, line := range slices.Concat(lines, advice) {
		out.WriteString(text.Line(line) + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (r Result) summary(causes int) string {
	obstacles := 0
	for _, f := range r.Findings {
		if f.Rule == RollbackRule && f.Severity == report.Error {
			obstacles++
		}
	}
	line := text.Count(r.Findings.Count(report.Error)-obstacles, "breaking change")
	if obstacles > 0 {
		line += ", " + text.Count(obstacles, "obstacle") + " to a rollback"
	}
	line += ", " + text.Count(r.Findings.Count(report.Warning), "warning")
	if causes < len(r.Findings) {
		line += " (" + text.Count(causes, "cause") + ")"
	}
	if len(r.Accepted) > 0 {
		line += fmt.Sprintf(", %d accepted", len(r.Accepted))
	}
	return line
}

// describeFinding returns the lines for a finding's message and witness.
func describeFinding(f report.Finding) []string {
	severity := ""
	if f.Severity == report.Warning {
		severity = "warning: "
	}
	said := strings.TrimPrefix(f.Label()+": "+f.Message, ": ")
	lines := []string{fmt.Sprintf("%s: %s%s [%s]", report.Position(f.Pos), severity, said, f.Cause)}
	if f.OldObject != nil {
		lines = append(lines, detail("stored:", shown(f.OldObject)))
	}
	switch {
	case f.Refusal != "":
		lines = append(lines, detail("old admits:", shown(f.Object)), detail("new refuses:", f.Refusal))
	case f.Object != nil:
		lines = append(lines, detail("affects:", shown(f.Object)))
	case f.Value != "":
		lines = append(lines, detail("value:", text.Clip(f.Value, 200)))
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
