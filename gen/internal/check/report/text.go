package report

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/internal/admit"
	"github.com/crdsmith/crdsmith/internal/text"
)

// listed is how many further places of one problem the text names, unless it is asked for all.
const listed = 8

// WriteText writes each problem once, with the places that share its cause, and then the summary.
func (r *Report) WriteText(w io.Writer, all bool) error {
	var out strings.Builder
	causes := describeAll(&out, r.Findings, all)
	r.listTested(&out, all)
	for _, skipped := range r.Skipped {
		fmt.Fprintf(&out, "skipped %s\n", text.Line(skipped))
	}
	out.WriteString(r.Summary().String())
	if causes < len(r.Findings) {
		fmt.Fprintf(&out, " (%s)", count(causes, "cause"))
	}
	_, err := fmt.Fprintln(w, out.String())
	return err
}

// WriteProblems writes the findings that keep accepts as WriteText does, and nothing else.
func (r *Report) WriteProblems(w io.Writer, keep func(Finding) bool) error {
	var out strings.Builder
	describeAll(&out, slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !keep(f) }), false)
	_, err := io.WriteString(w, out.String())
	return err
}

func describeAll(out *strings.Builder, findings []Finding, all bool) (causes int) {
	groups := group(findings)
	for _, same := range groups {
		describe(out, same[0])
		listPlaces(out, same[1:], all)
		out.WriteString("\n")
	}
	return len(groups)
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

func (p Place) String() string {
	return strings.Join(strings.Fields(p.Kind+" "+p.Version+" "+p.Path), " ")
}

// heading is the first line of a diagnostic, without its message.
func (f Finding) heading() string {
	parts := []string{f.Position.String(), string(f.Severity) + " [" + string(f.Rule) + "]", f.Place.String()}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

func describe(out *strings.Builder, f Finding) {
	section := func(label, body string) {
		if body = strings.TrimSuffix(body, "\n"); strings.Contains(body, "\n") {
			body = "\n" + body
		} else if body != "" {
			body = " " + body
		} else {
			return
		}
		fmt.Fprintf(out, "    %s%s\n", label, strings.ReplaceAll(text.Block(body), "\n", "\n        "))
	}
	fmt.Fprintf(out, "%s: %s\n", text.Line(f.heading()), strings.ReplaceAll(text.Block(f.Message), "\n", "\n    "))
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
	section("fix:", f.Fix)
	for _, replaced := range f.Replaces {
		section("in place of:", replaced.String())
	}
	section("note:", f.Advice)
}

func listPlaces(out *strings.Builder, more []Finding, all bool) {
	if len(more) == 0 {
		return
	}
	fmt.Fprintf(out, "    the same cause in %s:\n", count(len(more), "more place"))
	for i, f := range more {
		if i == listed && !all {
			fmt.Fprintf(out, "        and %d more; `crdsmith check --all` lists them\n", len(more)-i)
			break
		}
		fmt.Fprintf(out, "        %s: %s\n", text.Line(f.Position.String()), text.Line(f.Place.String()))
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
			fmt.Fprintf(out, "    %s (%s)\n", text.Line(f.Place.String()), count(f.Tried, "value"))
		}
	}
}

// sourceLine returns the line at p, or nothing if the file can no longer be read.
func sourceLine(p Position) string {
	const widest = 200
	content, _ := os.ReadFile(p.Filename)
	lines := strings.SplitN(string(content), "\n", p.Line+1)
	if p.Line < 1 || p.Line > len(lines) {
		return ""
	}
	line := []rune(strings.TrimSpace(lines[p.Line-1]))
	if len(line) > widest {
		return string(line[:widest]) + "..."
	}
	return string(line)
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
