package score

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutant"
	"github.com/crdsmith/crdsmith/gen/internal/suite/tablefile"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/memo"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
	"github.com/crdsmith/crdsmith/internal/suiterun/pin"
)

// row is a row of the table, ready to send.
type row struct {
	write request.Write
	want  cases.Expectation
	// value is what the row puts at node.
	node  *model.Node
	value any
	// leftOut is set for a derived case when only the examples count.
	leftOut bool
	// matchesOutsideDetail is set if the expected words stand in what the server puts before a rule's or keyword's
	// own message, such as the quoted value. The refusal of any rule could then have them.
	matchesOutsideDetail bool
}

func (r *row) failsOn(v *admit.Validator) bool {
	reply, err := v.Send(r.write)
	return err != nil || r.want.Judge(reply) != nil
}

// runner runs the rows of one kind against its mutants. It is safe for concurrent use.
type runner struct {
	kind *model.Kind
	// reaching has the rows whose objects, with their defaults, hold a value of a node.
	reaching map[*model.Node][]*row
	// originals has the slice of each constraint without any change.
	originals memo.Fallible[constraint.Constraint, *admit.Validator]
}

// newRunner also names the rows and the pins that fail on the schema as it is.
func newRunner(s Subject, examplesOnly bool) (_ *runner, failing []string, _ error) {
	original, err := strictValidator(s.Kind.CRD, s.Kind)
	if err != nil {
		return nil, nil, err
	}
	run := &runner{kind: s.Kind, reaching: map[*model.Node][]*row{}}
	for _, field := range s.Suite.Fields {
		for _, c := range field.Cases {
			r, passes := newRow(s, &field, &c, original)
			if !passes {
				failing = append(failing, fmt.Sprintf("%q at %s", c.Name, field.Path))
				continue
			}
			r.leftOut = examplesOnly && !tablefile.IsExample(&c)
			run.index(r, s.Kind.Root, r.write.Object)
			if r.write.Old != nil {
				run.index(r, s.Kind.Root, r.write.Old)
			}
		}
	}
	for _, path := range pin.Broken(s.Kind.CRD, s.Kind.Version, s.Suite.Pins) {
		failing = append(failing, "the pin of "+cmp.Or(path, "the object"))
	}
	return run, failing, nil
}

// newRow reports false if the row does not pass on the original schema.
func newRow(s Subject, field *table.Field, c *table.Case, original *admit.Validator) (*row, bool) {
	write, want, err := cases.Build(s.Suite, field, c)
	if err != nil {
		return nil, false
	}
	reply, err := original.Send(write)
	if err != nil || want.Judge(reply) != nil {
		return nil, false
	}
	r := &row{write: write, want: want, node: s.Kind.Root.At(want.Path)}
	r.value, _ = want.Path.Get(write.Object)
	r.matchesOutsideDetail = slices.ContainsFunc(reply.Causes, func(cause refusal.Cause) bool {
		inDetail := strings.Contains(cause.Detail+"\n", want.Refusal)
		return cause.Reason == metav1.CauseTypeFieldValueInvalid && want.Matches(cause) && !inDetail
	})
	return r, true
}

// index lists a row under each node that has a part of value, which is a value of top.
func (run *runner) index(r *row, top *model.Node, value any) {
	for n, part := range top.Values(value) {
		if rows := run.reaching[n]; len(rows) == 0 || rows[len(rows)-1] != r {
			run.reaching[n] = append(rows, r)
		}
		object, isObject := part.(request.Object)
		for _, field := range n.Fields {
			if isObject && object[field.Name] == nil && field.Schema.Default != nil {
				run.index(r, field, model.Decode(*field.Schema.Default))
			}
		}
	}
}

// rowsFor returns the rows that a mutant can affect. The likely ones to kill it are those about its own node,
// except for strings on which a changed pattern agrees with the original.
func (run *runner) rowsFor(m mutant.Mutant) (likely, unlikely []*row) {
	changed := m.Node
	if m.Keyword == constraint.Required {
		changed = m.Node.Parent
	}
	var elsewhere []*row
	for _, r := range run.reaching[changed] {
		s, isString := r.value.(string)
		switch {
		case r.node != m.Node:
			elsewhere = append(elsewhere, r)
		case m.Regexp != nil && isString && !m.Regexp.Differs(s):
			unlikely = append(unlikely, r)
		default:
			likely = append(likely, r)
		}
	}
	return likely, append(unlikely, elsewhere...)
}
