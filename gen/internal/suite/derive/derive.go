package derive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutant"
	"github.com/crdsmith/crdsmith/internal/memo"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Cases adds the derived cases to a book that has its examples, and a gap for each constraint that lacks one.
// It warns where only an example can help.
func Cases(book *casebook.Book) report.List { return casesFrom(book, book.Kind().Root) }

// casesFrom derives the cases of n and of all below it.
func casesFrom(book *casebook.Book, n *model.Node) report.List {
	if !book.Scope.Enters(n) {
		return nil
	}
	d := &deriver{book: book, node: n, constraints: mutant.Constraints(n)}
	if len(book.Scope.Constraints(n)) > 0 || n.Parent == nil {
		if !d.findUsual() {
			return d.warnings
		}
		d.run()
	}
	warnings := d.warnings
	for _, field := range n.Fields {
		warnings = append(warnings, casesFrom(book, field)...)
	}
	if n.Elem != nil {
		warnings = append(warnings, casesFrom(book, n.Elem)...)
	}
	return warnings
}

// deriver makes the cases of one node.
type deriver struct {
	book        *casebook.Book
	node        *model.Node
	constraints []constraint.Constraint
	warnings    report.List

	// usual is a value that is admitted.
	usual any
	// usualCase sends it. It is set to nil once a constraint has given that case a better name.
	usualCase *casebook.Case
	// hosts are the cases that a later pattern may be packed into.
	hosts []*stringCase
	// sent has the case of each candidate so far, by its JSON.
	sent memo.Map[string, *casebook.Case]
	// ruleFields has where the server reports each rule, by its fieldPath.
	ruleFields memo.Fallible[string, string]
}

// findUsual reports false if it finds no valid value, without which nothing at or below the node can be tested.
func (d *deriver) findUsual() bool {
	_, d.usual = d.book.Around(d.node)
	tc := d.try(synth.Candidate{Value: d.usual})
	if tc == nil || isRefused(tc) {
		d.reportNoValue(tc)
		return false
	}
	tc.Name = "admits " + d.describe(tc)
	tc.Pos = d.node.Pos
	d.usualCase = tc
	d.book.Add(tc)
	return true
}

func (d *deriver) reportNoValue(attempt *casebook.Case) {
	d.gap("no derived case here or below: the search found no valid value")
	if slices.ContainsFunc(d.book.Cases[d.node], isAdmitted) {
		return // the author has given an example
	}
	why := ""
	if attempt != nil {
		why = " (" + text.Clip(strings.Join(attempt.Reply.Lines(), "; "), 300) + ")"
	}
	d.warnings.Warnf(d.node.Pos,
		"found no valid value for %s%s, so it gets no derived cases; add an example: +crdsmith:admit:value=...",
		d.book.Where(d.node), why)
}

// run makes the cases of each constraint in scope. For one that adds no admitted case, that of the usual value serves.
func (d *deriver) run() {
	for _, c := range d.book.Scope.Constraints(d.node) {
		switch c.Keyword {
		case constraint.Type:
			d.wrongType(c)
		case constraint.Required:
			d.required(c)
		case constraint.Default:
			d.stored(c, synth.Candidate{Missing: true}, "default is applied")
		case constraint.Nullable:
			d.stored(c, synth.Candidate{Value: nil}, "nullable admits null")
		case constraint.Enum:
			d.enum(c)
		case constraint.Format:
			d.keepRefused(c, "it takes each malformed text that was tried", "not valid!", "a b", "1", "")
		case constraint.Minimum, constraint.Maximum:
			d.bound(c)
		case constraint.MultipleOf:
			d.multiple(c)
		case constraint.MinLength, constraint.MaxLength:
			d.length(c)
		case constraint.MinItems, constraint.MaxItems, constraint.MinProperties, constraint.MaxProperties:
			d.count(c)
		case constraint.ListType:
			d.duplicate(c)
		case constraint.Pattern:
			d.pattern(c)
		case constraint.Rule:
			d.rule(c)
		default:
			d.gap("%s has no case: none is derived for this keyword", c)
		}
	}
	d.unsafeValues()
}

// gap records why a constraint lacks a case.
func (d *deriver) gap(format string, args ...any) {
	d.book.Gaps[d.node] = append(d.book.Gaps[d.node], fmt.Sprintf(format, args...))
}

func (d *deriver) describe(tc *casebook.Case) string { return casebook.Describe(tc.Candidate, d.usual) }
