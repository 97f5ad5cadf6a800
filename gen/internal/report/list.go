package report

import (
	"cmp"
	"fmt"
	"go/token"
	"io"
	"slices"
	"strings"
)

// List collects findings, so that one run reports them all. As an error it means that the input is
// at fault (exit code 1), not that the tool could not run.
type List []Finding

// Errorf adds an error.
func (l *List) Errorf(pos token.Position, format string, args ...any) {
	*l = append(*l, Finding{Pos: pos, Message: fmt.Sprintf(format, args...)})
}

// Warnf adds a warning.
func (l *List) Warnf(pos token.Position, format string, args ...any) {
	*l = append(*l, Finding{Severity: Warning, Pos: pos, Message: fmt.Sprintf(format, args...), Sort: format})
}

// Count returns the number of findings of one severity.
func (l List) Count(severity Severity) (n int) {
	for _, f := range l {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// HasErrors reports whether l holds more than warnings.
func (l List) HasErrors() bool { return l.Count(Error) > 0 }

// Err returns l if it holds an error, and nil otherwise.
func (l List) Err() error {
	if l.HasErrors() {
		return l
	}
	return nil
}

// AsWarnings returns a copy of l in which every finding is a warning.
func (l List) AsWarnings() List {
	warnings := slices.Clone(l)
	for i := range warnings {
		warnings[i].Severity = Warning
	}
	return warnings
}

// Sorted returns l in source order, without the findings that would print as a repeat.
func (l List) Sorted() List {
	compare := func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.Pos.Filename, b.Pos.Filename),
			cmp.Compare(a.Pos.Line, b.Pos.Line),
			cmp.Compare(a.Pos.Column, b.Pos.Column),
			cmp.Compare(a.brief(), b.brief()),
			cmp.Compare(a.Severity, b.Severity),
		)
	}
	sorted := slices.SortedStableFunc(slices.Values(l), compare)
	return slices.CompactFunc(sorted, func(a, b Finding) bool { return compare(a, b) == 0 })
}

func (l List) Error() string {
	var lines []string
	for _, f := range l.Sorted() {
		lines = append(lines, f.String())
	}
	return strings.Join(lines, "\n")
}

// Print writes l in source order, each finding on a line of its own.
func (l List) Print(w io.Writer) {
	if len(l) > 0 {
		_, _ = fmt.Fprintln(w, l.Error())
	}
}
