package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/fix"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/memo"
)

// Version is one version of a CRD, as a rule examines it and reports on it. One goroutine uses it.
type Version struct {
	*model.Kind
	// Release is the oldest that the CRD is for.
	Release release.Release
	// Builder is there from NeedsManifests on, and Decoders for NeedsDecoders.
	Builder  *synth.Builder
	Decoders *Decoders

	checker *Checker
	// rule is the one that is running.
	rule *Rule
	// uncompilable is set if no server would take the schema, which the rule install reports.
	uncompilable bool
	// lenient judge as older servers do. Few kinds need one.
	lenient memo.Map[release.Release, *admit.Validator]

	found    []finding
	verdicts map[*model.Node]report.Field
}

// finding is a finding with the node at which waivers are looked for, and the rule that made it.
// One of an earlier stage has neither.
type finding struct {
	report.Finding
	node *model.Node
	by   *Rule
}

func newVersion(c *Checker, kind *model.Kind) *Version {
	return &Version{Kind: kind, Release: c.in.Release, checker: c, verdicts: map[*model.Node]report.Field{}}
}

// prepare readies v for a rule, and reports whether it can have what it needs.
func (v *Version) prepare(rule *Rule, decoders *Decoders) bool {
	v.rule, v.Decoders = rule, decoders
	if rule.Needs == NeedsModel {
		return true
	}
	if v.Served && v.Builder == nil && !v.uncompilable {
		var err error
		v.Builder, err = synth.New(v.Kind, release.Newest)
		v.uncompilable = err != nil
	}
	return v.Builder != nil
}

// Site returns the declaration at which the authors can mend n. Its methods word the fixes.
func (v *Version) Site(n *model.Node) fix.Site {
	in := &v.checker.in
	return fix.Source{Owns: in.Owns, Generated: in.Generated, Hardened: in.Hardened, Rule: v.rule.Name}.At(n)
}

// Report records a finding about n. Unless f says otherwise, it is an error of the running rule,
// at the nearest declaration of the authors' own, and its message is its cause.
func (v *Version) Report(n *model.Node, f report.Finding) {
	f.Rule = cmp.Or(f.Rule, v.rule.Name)
	f.Place = v.place(n)
	f.Pos = cmp.Or(f.Pos, v.Site(n).Pos())
	f.Cause = cmp.Or(f.Cause, f.Message)
	v.found = append(v.found, finding{f, n, v.rule})
}

// ReportSetting is Report for a fault in one keyword or CEL rule of n. It points at the marker that
// set it. If there is none and the CRD was read from a file, a note says where it is in that file.
func (v *Version) ReportSetting(n *model.Node, setting model.Setting, f report.Finding) {
	f.Pos = cmp.Or(f.Pos, v.Site(n).Origin(setting))
	files := v.checker.in.CRDFiles
	if _, marked := n.Origin(setting); files != nil && !marked {
		written := files.NodePos(v.Kind, n, cmp.Or(setting.Keyword, "x-kubernetes-validations"))
		f.Advice = strings.TrimPrefix(f.Advice+"; no marker sets this: it is at "+report.Position(written), "; ")
	}
	v.Report(n, f)
}

// Findings returns what some rules have reported about n so far.
func (v *Version) Findings(n *model.Node, rules ...string) (found report.List) {
	for _, f := range v.found {
		if f.node == n && slices.Contains(rules, f.Rule) {
			found = append(found, f.Finding)
		}
	}
	return found
}

// File returns the name of the file that the CRD was read from, or "" if it was made from markers.
func (v *Version) File() string {
	if files := v.checker.in.CRDFiles; files != nil {
		return files.NodePos(v.Kind, v.Root, "").Filename
	}
	return ""
}

// Judge records what is known about one piece of code that reads n. The worst verdict is the field's.
func (v *Version) Judge(n *model.Node, field report.Field) {
	earlier, judged := v.verdicts[n]
	if judged && field.Verdict == report.Proved {
		return
	}
	// A release proves the field only if it does so for each piece of code.
	if judged && earlier.Verdict != report.Proved && earlier.ProvedFrom != field.ProvedFrom {
		earlier.ProvedFrom, field.ProvedFrom = "", ""
	}
	switch {
	case earlier.Verdict == report.Unsafe:
		field = earlier
	case field.Verdict == report.Tested:
		field.Tried += earlier.Tried
	}
	field.Place = v.place(n)
	v.verdicts[n] = field
}

// fields returns the verdicts on the leaves, and on the other nodes that are not proved.
func (v *Version) fields() (fields []report.Field) {
	for n := range v.Root.All() {
		if field, judged := v.verdicts[n]; judged && (n.IsLeaf() || field.Verdict != report.Proved) {
			fields = append(fields, field)
		}
	}
	return fields
}

func (v *Version) place(n *model.Node) report.Place {
	return report.Place{Group: v.Group, Kind: v.Name, Version: v.Version, Path: n.Path.String()}
}
