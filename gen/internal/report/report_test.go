package report

import (
	"encoding/json"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

// example returns a report on a file in a new working directory.
func example(t *testing.T) *Report {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile("my types.go", []byte("// +minimum=-1\n\tSize   uint\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	line := func(n int) token.Position {
		return token.Position{Filename: filepath.Join(dir, "my types.go"), Line: n, Column: 2}
	}
	size := Place{Kind: "Widget", Version: "v1", Path: "spec.size"}
	count := Place{Kind: "Widget", Version: "v1", Path: "spec.count"}
	r := &Report{
		Rules: []Rule{{"grave", "It breaks.", "a{2}"}, {"mild", "It bends.", ""}},
		Findings: List{
			{Rule: "grave", Severity: Warning, Pos: line(1), Message: "see [this](that){3}"},
			{Rule: "mild", Pos: line(1), Place: count, Message: "bent", Remedy: Remedy{Fix: "straighten it"}},
			{Rule: "grave", Pos: line(3), Place: count, Message: "-1 <= 0", Cause: "uint"},
			{
				Rule: "grave", Pos: line(2), Place: size, Message: "-1 <= 0", Cause: "uint", Value: "-1",
				Witness: Witness{Object: map[string]any{"kind": "Widget", "size": -1}, Subresource: "status"},
				Remedy:  Remedy{Fix: "// +minimum=0", At: line(1), Replaces: []token.Position{line(1)}},
			},
		},
		Waived: List{{Rule: "mild", Place: size, Message: "bent", Reason: "on purpose"}},
		Fields: []Field{{Place: size, Verdict: Unsafe}, {Place: count, Verdict: Tested, Tried: 3, Reason: "custom"}},
	}
	r.Sort()
	return r
}

func TestTextDescribesEachCauseOnce(t *testing.T) {
	g := gomega.NewWithT(t)
	var out strings.Builder
	g.Expect(example(t).WriteText(&out, false)).To(gomega.Succeed())
	g.Expect(out.String()).To(gomega.Equal(`my types.go:2:2: [grave] Widget v1 spec.size: -1 <= 0
    2 | Size uint
    witness, written to /status:
        kind: Widget
        size: -1
    fix, at my types.go:1:2: // +minimum=0
    in place of: my types.go:1:2
    the same cause in 1 more place:
        my types.go:3:2: Widget v1 spec.count

my types.go:1:2: [mild] Widget v1 spec.count: bent
    1 | // +minimum=-1
    fix: straighten it

my types.go:1:2: warning: [grave] see [this](that){3}
    1 | // +minimum=-1

tested, not proved: custom
    Widget v1 spec.count (3 values)
2 fields: 0 proved, 1 tested, 1 unsafe; 3 errors, 1 warning, 1 waived (3 causes)
`))
}

func TestTextListsAFewPlacesUnlessAskedForAll(t *testing.T) {
	g := gomega.NewWithT(t)
	r := &Report{}
	for i := range maxListed + 3 {
		r.Findings = append(r.Findings, Finding{Place: Place{Path: fmt.Sprint("spec.f", i)}})
	}
	var few, all strings.Builder
	g.Expect(r.WriteText(&few, false)).To(gomega.Succeed())
	g.Expect(r.WriteText(&all, true)).To(gomega.Succeed())
	g.Expect(few.String()).To(gomega.ContainSubstring("spec.f8\n        and 2 more"))
	g.Expect(all.String()).To(gomega.ContainSubstring("spec.f10\n"))
}

func TestDescribedWarningsTakeOneLine(t *testing.T) {
	warnings := example(t).Findings.AsWarnings().Described()
	gomega.NewWithT(t).Expect(warnings[0].String()).To(gomega.Equal(
		"my types.go:2:2: warning: [grave] Widget v1 spec.size: -1 <= 0 (and in 1 more place)"))
}

func TestJSON(t *testing.T) {
	g := gomega.NewWithT(t)
	r := example(t)
	r.Findings = r.Findings[:1]
	var out strings.Builder
	g.Expect(r.WriteJSON(&out)).To(gomega.Succeed())
	g.Expect(out.String()).To(gomega.ContainSubstring("-1 <= 0"))
	g.Expect(out.String()).To(gomega.MatchJSON(`{
		"findings": [{"rule": "grave", "severity": "error", "kind": "Widget", "version": "v1", "path": "spec.size",
			"value": "-1", "object": {"kind": "Widget", "size": -1}, "subresource": "status",
			"position": "my types.go:2:2", "message": "-1 <= 0", "cause": "uint",
			"fix": "// +minimum=0", "fixPosition": "my types.go:1:2", "replaces": ["my types.go:1:2"]}],
		"waived": [{"rule": "mild", "severity": "error", "kind": "Widget", "version": "v1", "path": "spec.size",
			"value": "", "object": {}, "position": "", "message": "bent", "fix": "", "cause": "",
			"reason": "on purpose"}],
		"fields": [
			{"kind": "Widget", "version": "v1", "path": "spec.count", "verdict": "tested",
				"tried": 3, "reason": "custom"},
			{"kind": "Widget", "version": "v1", "path": "spec.size", "verdict": "unsafe"}],
		"summary": {"proved": 0, "tested": 1, "unsafe": 1, "errors": 1, "warnings": 0, "waived": 1}}`))

	out.Reset()
	g.Expect(new(Report).WriteJSON(&out)).To(gomega.Succeed())
	g.Expect(out.String()).NotTo(gomega.ContainSubstring("null"))
}

func TestSARIF(t *testing.T) {
	g := gomega.NewWithT(t)
	var out strings.Builder
	g.Expect(example(t).WriteSARIF(&out, "v1.2.3")).To(gomega.Succeed())
	var log sarifLog
	g.Expect(json.Unmarshal([]byte(out.String()), &log)).To(gomega.Succeed())
	run := log.Runs[0]
	g.Expect(run.Tool.Driver.Rules).To(gomega.HaveLen(2))
	g.Expect(run.Tool.Driver.Rules[0].FullDescription.Text).To(gomega.Equal("It breaks. Examples: a{{2}}."))
	g.Expect(run.Tool.Driver.Rules[1].Help.Text).To(gomega.HavePrefix("It bends. The message"))
	g.Expect(run.Results).To(gomega.HaveLen(4), "the waived finding is left out")
	g.Expect(run.Results[0].PartialFingerprints).To(gomega.HaveKey("primaryLocationLineHash"))
	g.Expect(run.Results[0].Locations[0].PhysicalLocation.ArtifactLocation.URI).To(gomega.Equal("my%20types.go"))
	g.Expect(run.Results[0].PartialFingerprints).NotTo(gomega.Equal(run.Results[1].PartialFingerprints))
	g.Expect(run.Results[3].Level).To(gomega.Equal(Warning))
	g.Expect(run.Results[3].Message.Text).To(gomega.Equal(`see [this\](that){{3}}`))

	out.Reset()
	g.Expect(example(t).WriteSARIFWithWaived(&out, "v1.2.3")).To(gomega.Succeed())
	g.Expect(json.Unmarshal([]byte(out.String()), &log)).To(gomega.Succeed())
	g.Expect(log.Runs[0].Results[4].Suppressions).To(gomega.Equal([]sarifSuppression{{"external", "on purpose"}}))
}

func TestListPrintsInSourceOrderWithoutRepeats(t *testing.T) {
	g := gomega.NewWithT(t)
	line := func(n int) token.Position { return token.Position{Filename: "a.go", Line: n, Column: 1} }
	var l List
	l.Warnf(line(10), "two\nlines")
	g.Expect(l.Err()).To(gomega.Succeed())
	l.Errorf(token.Position{}, "no \x1b[1mplace")
	for _, version := range []string{"v1", "v2"} {
		place := Place{Kind: "Widget", Version: version, Path: "spec"}
		l = append(l, Finding{Pos: line(9), Place: place, Message: "shared"})
	}
	g.Expect(l.Err()).To(gomega.MatchError(
		"no \\x1b[1mplace\na.go:9:1: Widget spec: shared\na.go:10:1: warning: two\n\tlines"))
}

// The cache of generate stores findings as plain JSON.
func TestFindingsCanBeStored(t *testing.T) {
	g := gomega.NewWithT(t)
	findings := example(t).Findings[1:]
	data, err := json.Marshal(findings)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	var stored List
	g.Expect(json.Unmarshal(data, &stored)).To(gomega.Succeed())
	g.Expect(stored).To(gomega.Equal(findings))
}

func TestSpellAndQuote(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(Spell("a\n")).To(gomega.Equal("a\n"))
	g.Expect(Quote("a\n")).To(gomega.Equal(`"a\n"`))
	g.Expect(Spell([]any{"<", 1})).To(gomega.Equal(`["<",1]`))
	g.Expect(Quote(strings.Repeat("é", 100))).To(gomega.HaveSuffix(`" (100 characters)`))
}
