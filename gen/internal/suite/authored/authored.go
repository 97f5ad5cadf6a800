// Package authored turns the admit and refuse markers of a kind into cases, and
// checks each on the offline apiserver.
package authored

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Collect adds a case for each example that holds, and reports each other one at its marker.
func Collect(book *casebook.Book) (problems report.List) {
	for n := range book.Kind().Root.All() {
		for _, m := range n.Markers {
			example, ok := read(m)
			if !ok {
				continue
			}
			entry, err := try(book, n, example)
			if err != nil {
				problems.Errorf(m.Pos, "example at %s: %v", book.Where(n), err)
				continue
			}
			entry.Pos = m.Pos
			book.Add(entry)
		}
	}
	return problems
}

// Has reports whether the kind has any example.
func Has(kind *model.Kind) bool {
	for n := range kind.Root.All() {
		for _, m := range n.Markers {
			if _, ok := read(m); ok {
				return true
			}
		}
	}
	return false
}

// read returns an example to admit as a refusal without a message.
func read(m model.Marker) (marker.Refuse, bool) {
	if admit, ok := m.Value.(marker.Admit); ok {
		return marker.Refuse{Name: admit.Name, Value: admit.Value, Old: admit.Old}, true
	}
	refuse, ok := m.Value.(marker.Refuse)
	return refuse, ok
}

func try(book *casebook.Book, n *model.Node, example marker.Refuse) (_ *casebook.Entry, err error) {
	var trial casebook.Trial
	if trial.Value, err = synth.Parse(n, example.Value); err != nil {
		return nil, fmt.Errorf("value: %w", err)
	}
	if example.Old != nil {
		if trial.Old, err = synth.Parse(n, *example.Old); err != nil {
			return nil, fmt.Errorf("old: %w", err)
		}
		if trial.Old == nil {
			return nil, errors.New("old: null is no value to update from; to add a field, put the example on the object that holds it")
		}
	}
	entry, err := book.Try(n, trial)
	if err != nil {
		return nil, err
	}
	entry.Refusal, entry.At = example.Message, example.Field
	if err := entry.Judge(entry.Reply); err != nil {
		return nil, fmt.Errorf("%w, but %s", err, outcome(entry))
	}
	verb := "admits "
	if example.Message != "" {
		verb = "refuses "
	}
	entry.Name = casebook.ExamplePrefix + verb + cmp.Or(text.Line(example.Name), casebook.Describe(trial, book.Value(n)))
	return entry, nil
}

// outcome says what the server did, and what the author may have meant.
func outcome(e *casebook.Entry) string {
	if e.Reply.Admitted() {
		return "it is admitted"
	}
	said := "the server says: " + strings.Join(e.Reply.Lines(), "; ")
	for _, c := range e.Reply.Causes {
		below, ok := strings.CutPrefix(cases.Dotted(c.Field), cases.Dotted(e.Path.String()))
		if ok && e.Refusal != "" && !e.Matches(c) && !c.RuleFailed() && strings.Contains(c.Message, e.Refusal) {
			if below = strings.TrimPrefix(below, "."); below == "" {
				return said + " (leave out field)"
			}
			return fmt.Sprintf("%s (add field=%q)", said, below)
		}
	}
	return said
}
