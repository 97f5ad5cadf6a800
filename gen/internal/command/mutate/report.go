package mutate

import (
	"fmt"
	"go/token"
	"io"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/suite/score"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Report is the outcome of a run, as -o json prints it.
type Report struct {
	Mutants    int     `json:"mutants"`
	Killed     int     `json:"killed"`
	Survivors  []Entry `json:"survivors"`
	Equivalent []Entry `json:"equivalent"`
}

// Entry is a mutant that no case killed.
type Entry struct {
	Kind     string `json:"kind"`
	Version  string `json:"version"`
	Path     string `json:"path"`
	Mutation string `json:"mutation"`
	// Reason says why an equivalent mutant admits just what the original does.
	Reason   string `json:"reason,omitempty"`
	Position string `json:"position"`

	pos token.Position
}

func newReport(results []score.Result) *Report {
	r := &Report{Mutants: len(results), Survivors: []Entry{}, Equivalent: []Entry{}}
	for _, result := range results {
		switch {
		case result.Killed:
			r.Killed++
		case result.Equivalence != "":
			r.Equivalent = append(r.Equivalent, newEntry(result))
		default:
			r.Survivors = append(r.Survivors, newEntry(result))
		}
	}
	return r
}

func newEntry(r score.Result) Entry {
	return Entry{
		Kind: r.Kind.Name, Version: r.Kind.Version, Path: r.Node.Path.String(),
		Mutation: r.Description, Reason: r.Equivalence, Position: report.Position(r.Pos()), pos: r.Pos(),
	}
}

// where names the entry's node, as in Widget.spec.size (v1).
func (e Entry) where() string {
	return strings.TrimSuffix(e.Kind+"."+e.Path, ".") + " (" + e.Version + ")"
}

// WriteJSON writes the whole report.
func (r *Report) WriteJSON(w io.Writer) error { return report.WriteJSON(w, r) }

// WriteText lists the survivors at their markers, and if asked the equivalent mutants too.
func (r *Report) WriteText(w io.Writer, withEquivalent bool) error {
	var lines report.List
	for _, e := range r.Survivors {
		lines.Errorf(e.pos, "survivor: %s: %s", e.where(), e.Mutation)
	}
	if withEquivalent {
		for _, e := range r.Equivalent {
			lines.Errorf(e.pos, "equivalent: %s: %s: %s", e.where(), e.Mutation, e.Reason)
		}
	}
	lines.Print(w)
	summary := fmt.Sprintf("%s: %d killed, %d equivalent, %d survived\n",
		text.Count(r.Mutants, "mutant"), r.Killed, len(r.Equivalent), len(r.Survivors))
	if len(r.Survivors) > 0 {
		summary += "No case notices a survivor. Add an example that does (+crdsmith:admit or +crdsmith:refuse), " +
			"or remove what has no effect.\n"
	}
	_, err := io.WriteString(w, summary)
	return err
}
