// Package poison finds the values of an object that its Go type cannot decode.
package poison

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

// Decoder runs an API's own Go types on objects, in a process that may hang or crash.
type Decoder struct {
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

// NewDecoder returns a decoder that is safe for concurrent use. It tells progress when it compiles.
func NewDecoder(p *project.Project, progress func(string)) *Decoder {
	return &Decoder{project: p, progress: progress}
}

// build waits for the first object, so that a cluster out of reach is reported before a compile.
func (d *Decoder) build(ctx context.Context) error {
	if d.probe != nil || d.buildErr != nil {
		return d.buildErr
	}
	d.progress("compiling the API's decoders")
	d.stuck = map[stuckValue]probe.Result{}
	d.probe, d.buildErr = d.project.ProbeAsItIs(ctx)
	return d.buildErr
}

// CompileError returns why the Go types did not compile, once Decode has failed for that reason.
func (d *Decoder) CompileError() error { return d.buildErr }

// Close ends the process.
func (d *Decoder) Close() {
	if d.probe != nil {
		d.probe.Close()
	}
}

// Value is a value that Go cannot decode, with the decoder's error.
type Value struct {
	At location.Location
	// Text is the value as report.Spell writes it.
	Text, Err string
}

// Found are the values of one object.
type Found struct {
	Values []Value
	// Hangs is set if a decoder does not return from one of them.
	Hangs bool
}

func (p *Found) add(at location.Location, value string, result probe.Result) {
	p.Values = append(p.Values, Value{at, value, result.Error})
	p.Hangs = p.Hangs || result.Stuck()
}

// Decode returns the values of an object that Go cannot decode.
func (d *Decoder) Decode(ctx context.Context, kind *model.Kind, object request.Object) (Found, error) {
	raw, err := json.Marshal(object)
	if err != nil {
		return Found{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.build(ctx); err != nil {
		return Found{}, err
	}
	if d.mayHang(raw) {
		found, err := d.decodeLeaves(ctx, kind, object)
		if err != nil || len(found.Values) > 0 {
			return found, err
		}
	}
	whole, err := d.probe.Decode(ctx, probe.KindSymbol(kind), raw)
	if err != nil || whole.Outcome == probe.OK {
		return Found{}, err
	}
	found, err := d.decodeLeaves(ctx, kind, object)
	if len(found.Values) == 0 {
		found.add(nil, "", whole)
	}
	found.Hangs = found.Hangs || whole.Stuck()
	return found, err
}

// mayHang reports whether the JSON of an object has the text of a value that is known to hang a decoder.
func (d *Decoder) mayHang(raw []byte) bool {
	for value := range d.stuck {
		if bytes.Contains(raw, []byte(value.json)) {
			return true
		}
	}
	return false
}

// decodeLeaves decodes each value on its own, since a decoder's error seldom names the field.
func (d *Decoder) decodeLeaves(ctx context.Context, kind *model.Kind, object request.Object) (Found, error) {
	var found Found
	for _, l := range leaves(kind.Root, nil, object) {
		raw, err := json.Marshal(l.value)
		if err != nil {
			return Found{}, err
		}
		part, goType := probe.PartOf(kind, l.node)
		key := stuckValue{goType, string(raw)}
		result, known := d.stuck[key]
		if !known {
			if result, err = d.probe.DecodePart(ctx, part, raw); err != nil {
				return Found{}, err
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
