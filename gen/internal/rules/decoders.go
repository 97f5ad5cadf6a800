package rules

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Decoders runs the API's own decoders and parsers, in the probe. If the probe itself breaks, the
// run stops with that error, and each answer until then is a success. So a rule handles no errors.
type Decoders struct {
	ctx   context.Context // it lives for one run
	stop  context.CancelCauseFunc
	probe *probe.Probe
	// uncompiled maps each parser that does not compile to the reason.
	uncompiled map[probe.Symbol]string
}

// Answer is what the API's own code makes of a value.
type Answer struct {
	probe.Result
	// Written is the value that Go writes back, unless it is Omitted.
	Written known.Value
}

// Success is the answer for a value that there is no need to try.
var Success = Answer{Result: probe.Result{Outcome: probe.OK}}

// Failed reports whether the code refused the value, panicked or got stuck.
func (a Answer) Failed() bool { return a.Outcome != probe.OK }

// Omitted reports whether Go writes nothing back. A null is something.
func (a Answer) Omitted() bool { return a.Encoded == nil }

// Parsers returns the functions that the parser markers of some kinds name.
func Parsers(kinds []*model.Kind) (parsers []probe.Symbol) {
	for _, kind := range kinds {
		for n := range kind.Root.All() {
			for parser, m := range marker.Parsers(n) {
				if symbol := ParserSymbol(parser, m); !slices.Contains(parsers, symbol) {
					parsers = append(parsers, symbol)
				}
			}
		}
	}
	return parsers
}

// ParserSymbol returns the function that a parser marker names.
func ParserSymbol(parser marker.Parser, m model.Marker) probe.Symbol {
	pkg, name := parser.Resolve(m)
	return probe.Symbol{Package: pkg, Name: name}
}

type buildProbe = func(context.Context, ...probe.Symbol) (*probe.Probe, error)

// compileDecoders leaves out the parsers that do not compile: each is one finding among others.
func compileDecoders(
	ctx context.Context, stop context.CancelCauseFunc, build buildProbe, parsers []probe.Symbol,
) (*Decoders, error) {
	uncompiled := map[probe.Symbol]string{}
	for {
		p, err := build(ctx, parsers...)
		if err == nil {
			return &Decoders{ctx: ctx, stop: stop, probe: p, uncompiled: uncompiled}, nil
		}
		bad, ok := errors.AsType[*probe.SymbolError](err)
		if !ok || !slices.Contains(parsers, bad.Symbol) {
			return nil, err
		}
		uncompiled[bad.Symbol] = bad.Reason
		parsers = slices.DeleteFunc(parsers, func(s probe.Symbol) bool { return s == bad.Symbol })
	}
}

// Decode runs one value through a part of a kind, and encodes it again.
func (d *Decoders) Decode(part probe.Part, value known.Value) Answer {
	input, err := json.Marshal(value)
	if err != nil {
		return d.answer(probe.Result{}, err)
	}
	return d.answer(d.probe.DecodePart(d.ctx, part, input))
}

// DecodeMissing is Decode for a field that is not there.
func (d *Decoders) DecodeMissing(part probe.Part) Answer {
	return d.answer(d.probe.DecodePart(d.ctx, part, nil))
}

// DecodeObject reads a whole object as a typed client does.
func (d *Decoders) DecodeObject(kind *model.Kind, object known.Value) Answer {
	return d.Decode(probe.Part{Kind: probe.KindSymbol(kind)}, object)
}

// Parse hands a string to a parser.
func (d *Decoders) Parse(parser probe.Symbol, text string) Answer {
	return d.answer(d.probe.Parse(d.ctx, parser, text))
}

// WhyUnusable returns why a parser cannot be called, or "" if it can.
func (d *Decoders) WhyUnusable(parser probe.Symbol) string {
	if reason, ok := d.uncompiled[parser]; ok {
		return reason
	}
	_, err := d.probe.Parse(d.ctx, parser, "")
	if invalid, ok := errors.AsType[*probe.SymbolError](err); ok {
		return invalid.Reason
	}
	return ""
}

func (d *Decoders) answer(result probe.Result, err error) Answer {
	if err != nil {
		d.stop(err)
		return Success
	}
	a := Answer{Result: result}
	if a.Omitted() {
		return a
	}
	if err := kjson.Unmarshal(result.Encoded, &a.Written); err != nil {
		a.EncodeError = "the server cannot read what Go writes: " + err.Error()
	}
	return a
}
