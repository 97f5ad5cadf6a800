package mutate

import (
	"fmt"
	"io"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/internal/text"
)

// WriteJSON writes the whole report.
func (r *Report) WriteJSON(w io.Writer) error {
	return report.WriteJSON(w, r)
}

// WriteText lists the survivors at their markers, and if asked the equivalent mutants too.
func (r *Report) WriteText(w io.Writer, equivalent bool) error {
	var lines report.List
	where := func(e Entry) string { return strings.TrimSuffix(e.Kind+"."+e.Path, ".") + " (" + e.Version + ")" }
	for _, e := range r.Survivors {
		lines.Errorf(e.Pos, "survivor: %s: %s", where(e), e.Mutation)
	}
	if equivalent {
		for _, e := range r.Equivalent {
			lines.Errorf(e.Pos, "equivalent: %s: %s: %s", where(e), e.Mutation, e.Reason)
		}
	}
	lines.Print(w)
	summary := fmt.Sprintf("%s: %d killed, %d equivalent, %d survived\n", text.Count(r.Mutants, "mutant"), r.Killed, len(r.Equivalent), len(r.Survivors))
	if len(r.Survivors) > 0 {
		summary += "No case notices a survivor. Add an example that does (+crdsmith:admit or +crdsmith:refuse), or remove what has no effect.\n"
	}
	_, err := io.WriteString(w, summary)
	return err
}
