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
	// Conversion is an object that the project's conversion does not take to another version and back.
	Conversion = "conversion"
)

// Finding is one fault in one stored object.
type Finding struct {
	Rule      string          `json:"rule"`
	Severity  report.Severity `json:"severity"`
	Group     string          `json:"group"`
	Kind      string          `json:"kind"`
	Version   string          `json:"version"`
	Namespace string          `json:"namespace,omitempty"`
	Name      string          `json:"name"`
	// ToVersion and Property are for the rule conversion.
	ToVersion string `json:"toVersion,omitempty"`
	Property  string `json:"property,omitempty"`
	// Path has the indexes and keys of the object itself. It is empty for a fault of the whole object.
	Path    string `json:"path"`
	Value   string `json:"value,omitempty"`
	Message string `json:"message"`
	// Fix is the kubectl command that opens the object for repair.
	Fix string `json:"fix"`
	Blocks
	// Immutable reports that a rule keeps the field from being edited.
	Immutable bool `json:"immutable,omitempty"`

	// at is what Path spells.
	at location.Location
}

// Blocks says which writes the new CRD refuses for as long as a fault stays in the object.
type Blocks struct {
	// Updates stands for every update, even of a label.
	Updates bool `json:"blocksUpdates,omitempty"`
	// EditsIn is the path of a value that cannot be changed in any way but by a repair.
	EditsIn string `json:"blocksEditsIn,omitempty"`
	// Status stands for every status write on a server without release.StatusRatcheting.
	Status bool `json:"blocksStatus,omitempty"`
	// StatusAlways stands for every status write on any server.
	StatusAlways bool `json:"blocksStatusAlways,omitempty"`
}

func (f Finding) object() string {
	return f.Kind + " " + f.Version + " " + path.Join(f.Namespace, f.Name)
}

// Scanned counts the objects of one version of a kind.
type Scanned struct {
	Group   string `json:"group"`
	Kind    string `json:"kind"`
	Version string `json:"version"`
	// ListedAs is the version that the objects were listed in, if that is not Version.
	ListedAs string `json:"listedAs,omitempty"`
	Objects  int    `json:"objects"`
	// Decoded is false for a kind without a Go type.
	Decoded bool `json:"decoded"`
}

// Unchecked is a version of a kind whose objects could not all be judged.
type Unchecked struct {
	Group   string `json:"group"`
	Kind    string `json:"kind"`
	Version string `json:"version"`
	Reason  string `json:"reason"`
}

func (u Unchecked) String() string { return u.Kind + " " + u.Version + ": " + u.Reason }

// Report is the result of a scan. The findings of one object are together.
type Report struct {
	Findings []Finding `json:"findings"`
	Scanned  []Scanned `json:"scanned"`
	Skipped  []string  `json:"skipped,omitempty"`
	// Migrations are there for the kinds whose conversion is in the packages.
	Migrations []Migration `json:"migrations,omitempty"`
	// Unchecked is empty if the scan is complete.
	Unchecked []Unchecked `json:"unchecked,omitempty"`
}

// WriteJSON writes the report for programs.
func (r *Report) WriteJSON(w io.Writer) error {
	return report.WriteJSON(w, r)
}

// WriteText writes the report for people.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	line := func(format string, args ...any) { _, _ = fmt.Fprintln(out, text.Line(fmt.Sprintf(format, args...))) }
	for _, findings := range byObject(r.Findings) {
		writeObject(line, findings)
	}
	for _, s := range r.Scanned {
		note := ""
		if s.ListedAs != "" {
			note = ", listed as " + s.ListedAs
		}
		if !s.Decoded {
			note += ", not decoded for want of a Go type"
		}
		line("%s %s: %s%s", s.Kind, s.Version, text.Count(s.Objects, "object"), note)
	}
	for _, migration := range r.Migrations {
		line("%s", migration)
	}
	for _, skipped := range r.Skipped {
		line("skipped: %s", skipped)
	}
	for _, unchecked := range r.Unchecked {
		line("unchecked: %s", unchecked)
	}
	faulty, total := r.count()
	summary := fmt.Sprintf("%d of %s to repair", faulty, text.Count(total, "object"))
	if len(r.Unchecked) > 0 {
		summary = fmt.Sprintf("incomplete: %s unchecked; of the rest, %s",
			text.Count(len(r.Unchecked), "version"), summary)
	}
	line("%s", summary)
	return out.Flush()
}

// count counts each object once, in however many versions it was judged.
func (r *Report) count() (faulty, total int) {
	objects := map[[4]string]bool{}
	for _, f := range r.Findings {
		objects[[4]string{f.Group, f.Kind, f.Namespace, f.Name}] = true
	}
	kinds := map[[2]string]int{}
	for _, s := range r.Scanned {
		kind := [2]string{s.Group, s.Kind}
		kinds[kind] = max(kinds[kind], s.Objects)
	}
	for _, n := range kinds {
		total += n
	}
	return len(objects), total
}

// byObject splits findings wherever the object changes.
func byObject(findings []Finding) (groups [][]Finding) {
	for i, f := range findings {
		if i == 0 || f.Group != findings[i-1].Group || f.object() != findings[i-1].object() {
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
	writeBlocked(line, findings)
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Immutable }) {
		line("    The field is immutable: if the edit is refused, replace the object.")
	}
	for _, fix := range fixes {
		line("    %s", fix)
	}
	line("")
}

// writeBlocked says which writes to an object are refused, besides those that change a value at fault.
func writeBlocked(line func(string, ...any), findings []Finding) {
	var all Blocks
	var frozen []string
	for _, f := range findings {
		all.Updates = all.Updates || f.Updates
		all.Status = all.Status || f.Status
		all.StatusAlways = all.StatusAlways || f.StatusAlways
		if f.EditsIn != "" && f.EditsIn != f.Path && !slices.Contains(frozen, f.EditsIn) {
			frozen = append(frozen, f.EditsIn)
		}
	}
	switch {
	case all.Updates:
		line("    The new CRD blocks every update of this object, even of a label, until it is repaired.")
	case len(frozen) > 0:
		line("    The new CRD blocks every other change within %s.", text.Abridge(frozen, 5))
	}
	switch {
	case all.StatusAlways:
		line("    On every Kubernetes release the new CRD blocks every status write to this object.")
	case all.Status:
		line("    On Kubernetes %s to %s the new CRD blocks every status write to this object.",
			release.Oldest, release.StatusRatcheting.Since()-1)
	}
}
