// Package derive makes cases from a schema alone. Each starts from a minimal
// valid object and changes one thing. It proposes values on both sides of every
// constraint, and more until each of its mutants is told apart; the offline
// apiserver decides which of them become cases.
package derive

import (
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutation"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
	"github.com/crdsmith/crdsmith/internal/text"
)

type (
	constraint = mutation.Constraint
	trial      = casebook.Trial
	entry      = casebook.Entry
)

// Cases adds the derived cases to a book that has its examples, and a gap for
// each constraint that lacks one. It warns where only an example can help.
func Cases(book *casebook.Book) (warnings report.List) {
	var visit func(n *model.Node)
	visit = func(n *model.Node) {
		constraints := mutation.Constraints(n)
		if len(constraints) > 0 || n.Parent == nil {
			d := &deriver{Book: book, node: n, constraints: constraints, warnings: &warnings}
			if !d.run() {
				return
			}
		}
		for _, child := range n.Fields {
			visit(child)
		}
		if n.Elem != nil {
			visit(n.Elem)
		}
	}
	visit(book.Kind().Root)
	return warnings
}

// deriver makes the cases of one node.
type deriver struct {
	*casebook.Book
	node        *model.Node
	constraints []constraint
	warnings    *report.List

	// usual is a value that is admitted.
	usual any
	// first is the case for it, until a constraint gives that a better name.
	first *entry
	// packed are admitted strings with room for a branch of one more pattern.
	packed []*probe
}

// run reports false if it finds no valid value, without which nothing below the node can be tested.
func (d *deriver) run() bool {
	n := d.node
	_, d.usual = d.Around(n)
	first := d.try(trial{Value: d.usual})
	if first == nil || !first.Reply.Admitted() {
		d.noValue(first)
		return false
	}
	first.Name, first.Pos = "admits "+d.describe(first), n.Pos
	d.first = first
	d.Add(first)
	for _, c := range d.constraints {
		switch c.Keyword {
		case mutation.Pattern:
			d.pattern(c)
		case mutation.Rule:
			d.rule(c)
		default:
			d.keyword(c)
		}
	}
	d.unsafe()
	return true
}

func (d *deriver) noValue(attempt *entry) {
	why := ""
	if attempt != nil {
		why = " (" + text.Clip(strings.Join(attempt.Reply.Lines(), "; "), 300) + ")"
	}
	d.Gap(d.node, "no derived case here or below: the search found no valid value")
	if !slices.ContainsFunc(d.Entries(d.node), admitted) {
		d.warnings.Warnf(d.node.Pos, "found no valid value for %s%s, so it gets no derived cases; add an example: +crdsmith:admit:value=...", d.Where(d.node), why)
	}
}

// maxBytes keeps a case well inside the 1.5 MiB that etcd takes.
const maxBytes = 1100 << 10

// try returns nil for a trial that cannot be a case whatever it expects.
func (d *deriver) try(t trial) *entry {
	sent := t
	if d.node.Parent == nil {
		sent.Value = casebook.Overlay(d.Minimal(), t.Value.(cases.Object))
		if t.Old != nil {
			sent.Old = casebook.Overlay(d.Minimal(), t.Old.(cases.Object))
		}
	}
	e, err := d.Try(d.node, sent)
	if err != nil || e.Size() > maxBytes {
		return nil
	}
	// The server runs rules after a pattern has failed. Without such values, the pattern would go untested.
	mismatch := cases.Expectation{Path: e.Path, Refusal: wordings[mutation.Pattern]}
	e.Unguarded = slices.ContainsFunc(e.Reply.Causes, cases.Cause.RuleFailed)
	if e.Unguarded && !slices.ContainsFunc(e.Reply.Causes, mismatch.Matches) {
		return nil
	}
	e.Trial = t
	return e
}

func (d *deriver) describe(e *entry) string { return casebook.Describe(e.Trial, d.usual) }

// offer returns the case that a trial makes for c: admitted, or refused by c. Otherwise it returns nil.
func (d *deriver) offer(c constraint, t trial) *entry {
	e := d.try(t)
	if e == nil {
		return nil
	}
	verb := " admits "
	if !e.Reply.Admitted() {
		if verb = " refuses "; !blame(c, e) {
			return nil
		}
	}
	e.Name, e.Pos = label(c)+verb+d.describe(e), c.Pos()
	return e
}

// best returns the first case that wanted accepts and that nothing but c refuses, or failing that, the first it accepts.
func (d *deriver) best(c constraint, trials []trial, wanted func(*entry) bool) *entry {
	return d.bestOf(c, trials, func(trial) bool { return true }, wanted)
}

// bestOf is best among the trials that are worth sending.
func (d *deriver) bestOf(c constraint, trials []trial, worth func(trial) bool, wanted func(*entry) bool) (fallback *entry) {
	for _, t := range trials {
		if !worth(t) {
			continue
		}
		switch e := d.offer(c, t); {
		case e == nil || !wanted(e):
		case len(objections(e)) <= 1:
			return e
		case fallback == nil:
			fallback = e
		}
	}
	return fallback
}

func admitted(e *entry) bool { return e.Reply.Admitted() }

func refused(e *entry) bool { return !e.Reply.Admitted() }

// keep adds the best case among the values, if there is one.
func (d *deriver) keep(c constraint, wanted func(*entry) bool, values ...any) *entry {
	trials := make([]trial, len(values))
	for i, value := range values {
		trials[i].Value = value
	}
	e := d.best(c, trials, wanted)
	if e != nil && !d.Add(e) && d.first != nil && d.first.Same(e) {
		d.first.Name, d.first.Pos, d.first = e.Name, e.Pos, nil
	}
	return e
}
