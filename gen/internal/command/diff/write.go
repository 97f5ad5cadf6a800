package diff

import (
	"bufio"
	"fmt"
	"io"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/text"
)

// maxShown is the longest object that text has in full.
const maxShown = 700

// WriteJSON writes the findings for programs.
func WriteJSON(w io.Writer, findings report.List) error {
	type view struct {
		report.FindingJSON
		// Refusal is the new CRD's answer to the object.
		Refusal string `json:"refusal,omitempty"`
	}
	views := []view{}
	for _, f := range findings {
		views = append(views, view{f.JSON(), f.Refusal})
	}
	return report.WriteJSON(w, map[string][]view{"findings": views})
}

// WriteText writes the findings for people.
func WriteText(w io.Writer, findings report.List) error {
	out := bufio.NewWriter(w)
	line := func(format string, args ...any) { _, _ = fmt.Fprintln(out, text.Line(fmt.Sprintf(format, args...))) }
	object := func(label string, o admit.Object) {
		if encoded := toJSON(o); len(encoded) > maxShown {
			line("    %-12s an object of %d bytes, which -o json has", label, len(encoded))
		} else if o != nil {
			line("    %-12s %s", label, encoded)
		}
	}
	narrowed := false
	for _, f := range findings {
		severity := ""
		if f.Severity == report.Warning {
			severity = "warning: "
		}
		line("%s: %s%s: %s", report.Position(f.Pos), severity, f.Label(), f.Message)
		object("stored:", f.OldObject)
		if f.Refusal == "" {
			object("affects:", f.Object)
		} else {
			object("old admits:", f.Object)
			line("    new refuses: %s", f.Refusal)
		}
		if f.Fix == fixNarrowing {
			narrowed = true
		} else {
			line("    fix:         %s", f.Fix)
		}
	}
	if len(findings) > 0 {
		line("")
	}
	breaking := findings.Count(report.Error)
	line("%s, %s", text.Count(breaking, "breaking change"), text.Count(len(findings)-breaking, "warning"))
	if narrowed {
		line("A stricter CRD does not clean what is stored: `crdsmith scan` finds the objects to repair.")
	}
	return out.Flush()
}
