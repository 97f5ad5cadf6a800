package diff

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/text"
)

// maxShown is the longest object that text has in full.
const maxShown = 700

// Errors counts the findings that surely break something.
func Errors(findings []Finding) int {
	n := 0
	for _, f := range findings {
		if f.Severity == report.Error {
			n++
		}
	}
	return n
}

// WriteJSON writes the findings for programs.
func WriteJSON(w io.Writer, findings []Finding) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(map[string][]Finding{"findings": findings})
}

// WriteText writes the findings for people.
func WriteText(w io.Writer, findings []Finding) error {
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
		line("%s: %s%s: %s", f.Position, severity, strings.Join(strings.Fields(f.Kind+" "+f.Version+" "+f.Path), " "), f.Message)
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
	breaking := Errors(findings)
	line("%s, %s", text.Count(breaking, "breaking change"), text.Count(len(findings)-breaking, "warning"))
	if narrowed {
		line("A stricter CRD does not clean what is stored: `crdsmith scan` finds the objects to repair.")
	}
	return out.Flush()
}
