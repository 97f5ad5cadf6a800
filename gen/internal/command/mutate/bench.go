package mutate

import (
	"fmt"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/mutation"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
	"github.com/crdsmith/crdsmith/internal/suiterun/offline"
)

// row is a case, ready to send.
type row struct {
	write cases.Write
	want  cases.Expectation
	// node is where the case puts its value, and value that.
	node  *model.Node
	value any
	// counts is false for a case that is left out of the run.
	counts bool
	// loose is set if the refusal is also found before an error's own message, as in its value.
	loose bool
}

func (r *row) fails(v *admit.Validator) bool {
	reply, err := offline.Send(v, r.write)
	return err != nil || r.want.Judge(reply) != nil
}

// bench runs the cases of one kind against its mutants. It is safe for concurrent use.
type bench struct {
	kind *model.Kind
	// reaching has the rows whose object, with its defaults, holds a value of a node.
	reaching map[*model.Node][]*row
	// baselines has for each constraint a func() (*admit.Validator, error): its slice, unchanged.
	baselines sync.Map
}

// newBench also returns the cases that fail on the schema as it is.
func newBench(s Subject, examplesOnly bool) (*bench, report.List, error) {
	whole, err := admit.New(s.Kind.CRD, s.Kind.Version, release.Newest)
	if err != nil {
		return nil, nil, err
	}
	b := &bench{kind: s.Kind, reaching: map[*model.Node][]*row{}}
	var failing []string
	for _, field := range s.Suite.Fields {
		for _, c := range field.Cases {
			r := &row{counts: !examplesOnly || strings.HasPrefix(c.Name, casebook.ExamplePrefix)}
			if r.write, r.want, err = cases.Build(s.Suite, &field, &c); err != nil || r.fails(whole) {
				failing = append(failing, fmt.Sprintf("%q at %s", c.Name, field.Path))
				continue
			}
			reply, _ := offline.Send(whole, r.write)
			r.loose = slices.ContainsFunc(reply.Causes, func(c cases.Cause) bool {
				return c.Reason == metav1.CauseTypeFieldValueInvalid && r.want.Matches(c) && !strings.Contains(c.Detail+"\n", r.want.Refusal)
			})
			r.node = find(s.Kind.Root, r.want.Path)
			r.value, _ = r.want.Path.Get(r.write.Object)
			for _, object := range []cases.Object{r.write.Old, r.write.Object} {
				if object != nil {
					b.index(r, s.Kind.Root, object)
				}
			}
		}
	}
	var stale report.List
	if len(failing) > 0 {
		stale.Errorf(token.Position{Filename: s.File, Line: 1, Column: 1},
			"the table is out of date, so run crdsmith generate: without any mutation, %s fails, and %d more", failing[0], len(failing)-1)
	}
	return b, stale, nil
}

func find(n *model.Node, path location.Location) *model.Node {
	for _, step := range path {
		if n != nil && n.Elem != nil {
			n = n.Elem
		} else if n != nil {
			n = n.Child(step.Name)
		}
	}
	return n
}

func (b *bench) index(r *row, n *model.Node, value any) {
	if rows := b.reaching[n]; len(rows) == 0 || rows[len(rows)-1] != r {
		b.reaching[n] = append(rows, r)
	}
	object, _ := value.(cases.Object)
	items, _ := value.([]any)
	for _, field := range n.Fields {
		inner, ok := object[field.Name]
		if inner == nil && object != nil && field.Schema.Default != nil {
			inner, ok = synth.Decode(*field.Schema.Default), true
		}
		if ok {
			b.index(r, field, inner)
		}
	}
	if n.Elem != nil {
		for _, element := range slices.AppendSeq(slices.Clip(items), maps.Values(object)) {
			b.index(r, n.Elem, element)
		}
	}
}

// try settles one mutant. Compiling all of a kind's rules for each would take
// minutes, so it first runs the cases on a slice: the mutant with no rule but the one changed.
func (b *bench) try(m mutation.Mutant) (outcome, error) {
	near, far := b.rows(m)
	sliced, err := b.compile(m, m.Schema(), false)
	if err != nil {
		return outcome{}, err
	}
	killedAmong := func(rows []*row, counting bool) bool {
		return slices.ContainsFunc(rows, func(r *row) bool { return r.counts == counting && b.failsOnSlice(r, m, sliced) })
	}
	if killedAmong(near, true) {
		return outcome{killed: true}, nil
	}
	// A case that is left out, and would kill the mutant, spares the attempt at a proof.
	if !killedAmong(near, false) {
		if reason := equivalence(m); reason != "" {
			return outcome{reason: reason}, nil
		}
	}
	if killedAmong(far, true) {
		return outcome{killed: true}, nil
	}
	killed, err := b.killedWhole(m, sliced, slices.Concat(near, far))
	return outcome{killed: killed}, err
}

// rows returns the cases that can feel a mutant. The near ones, which are about its node, have the likeliest first.
func (b *bench) rows(m mutation.Mutant) (near, far []*row) {
	holder := m.Node
	if m.Keyword == mutation.Required {
		holder = holder.Parent
	}
	var unlikely []*row
	for _, r := range b.reaching[holder] {
		text, isText := r.value.(string)
		switch {
		case r.node != m.Node:
			far = append(far, r)
		case m.Regexp != nil && isText && !m.Regexp.Differs(text):
			unlikely = append(unlikely, r)
		default:
			near = append(near, r)
		}
	}
	return near, append(unlikely, far...)
}

// failsOnSlice reports true only if the case fails on the whole mutant too. The
// rules that the slice lacks can only add errors, so that holds for a case that
// is no longer admitted, and for a refusal that none of them could word.
func (b *bench) failsOnSlice(r *row, m mutation.Mutant, sliced *admit.Validator) bool {
	return (r.want.Refusal == "" || !b.othersMayRefuse(r, m)) && r.fails(sliced)
}

func (b *bench) othersMayRefuse(r *row, m mutation.Mutant) bool {
	at, err := location.Parse(r.want.Field())
	target := find(b.kind.Root, at)
	if err != nil || target == nil || r.loose {
		return true
	}
	for n := target; n != nil; n = n.Parent {
		for _, rule := range n.Schema.XValidations {
			own := n == m.Node && m.Keyword == mutation.Rule && rule.Rule == m.Rule().Rule
			if own || n != target && rule.FieldPath == "" {
				continue
			}
			if rule.Reason != nil || rule.MessageExpression != "" || strings.Contains(mutation.Message(rule)+"\n", r.want.Refusal) {
				return true
			}
		}
	}
	return false
}

// killedWhole runs the whole mutant on the cases to which its slice answers otherwise than the original's.
func (b *bench) killedWhole(m mutation.Mutant, sliced *admit.Validator, rows []*row) (bool, error) {
	once, _ := b.baselines.LoadOrStore(m.Constraint, sync.OnceValues(func() (*admit.Validator, error) {
		return b.compile(m, nil, false)
	}))
	baseline, err := once.(func() (*admit.Validator, error))()
	if err != nil {
		return false, err
	}
	compileWhole := sync.OnceValues(func() (*admit.Validator, error) { return b.compile(m, m.Schema(), true) })
	for _, r := range rows {
		if !r.counts {
			continue
		}
		before, _ := offline.Send(baseline, r.write)
		if after, _ := offline.Send(sliced, r.write); reflect.DeepEqual(before, after) && m.Keyword != mutation.Default {
			continue
		}
		if whole, err := compileWhole(); err != nil || r.fails(whole) {
			return err == nil, err
		}
	}
	return false, nil
}
