package scan

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/text"
)

// decoder runs an API's own Go types on stored objects, in a process that may hang or crash.
type decoder struct {
	project  *project.Project
	progress func(string)

	// The probe answers one request at a time, so one lock serves it and what is learnt from it.
	mu       sync.Mutex
	probe    *probe.Probe
	buildErr error
	// stuck has the values that take the probe's whole allowance, so that each does so once.
	stuck map[stuckValue]probe.Result
}

type stuckValue struct{ goType, json string }

// build waits for the first object, so that a cluster out of reach is reported before a compile.
func (d *decoder) build(ctx context.Context) error {
	if d.probe != nil || d.buildErr != nil {
		return d.buildErr
	}
	d.progress("compiling the API's decoders")
	d.stuck = map[stuckValue]probe.Result{}
	d.probe, d.buildErr = d.project.Probe(ctx)
	return d.buildErr
}

func (d *decoder) close() {
	if d.probe != nil {
		d.probe.Close()
	}
}

// decode returns a finding for each value that Go cannot decode, and whether one of them hangs it.
func (d *decoder) decode(ctx context.Context, kind *model.Kind, object admit.Object) (findings []Finding, stuck bool, _ error) {
	raw, err := json.Marshal(object)
	if err != nil {
		return nil, false, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.build(ctx); err != nil {
		return nil, false, err
	}
	for known := range d.stuck {
		if bytes.Contains(raw, []byte(known.json)) {
			if findings, stuck, err = d.leaves(ctx, kind, object); err != nil || len(findings) > 0 {
				return findings, stuck, err
			}
			break
		}
	}
	whole, err := d.probe.Decode(ctx, probe.KindSymbol(kind), raw)
	if err != nil || whole.Outcome == probe.OK {
		return nil, false, err
	}
	if findings, stuck, err = d.leaves(ctx, kind, object); len(findings) == 0 {
		findings = []Finding{poison("", "", whole)}
	}
	return findings, stuck || whole.Stuck(), err
}

// leaves decodes each value on its own, since a decoder's error seldom names the field.
func (d *decoder) leaves(ctx context.Context, kind *model.Kind, object admit.Object) (findings []Finding, stuck bool, _ error) {
	for l := range leavesOf(kind.Root, nil, object) {
		raw, err := json.Marshal(l.value)
		if err != nil {
			return nil, false, err
		}
		part, goType := probe.PartOf(kind, l.node)
		key := stuckValue{goType, string(raw)}
		result, known := d.stuck[key]
		if !known {
			if result, err = d.probe.DecodePart(ctx, part, raw); err != nil {
				return nil, false, err
			}
		}
		if result.Stuck() {
			d.stuck[key], stuck = result, true
		}
		if result.Outcome != probe.OK {
			findings = append(findings, poison(l.at.String(), report.Spell(l.value), result))
		}
	}
	return findings, stuck, nil
}

func poison(path, value string, result probe.Result) Finding {
	cause := text.Clip(result.Error, 300)
	if shown := text.Clip(value, 48); !strings.Contains(cause, shown) {
		cause = shown + ": " + cause
	}
	return Finding{Rule: Poison, Path: path, Value: value, Message: "Go cannot decode it: " + cause}
}

// leaf is a value that one Go type decodes as a whole.
type leaf struct {
	node  *model.Node
	at    location.Location
	value any
}

func leavesOf(n *model.Node, at location.Location, value any) iter.Seq[leaf] {
	return func(yield func(leaf) bool) {
		children, open := members(n, at, value)
		if !open && n.Parent != nil {
			yield(leaf{n, at, value})
			return
		}
		for _, child := range children {
			for l := range leavesOf(child.node, child.at, child.value) {
				if !yield(l) {
					return
				}
			}
		}
	}
}

// members returns the parts of value that have a Go type of their own. It
// reports false if n's type decodes itself, or value is of the wrong shape.
func members(n *model.Node, at location.Location, value any) (children []leaf, open bool) {
	typed := func(n *model.Node) bool { return n != nil && n.Go != nil }
	switch value := value.(type) {
	case []any:
		if open = n.IsList() && typed(n.Elem); open {
			for i, item := range value {
				children = append(children, leaf{n.Elem, at.Index(i), item})
			}
		}
	case map[string]any:
		open = n.IsMap() && typed(n.Elem) || slices.ContainsFunc(n.Fields, typed)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if n.IsMap() && open {
				children = append(children, leaf{n.Elem, at.Key(key), value[key]})
			} else if child := n.Child(key); typed(child) {
				children = append(children, leaf{child, at.Field(key), value[key]})
			}
		}
	}
	return children, open
}
