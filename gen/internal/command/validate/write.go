package validate

import (
	"bufio"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/internal/text"
)

// The sorts of error.
const (
	syntax       = "syntax"
	invalid      = "invalid"
	unknownField = "unknown-field"
	undecodable  = "undecodable"
)

var rules = []report.Rule{
	{Name: syntax, Summary: "A document is neither YAML nor JSON."},
	{Name: invalid, Summary: "The apiserver would refuse the object."},
	{Name: unknownField, Summary: "The schema lacks a field, so the apiserver would refuse it from kubectl."},
	{Name: undecodable, Summary: "The apiserver would admit the object, but its Go type cannot decode it."},
}

// Writer prints verdicts as they come. Only SARIF, which has just the errors, waits for the end.
type Writer struct {
	out                 *bufio.Writer
	format, toolVersion string

	valid, invalid, updates int
	skipped                 []skippedKind
	findings                report.List
}

// skippedKind is a kind that has no CRD, with the position of its first object.
type skippedKind struct {
	Position   string `json:"position"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Count      int    `json:"count"`
}

// NewWriter returns a writer of the format text, json or sarif.
func NewWriter(out io.Writer, format, toolVersion string) *Writer {
	return &Writer{out: bufio.NewWriter(out), format: format, toolVersion: toolVersion, skipped: []skippedKind{}}
}

// HasErrors reports whether any verdict had one.
func (w *Writer) HasErrors() bool { return w.invalid > 0 }

// Add takes the next verdict.
func (w *Writer) Add(v Verdict) (err error) {
	if v.Skipped {
		w.skip(v)
		return nil
	}
	switch w.format {
	case "json":
		separator := ","
		if w.valid+w.invalid == 0 {
			separator = jsonOpening
		}
		_, err = fmt.Fprintf(w.out, "%s\n  %s", separator, report.Spell(v.view()))
	case "sarif":
		w.findings = append(w.findings, v.findings()...)
	default:
		for _, finding := range v.findings() {
			_, err = fmt.Fprintln(w.out, finding)
		}
	}
	if v.Update {
		w.updates++
	}
	if len(v.Errors) == 0 {
		w.valid++
	} else {
		w.invalid++
	}
	return err
}

func (w *Writer) skip(v Verdict) {
	isSame := func(k skippedKind) bool { return k.APIVersion == v.APIVersion && k.Kind == v.Kind }
	i := slices.IndexFunc(w.skipped, isSame)
	if i < 0 {
		i = len(w.skipped)
		first := skippedKind{Position: report.Position(v.Pos), APIVersion: v.APIVersion, Kind: v.Kind}
		w.skipped = append(w.skipped, first)
	}
	w.skipped[i].Count++
}

const jsonOpening = `{"objects": [`

// Finish writes the end of the output. After a run that failed, call Flush in its place.
func (w *Writer) Finish() error {
	// A failed write shows at Flush.
	switch w.format {
	case "json":
		if w.valid+w.invalid == 0 {
			_, _ = fmt.Fprint(w.out, jsonOpening)
		}
		_, _ = fmt.Fprintf(w.out, "\n ],\n \"skipped\": %s}\n", report.Spell(w.skipped))
	case "sarif":
		r := &report.Report{Rules: rules, Findings: w.findings, Skipped: w.skippedLines()}
		_ = r.WriteSARIF(w.out, w.toolVersion)
	default:
		for _, line := range append(w.skippedLines(), w.summary()) {
			_, _ = fmt.Fprintln(w.out, text.Line(line))
		}
	}
	return w.Flush()
}

func (w *Writer) skippedLines() (lines []string) {
	for _, k := range w.skipped {
		lines = append(lines, fmt.Sprintf("%s: skipped %s of %s %s, which has no CRD here",
			k.Position, text.Count(k.Count, "object"), k.APIVersion, k.Kind))
	}
	return lines
}

func (w *Writer) summary() string {
	skipped := 0
	for _, k := range w.skipped {
		skipped += k.Count
	}
	line := fmt.Sprintf("%s: %d valid, %d invalid, %d skipped",
		text.Count(w.valid+w.invalid+skipped, "object"), w.valid, w.invalid, skipped)
	if w.updates > 0 {
		line += "; judged " + text.Count(w.updates, "update")
	}
	return line
}

// Flush writes out the verdicts so far.
func (w *Writer) Flush() error { return w.out.Flush() }

func (v Verdict) findings() (all report.List) {
	object := strings.TrimSpace(v.Kind + " " + path.Join(v.Namespace, v.Name))
	for _, e := range v.Errors {
		place := report.Place{Kind: object, Path: e.Path}
		all = append(all, report.Finding{Rule: e.Rule, Pos: e.Pos, Place: place, Message: e.Message, Cause: e.Message})
	}
	return all
}

// Users rely on the keys of these two: see docs/validate.md.
type (
	objectView struct {
		Position   string      `json:"position"`
		APIVersion string      `json:"apiVersion"`
		Kind       string      `json:"kind"`
		Namespace  string      `json:"namespace"`
		Name       string      `json:"name"`
		Admitted   bool        `json:"admitted"`
		Errors     []errorView `json:"errors"`
		Update     bool        `json:"update"`
	}
	errorView struct {
		Position string `json:"position"`
		Rule     string `json:"rule"`
		Path     string `json:"path"`
		Message  string `json:"message"`
	}
)

func (v Verdict) view() objectView {
	view := objectView{
		report.Position(v.Pos), v.APIVersion, v.Kind, v.Namespace, v.Name, v.Admitted, []errorView{}, v.Update,
	}
	for _, e := range v.Errors {
		view.Errors = append(view.Errors, errorView{report.Position(e.Pos), e.Rule, e.Path, e.Message})
	}
	return view
}
