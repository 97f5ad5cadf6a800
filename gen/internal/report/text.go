package report

import (
	"fmt"
	"go/token"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/report/diag"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/text"
)

// listed is how many further places of one problem the text names, unless it is asked for all.
const listed = 8

// WriteText writes each problem once, with the places that share its cause, and then the summary.
func (r *Report) WriteText(w io.Writer, all bool) error {
	var out strings.Builder
	groups := group(r.Findings)
	for _, same := range groups {
		out.WriteString(strings.ReplaceAll(diagnostic(same, all).String(), "\n\t", "\n    ") + "\n\n")
	}
	r.listTested(&out, all)
	for _, skipped := range r.Skipped {
		fmt.Fprintf(&out, "skipped %s\n", text.Line(skipped))
	}
	out.WriteString(r.Summary().String())
	if len(groups) < len(r.Findings) {
		fmt.Fprintf(&out, " (%s)", text.Count(len(groups), "cause"))
	}
	_, err := fmt.Fprintln(w, out.String())
	return err
}

// Diagnostics returns a diagnostic for each cause: in full for an error, and one line for a warning.
func Diagnostics(findings []Finding) (list diag.List) {
	for _, same := range group(findings) {
		d := diagnostic(same, false)
		if d.Warning {
			d.Message, _, _ = strings.Cut(d.Message, "\n")
			if len(same) > 1 {
				d.Message += " (and in " + text.Count(len(same)-1, "more place") + ")"
			}
		}
		list = append(list, d)
	}
	return list
}

func group(findings []Finding) [][]Finding {
	type key struct {
		Rule
		Severity
		cause string
	}
	var groups [][]Finding
	index := map[key]int{}
	for _, f := range findings {
		k := key{f.Rule, f.Severity, f.Cause}
		if _, ok := index[k]; !ok {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], f)
	}
	return groups
}

// Label writes p as a message does.
func (p Place) Label() string {
	return strings.Join(strings.Fields(p.Kind+" "+p.Version+" "+p.Path), " ")
}

// diagnostic describes findings of one cause by the first of them.
func diagnostic(same []Finding, all bool) diag.Diagnostic {
	var out strings.Builder
	describe(&out, same[0])
	listPlaces(&out, same[1:], all)
	return diag.Diagnostic{
		Pos: token.Position(same[0].Position), Message: strings.TrimSuffix(out.String(), "\n"), Warning: same[0].Severity == Warning,
	}
}

// headline is the message with the place in front of it.
func (f Finding) headline() string { return strings.TrimPrefix(f.Label()+": "+f.Message, ": ") }

func describe(out *strings.Builder, f Finding) {
	section := func(label, body string) {
		if body = strings.TrimSuffix(body, "\n"); strings.Contains(body, "\n") {
			body = "\n" + body
		} else if body != "" {
			body = " " + body
		} else {
			return
		}
		fmt.Fprintf(out, "%s%s\n", label, strings.ReplaceAll(body, "\n", "\n    "))
	}
	fmt.Fprintf(out, "[%s] %s\n", f.Rule, f.headline())
	section(fmt.Sprintf("%d |", f.Position.Line), sourceLine(f.Position))
	for _, other := range f.Others {
		section("also:", other.Message)
	}
	section("stored object:", manifest(f.OldObject))
	label := "witness"
	if f.Subresource != "" {
		label += ", written to /" + f.Subresource
	}
	section(label+":", manifest(f.Object))
	if f.At == f.Position || f.At.Filename == "" {
		section("fix:", f.Fix)
	} else {
		section("fix, at "+f.At.String()+":", f.Fix)
	}
	for _, replaced := range f.Replaces {
		section("in place of:", replaced.String())
	}
	section("note:", f.Advice)
}

func listPlaces(out *strings.Builder, more []Finding, all bool) {
	if len(more) == 0 {
		return
	}
	fmt.Fprintf(out, "the same cause in %s:\n", text.Count(len(more), "more place"))
	for i, f := range more {
		if i == listed && !all {
			fmt.Fprintf(out, "    and %d more; `crdsmith check --all` lists them\n", len(more)-i)
			break
		}
		fmt.Fprintf(out, "    %s: %s\n", text.Line(f.Position.String()), text.Line(f.Label()))
	}
}

// listTested says which fields have no proof, and why.
func (r *Report) listTested(out *strings.Builder, all bool) {
	byReason := map[string][]Field{}
	for _, f := range r.Fields {
		if f.Verdict == Tested {
			byReason[f.Reason] = append(byReason[f.Reason], f)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		fields := byReason[reason]
		fmt.Fprintf(out, "tested, not proved: %s\n", text.Line(reason))
		for i, f := range fields {
			if i == listed && !all {
				fmt.Fprintf(out, "    and %d more\n", len(fields)-i)
				break
			}
			fmt.Fprintf(out, "    %s (%s)\n", text.Line(f.Label()), text.Count(f.Tried, "value"))
		}
	}
}

// sourceLine returns the line at p, or nothing if the file can no longer be read.
func sourceLine(p Position) string {
	content, _ := os.ReadFile(p.Filename)
	lines := strings.SplitN(string(content), "\n", p.Line+1)
	if p.Line < 1 || p.Line > len(lines) {
		return ""
	}
	return text.Clip(strings.Join(strings.Fields(lines[p.Line-1]), " "), 200)
}

func manifest(object admit.Object) string {
	if object == nil {
		return ""
	}
	data, err := yaml.Marshal(object)
	if err != nil {
		return err.Error()
	}
	return string(data)
}
