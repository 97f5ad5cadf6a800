package output

import (
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Drift describes each planned change as an error. For a file that is out of date, it shows the first difference.
func (p *Plan) Drift() (drift report.List) {
	add := func(pos token.Position, state, detail string) {
		message := "generated file " + state + "; run `crdsmith generate`" + detail
		drift = append(drift, report.Finding{Rule: report.Stale, Sort: state, Pos: pos, Message: message})
	}
	for _, name := range p.Update {
		pos := p.pos(name)
		var change string
		pos.Line, change = firstChange(p.stale[name], p.files[name])
		add(pos, "is out of date", change)
	}
	for _, name := range p.Create {
		add(p.pos(name), "is missing", "")
	}
	for _, name := range p.Remove {
		add(p.pos(name), "is left over", "")
	}
	return drift
}

const (
	// window is how many lines are searched for the end of a change. The search takes quadratic time.
	window = 200
	// maxChanged is how many lines of each side are shown, and maxWidth how much of each.
	maxChanged, maxWidth = 2, 160
)

// firstChange returns the line at which a file first differs from what is generated, and the change there as a diff.
func firstChange(onDisk, generated []byte) (line int, change string) {
	have := slices.Collect(strings.Lines(string(unixLines(onDisk))))
	want := slices.Collect(strings.Lines(string(unixLines(generated))))
	same := 0
	for same < min(len(have), len(want)) && have[same] == want[same] {
		same++
	}
	have, want = have[same:], want[same:]
	matcher := difflib.NewMatcherWithJunk(have[:min(len(have), window)], want[:min(len(want), window)], false, nil)
	for _, op := range matcher.GetOpCodes() {
		if op.Tag != 'e' {
			return same + op.I1 + 1, diffLines("-", have[op.I1:op.I2]) + diffLines("+", want[op.J1:op.J2])
		}
	}
	return same + 1, ""
}

func diffLines(sign string, lines []string) (diff string) {
	for _, line := range lines[:min(len(lines), maxChanged)] {
		diff += "\n" + sign + " " + text.Clip(strings.TrimSuffix(line, "\n"), maxWidth)
	}
	if len(lines) > maxChanged {
		diff += "\n" + sign + " ..."
	}
	return diff
}

// maxRemovals is how many removed files a brief summary names.
const maxRemovals = 8

// Summary describes the plan as done. It names each file that was removed or, if they are many and all is not set,
// the folders that held them.
func (p *Plan) Summary(all bool) (lines []string) {
	if all || len(p.Remove) <= maxRemovals {
		for _, name := range p.Remove {
			lines = append(lines, "removed "+name)
		}
	} else {
		lines = removalsByFolder(p.Remove)
	}
	for _, name := range p.Kept {
		lines = append(lines, "kept "+name+", which has the stamp but is no output; remove it if unused")
	}
	written := len(p.Create) + len(p.Update)
	return append(lines, fmt.Sprintf("generated files: %d written, %d removed, %d unchanged",
		written, len(p.Remove), len(p.files)-written))
}

func removalsByFolder(names []string) (lines []string) {
	byFolder := map[string][]string{}
	for _, name := range names {
		folder, _, _ := strings.Cut(name, "/")
		byFolder[folder] = append(byFolder[folder], name)
	}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		if within := byFolder[folder]; len(within) == 1 {
			lines = append(lines, "removed "+within[0])
		} else {
			lines = append(lines, fmt.Sprintf("removed %d files below %s", len(within), folder))
		}
	}
	return lines
}
