package scan

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/text"
)

// The rules of a scan's findings.
const (
	// Poison is a value that Go cannot decode, which fails every typed LIST of its kind.
	Poison  = "poison"
	Refused = "refused"
	Pruned  = "pruned"
)

// Finding is one fault in one stored object.
type Finding struct {
	Rule      string          `json:"rule"`
	Severity  report.Severity `json:"severity"`
	Kind      string          `json:"kind"`
	Version   string          `json:"version"`
	Namespace string          `json:"namespace,omitempty"`
	Name      string          `json:"name"`
	// Path has the indexes and keys of the object itself. It is empty for a fault of the whole object.
	Path    string `json:"path"`
	Value   string `json:"value,omitempty"`
	Message string `json:"message"`
	// Fix is the kubectl command that opens the object for repair.
	Fix string `json:"fix"`
	// BlocksStatus reports a refusal that fails every status write on a server without release.StatusRatcheting.
	BlocksStatus bool `json:"blocksStatus,omitempty"`
	// Immutable reports that a rule keeps the field from being edited.
	Immutable bool `json:"immutable,omitempty"`

	// at is what Path spells.
	at location.Location
}

func (f Finding) object() string {
	return f.Kind + " " + f.Version + " " + path.Join(f.Namespace, f.Name)
}

// Scanned counts the objects of one version of a kind.
type Scanned struct {
	Kind    string `json:"kind"`
	Version string `json:"version"`
	Objects int    `json:"objects"`
	// Decoded is false for a kind without a Go type.
	Decoded bool `json:"decoded"`
}

// Report is the result of a scan. The findings of one object are together.
type Report struct {
	Findings []Finding `json:"findings"`
	Scanned  []Scanned `json:"scanned"`
	Skipped  []string  `json:"skipped,omitempty"`
}

// WriteJSON writes the report for programs.
func (r *Report) WriteJSON(w io.Writer) error {
	return report.WriteJSON(w, r)
}

// WriteText writes the report for people.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	line := func(format string, args ...any) { _, _ = fmt.Fprintln(out, text.Line(fmt.Sprintf(format, args...))) }
	faulty := byObject(r.Findings)
	for _, findings := range faulty {
		writeObject(line, findings)
	}
	total := 0
	for _, s := range r.Scanned {
		note := ""
		if !s.Decoded {
			note = ", not decoded for want of a Go type"
		}
		total += s.Objects
		line("%s %s: %s%s", s.Kind, s.Version, text.Count(s.Objects, "object"), note)
	}
	for _, skipped := range r.Skipped {
		line("skipped: %s", skipped)
	}
	line("%d of %s to repair", len(faulty), text.Count(total, "object"))
	return out.Flush()
}

// byObject splits findings wherever the object changes.
func byObject(findings []Finding) (groups [][]Finding) {
	for i, f := range findings {
		if i == 0 || f.object() != findings[i-1].object() {
			groups = append(groups, nil)
		}
		last := len(groups) - 1
		groups[last] = append(groups[last], f)
	}
	return groups
}

func writeObject(line func(string, ...any), findings []Finding) {
	line("%s", findings[0].object())
	var fixes []string
	for _, f := range findings {
		line("    %s: %s", cmp.Or(f.Path, "the object"), f.Message)
		if !slices.Contains(fixes, f.Fix) {
			fixes = append(fixes, f.Fix)
		}
	}
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.BlocksStatus }) {
		line("    On Kubernetes %s to %s the new CRD blocks every status write to this object.",
			release.Oldest, release.StatusRatcheting.Since()-1)
	}
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Immutable }) {
		line("    The field is immutable: if the edit is refused, replace the object.")
	}
	for _, fix := range fixes {
		line("    %s", fix)
	}
	line("")
}
