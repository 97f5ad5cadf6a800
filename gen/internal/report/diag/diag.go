// Package diag collects positioned problems, so that one run reports them all.
package diag

import (
	"cmp"
	"fmt"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/text"
)

// Diagnostic is one problem in the user's files.
type Diagnostic struct {
	Pos     token.Position
	Message string
	Warning bool
}

// String formats d as file:line:col: message, safe for a terminal.
func (d Diagnostic) String() string {
	message := strings.ReplaceAll(text.Block(d.Message), "\n", "\n\t")
	if d.Warning {
		message = "warning: " + message
	}
	if d.Pos.Filename == "" {
		return message
	}
	return text.Line(Format(d.Pos)) + ": " + message
}

// Format writes pos as file:line:col, relative to the working directory if the file is below it.
func Format(pos token.Position) string {
	if wd, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(wd, pos.Filename); err == nil && filepath.IsLocal(rel) {
			pos.Filename = rel
		}
	}
	return pos.String()
}

// List is a set of diagnostics. As an error it means that the input is at
// fault (exit code 1), not that the tool could not run.
type List []Diagnostic

// Errorf adds an error.
func (l *List) Errorf(pos token.Position, format string, args ...any) {
	*l = append(*l, Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...)})
}

// Warnf adds a warning.
func (l *List) Warnf(pos token.Position, format string, args ...any) {
	*l = append(*l, Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...), Warning: true})
}

// HasErrors reports whether l holds more than warnings.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(d Diagnostic) bool { return !d.Warning })
}

// Err returns l if it holds an error, and nil otherwise.
func (l List) Err() error {
	if l.HasErrors() {
		return l
	}
	return nil
}

// Sorted returns l in source order, without repeats.
func (l List) Sorted() List {
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, func(a, b Diagnostic) int {
		return cmp.Or(
			cmp.Compare(a.Pos.Filename, b.Pos.Filename),
			cmp.Compare(a.Pos.Line, b.Pos.Line),
			cmp.Compare(a.Pos.Column, b.Pos.Column),
			cmp.Compare(a.Message, b.Message),
		)
	})
	return slices.Compact(sorted)
}

func (l List) Error() string {
	lines := make([]string, 0, len(l))
	for _, d := range l.Sorted() {
		lines = append(lines, d.String())
	}
	return strings.Join(lines, "\n")
}

// Print writes l in source order, one diagnostic to a line.
func (l List) Print(w io.Writer) {
	if len(l) > 0 {
		_, _ = fmt.Fprintln(w, l.Error())
	}
}
