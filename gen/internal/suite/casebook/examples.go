package casebook

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/text"
)

// AddExamples adds a case for each admit or refuse marker that holds, and reports each other one.
func (b *Book) AddExamples() (problems report.List) {
	for n := range b.Kind().Root.All() {
		for _, m := range n.Markers {
			example, ok := exampleIn(m)
			if !ok {
				continue
			}
			c, err := b.tryExample(n, example)
			if err != nil {
				problems.Errorf(m.Pos, "example at %s: %v", b.Where(n), err)
				continue
			}
			c.Pos = m.Pos
			b.Add(c)
		}
	}
	return problems
}

// HasExamples reports whether the kind has any admit or refuse marker.
func HasExamples(kind *model.Kind) bool {
	for n := range kind.Root.All() {
		for _, m := range n.Markers {
			if _, ok := exampleIn(m); ok {
				return true
			}
		}
	}
	return false
}

// exampleIn gives both markers one type: an admit marker comes back as a refuse marker with no message.
func exampleIn(m model.Marker) (marker.Refuse, bool) {
	if example, ok := m.Value.(marker.Admit); ok {
		return marker.Refuse{Name: example.Name, Value: example.Value, Old: example.Old}, true
	}
	example, ok := m.Value.(marker.Refuse)
	return example, ok
}

func (b *Book) tryExample(n *model.Node, example marker.Refuse) (*Case, error) {
	candidate, err := candidateOf(n, example)
	if err != nil {
		return nil, err
	}
	c, err := b.Try(n, candidate)
	if err != nil {
		return nil, err
	}
	c.Example = true
	c.Refusal = example.Message
	c.At = example.Field
	if err := c.Judge(c.Reply); err != nil {
		return nil, fmt.Errorf("%w, but %s", err, c.outcome())
	}
	verb := "admits "
	if example.Message != "" {
		verb = "refuses "
	}
	c.Name = verb + cmp.Or(text.Line(example.Name), Describe(candidate, b.Value(n)))
	return c, nil
}

func candidateOf(n *model.Node, example marker.Refuse) (candidate synth.Candidate, err error) {
	candidate.Value, err = synth.Parse(n, example.Value)
	if err != nil {
		return candidate, fmt.Errorf("value: %w", err)
	}
	if example.Old == nil {
		return candidate, nil
	}
	candidate.Old, err = synth.Parse(n, *example.Old)
	if err != nil {
		return candidate, fmt.Errorf("old: %w", err)
	}
	if candidate.Old == nil {
		return candidate, errors.New("old: null is no value to update from; " +
			"to add a field, put the example on the object that holds it")
	}
	return candidate, nil
}

// outcome says what the server did with an example that does not hold. If it gave the author's message at
// another field, outcome also says how to mend the marker.
func (c *Case) outcome() string {
	if c.Reply.Admitted() {
		return "it is admitted"
	}
	said := "the server says: " + strings.Join(c.Reply.Lines(), "; ")
	for _, cause := range c.Reply.Causes {
		hasMessage := c.Refusal != "" && !cause.RuleFailed() && strings.Contains(cause.Message, c.Refusal)
		if !hasMessage || c.Matches(cause) || !cause.Location.HasPrefix(c.Path) {
			continue
		}
		below := cause.Location[len(c.Path):]
		if len(below) == 0 {
			return said + " (leave out field)"
		}
		return fmt.Sprintf("%s (add field=%q)", said, below.String())
	}
	return said
}
