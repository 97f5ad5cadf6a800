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

	"github.com/crdsmith/crdsmith/internal/text"
)

// maxListed is how many further places of one problem the text names, unless it is asked for all.
const maxListed = 8

// WriteText writes each problem once, with the places that share its cause, and then the summary.
func (r *Report) WriteText(w io.Writer, all bool) error {
	var out strings.Builder
	causes := r.Findings.byCause()
	for _, same := range causes {
		described := Finding{Severity: same[0].Severity, Pos: same[0].Pos, Message: describe(same, all)}
		out.WriteString(strings.ReplaceAll(described.String(), "\n\t", "\n    ") + "\n\n")
	}
	r.listTested(&out, all)
	for _, skipped := range r.Skipped {
		fmt.Fprintf(&out, "skipped %s\n", text.Line(skipped))
	}
	out.WriteString(r.Summary().String())
	if len(causes) < len(r.Findings) {
		fmt.Fprintf(&out, " (%s)", text.Count(len(causes), "cause"))
	}
	_, err := fmt.Fprintln(w, out.String())
	return err
}

// Described returns one plain finding for each cause in l, to be printed among others. The message
// of an error has the witness and the fix, and that of a warning is one line.
func (l List) Described() (described List) {
	for _, same := range l.byCause() {
		first := same[0]
		if first.Severity == Error {
			described.Errorf(first.Pos, "%s", describe(same, false))
			continue
		}
		line, _, _ := strings.Cut(first.headline(), "\n")
		if len(same) > 1 {
			line += " (and in " + text.Count(len(same)-1, "more place") + ")"
		}
		described = append(described, Finding{Severity: Warning, Pos: first.Pos, Message: line, Sort: first.Rule})
	}
	return described
}

// byCause groups the findings that are one problem, in the order in which each problem first appears.
func (l List) byCause() []List { return l.GroupBy(func(f Finding) string { return f.Cause }) }

// GroupBy groups the findings of one rule and severity that have the same cause, as the caller defines that.
func (l List) GroupBy(cause func(Finding) string) (groups []List) {
	type key struct {
		rule, cause string
		severity    Severity
	}
	index := map[key]int{}
	for _, f := range l {
		k := key{f.Rule, cause(f), f.Severity}
		if _, ok := index[k]; !ok {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], f)
	}
	return groups
}

func (f Finding) headline() string { return "[" + f.Rule + "] " + f.before(f.Message) }

// describe writes the first of some findings of one cause in full, and then the places of the rest.
func describe(same List, all bool) string {
	var out strings.Builder
	f := same[0]
	fmt.Fprintln(&out, f.headline())
	writeSection(&out, fmt.Sprintf("%d |", f.Pos.Line), sourceLine(f.Pos))
	for _, other := range f.Others {
		writeSection(&out, "also:", other.Message)
	}
	writeSection(&out, "stored object:", manifest(f.OldObject))
	label, where := "witness", ":"
	if f.ViaObject != nil {
		label = "second update"
	}
	if f.Subresource != "" {
		where = ", written to /" + f.Subresource + ":"
	}
	writeSection(&out, "first update"+where, manifest(f.ViaObject))
	writeSection(&out, label+where, manifest(f.Object))
	writeSection(&out, "edited in "+f.ToVersion+" to:", manifest(f.Edited))
	if f.At == f.Pos || f.At.Filename == "" {
		writeSection(&out, "fix:", f.Fix)
	} else {
		writeSection(&out, "fix, at "+Position(f.At)+":", f.Fix)
	}
	for _, replaced := range f.Replaces {
		writeSection(&out, "in place of:", Position(replaced))
	}
	writeSection(&out, "note:", f.Advice)
	out.WriteString(same[1:].Places("check", all))
	return strings.TrimSuffix(out.String(), "\n")
}

// writeSection puts one line after its label, and several lines below it.
func writeSection(out *strings.Builder, label, body string) {
	body = strings.TrimSuffix(body, "\n")
	switch {
	case strings.Contains(body, "\n"):
		fmt.Fprintf(out, "%s\n    %s\n", label, strings.ReplaceAll(body, "\n", "\n    "))
	case body != "":
		fmt.Fprintf(out, "%s %s\n", label, body)
	}
}

// Places returns the lines that name the further places of a cause, in the text of a command.
func (l List) Places(command string, all bool) string {
	if len(l) == 0 {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "the same cause in %s:\n", text.Count(len(l), "more place"))
	for i, f := range l {
		if i == maxListed && !all {
			fmt.Fprintf(&out, "    and %d more; `crdsmith %s --all` lists them\n", len(l)-i, command)
			break
		}
		fmt.Fprintf(&out, "    %s: %s\n", text.Line(Position(f.Pos)), text.Line(f.Label()))
	}
	return out.String()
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
			if i == maxListed && !all {
				fmt.Fprintf(out, "    and %d more\n", len(fields)-i)
				break
			}
			fmt.Fprintf(out, "    %s (%s)\n", text.Line(f.Label()), text.Count(f.Tried, "value"))
		}
	}
}

// sourceLine returns the line at pos, or nothing if the file cannot be read.
func sourceLine(pos token.Position) string {
	content, _ := os.ReadFile(pos.Filename)
	lines := strings.SplitN(string(content), "\n", pos.Line+1)
	if pos.Line < 1 || pos.Line > len(lines) {
		return ""
	}
	return text.Clip(strings.Join(strings.Fields(lines[pos.Line-1]), " "), 200)
}

func manifest(object map[string]any) string {
	if object == nil {
		return ""
	}
	data, err := yaml.Marshal(object)
	if err != nil {
		return err.Error()
	}
	return string(data)
}
