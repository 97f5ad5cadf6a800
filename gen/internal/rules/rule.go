// Package rules is the core of `crdsmith check`: what a rule is, what it gets to see, and how rules
// are run and waived. Each rule is a package below this one, and package all lists them.
//
// A proof only ever clears a field or suggests candidates. Every error about a value is confirmed on
// a whole manifest, by the apiserver's validation (Version.Admit) and by the API's own compiled
// decoders (Decoders).
package rules

import (
	"fmt"
	"iter"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Rule looks for one sort of fault.
type Rule struct {
	// Name is how findings and waivers refer to the rule.
	Name string
	// Summary is one plain sentence, for the help, SARIF and the docs.
	Summary string
	// Examples are for SARIF and the table in docs/check.md, in Markdown.
	Examples string

	Needs Needs
	// Masks is set if an error of this rule may keep other rules from seeing a kind's faults. The
	// kind's unused waivers are then not reported.
	Masks bool
	// Run is called once for each CRD, and for several CRDs at a time. It runs after the rules that
	// stand before it in the list.
	Run func(*Pass)
}

// Needs says what has to be compiled for a rule. Each level includes those before it.
type Needs int

// The levels.
const (
	// NeedsModel is for a rule that only reads schemas, Go types and markers. Nothing is compiled.
	NeedsModel Needs = iota
	// NeedsManifests is for a rule that builds witnesses, with Version.Admit or Version.Builder.
	NeedsManifests
	// NeedsDecoders is for a rule that runs the API's own Go code, with Version.Decoders.
	NeedsDecoders
	// NeedsConversions is for a rule that runs the conversions between versions, with Pass.Converter.
	NeedsConversions
)

// Describe returns what a report says of each rule.
func Describe(list []*Rule) (described []report.Rule) {
	for _, rule := range list {
		described = append(described, report.Rule{Name: rule.Name, Summary: rule.Summary, Examples: rule.Examples})
	}
	return described
}

// Pass is one rule's look at one CRD.
type Pass struct {
	// Resource is the CRD with all its versions, and Group is every CRD of its API group.
	Resource *model.Resource
	Group    []*model.Resource
	// Versions are those to report on: the user asked for them, and they have a Go type. A rule that
	// needs more than the model gets only those that are served, and whose schema compiles.
	Versions []*Version
	// Converter is there for NeedsConversions, if the CRD has a conversion.
	Converter *converter.Converter

	rule     *Rule
	progress func(string)
	stopped  func() bool
}

// Continue shows how far the rule has come, and reports false if the run is stopped.
func (p *Pass) Continue(progress string) bool {
	p.progress(progress)
	return !p.stopped()
}

// Nodes yields every node of each of Versions, parents first. It ends early if the run is stopped.
func (p *Pass) Nodes() iter.Seq2[*Version, *model.Node] {
	return func(yield func(*Version, *model.Node) bool) {
		for _, v := range p.Versions {
			nodes := slices.Collect(v.Root.All())
			for i, n := range nodes {
				p.progress(fmt.Sprintf("checking %s for %s: %d of %d fields", v.Name, p.rule.Name, i+1, len(nodes)))
				if p.stopped() || !yield(v, n) {
					return
				}
			}
		}
	}
}
