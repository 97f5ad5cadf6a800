package scan

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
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
	d.probe, d.buildErr = d.project.ProbeAsItIs(ctx)
	return d.buildErr
}

func (d *decoder) close() {
	if d.probe != nil {
		d.probe.Close()
	}
}

// poison is a value that Go cannot decode, with the decoder's error.
type poison struct {
	at         location.Location
	value, err string
}

// poisons are those of one object.
type poisons struct {
	values []poison
	// hangs is set if a decoder does not return from one of them.
	hangs bool
}

func (p *poisons) add(at location.Location, value string, result probe.Result) {
	p.values = append(p.values, poison{at, value, result.Error})
	p.hangs = p.hangs || result.Stuck()
}

// decode returns the values of an object that Go cannot decode.
func (d *decoder) decode(ctx context.Context, kind *model.Kind, object request.Object) (poisons, error) {
	raw, err := json.Marshal(object)
	if err != nil {
		return poisons{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.build(ctx); err != nil {
		return poisons{}, err
	}
	if d.mayHang(raw) {
		found, err := d.decodeLeaves(ctx, kind, object)
		if err != nil || len(found.values) > 0 {
			return found, err
		}
	}
	whole, err := d.probe.Decode(ctx, probe.KindSymbol(kind), raw)
	if err != nil || whole.Outcome == probe.OK {
		return poisons{}, err
	}
	found, err := d.decodeLeaves(ctx, kind, object)
	if len(found.values) == 0 {
		found.add(nil, "", whole)
	}
	found.hangs = found.hangs || whole.Stuck()
	return found, err
}

// mayHang reports whether the JSON of an object has the text of a value that is known to hang a decoder.
func (d *decoder) mayHang(raw []byte) bool {
	for value := range d.stuck {
		if bytes.Contains(raw, []byte(value.json)) {
			return true
		}
	}
	return false
}

// decodeLeaves decodes each value on its own, since a decoder's error seldom names the field.
func (d *decoder) decodeLeaves(ctx context.Context, kind *model.Kind, object request.Object) (poisons, error) {
	var found poisons
	for _, l := range leaves(kind.Root, nil, object) {
		raw, err := json.Marshal(l.value)
		if err != nil {
			return poisons{}, err
		}
		part, goType := probe.PartOf(kind, l.node)
		key := stuckValue{goType, string(raw)}
		result, known := d.stuck[key]
		if !known {
			if result, err = d.probe.DecodePart(ctx, part, raw); err != nil {
				return poisons{}, err
			}
		}
		if result.Stuck() {
			d.stuck[key] = result
		}
		if result.Outcome != probe.OK {
			found.add(l.at, report.Spell(l.value), result)
		}
	}
	return found, nil
}

// leaf is a value that one Go type decodes as a whole.
type leaf struct {
	node  *model.Node
	at    location.Location
	value any
}

func leaves(n *model.Node, at location.Location, value any) (all []leaf) {
	if n.Parent != nil && !decodesByParts(n, value) {
		return []leaf{{n, at, value}}
	}
	for part := range n.Parts(value) {
		if hasGoType(part.Node) {
			all = append(all, leaves(part.Node, append(slices.Clip(at), part.Step), part.Value)...)
		}
	}
	return all
}

// decodesByParts reports false if the Go type of n decodes itself, or if value is of the wrong shape for it.
func decodesByParts(n *model.Node, value any) bool {
	switch value.(type) {
	case []any:
		return n.IsList() && hasGoType(n.Elem)
	case map[string]any:
		return n.IsMap() && hasGoType(n.Elem) || slices.ContainsFunc(n.Fields, hasGoType)
	}
	return false
}

func hasGoType(n *model.Node) bool { return n != nil && n.Go != nil }
