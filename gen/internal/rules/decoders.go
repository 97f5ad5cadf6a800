package rules

import (
	"context"
	"encoding/json"
	"errors"
	"go/types"
	"slices"
	"strconv"
	"strings"
	"sync"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/rules/fix"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// absent stands for a field that is not there, where nil is JSON's null.
type absent struct{}

// outcome is what the API's own code makes of a value.
type outcome struct {
	probe.Result
	// written is the value that Go writes back, or absent.
	written known.Value
}

func (o outcome) failed() bool { return o.Outcome != probe.OK }

// stuck reports a failure that takes the probe's whole allowance to show.
func (o outcome) stuck() bool { return o.Outcome == probe.Hung || o.Outcome == probe.Exhausted }

// decoders puts questions to the probe, and remembers the answers. If the probe itself breaks,
// every answer is a success from then on, and err ends the run.
type decoders struct {
	ctx     context.Context //nolint:containedctx // it lives for one call of Run
	fail    context.CancelCauseFunc
	probe   *probe.Probe
	answers memo[outcome]
	// unusable maps a parser that does not compile, or has the wrong signature, to the reason.
	unusable sync.Map
}

func compileDecoders(ctx context.Context, dir string, runs []*kindRun, overlay map[string][]byte) (*decoders, error) {
	opts := probe.Options{Dir: dir, Overlay: overlay}
	for _, k := range runs {
		opts.Kinds = append(opts.Kinds, kindSymbol(k.kind))
		for n := range k.kind.Root.All() {
			for parser, m := range marker.Parsers(n) {
				if symbol := parserSymbol(parser, m); !slices.Contains(opts.Parsers, symbol) {
					opts.Parsers = append(opts.Parsers, symbol)
				}
			}
		}
	}
	d := &decoders{}
	for {
		var err error
		if d.probe, err = probe.Build(ctx, opts); err == nil {
			d.ctx, d.fail = context.WithCancelCause(ctx)
			return d, nil
		}
		// A marker that names no function is one finding among others.
		bad, ok := errors.AsType[*probe.SymbolError](err)
		if !ok || !slices.Contains(opts.Parsers, bad.Symbol) {
			return nil, err
		}
		d.unusable.Store(bad.Symbol, bad.Reason)
		opts.Parsers = slices.DeleteFunc(opts.Parsers, func(s probe.Symbol) bool { return s == bad.Symbol })
	}
}

func parserSymbol(parser marker.Parser, m model.Marker) probe.Symbol {
	pkg, name := parser.Resolve(m)
	return probe.Symbol{Package: pkg, Name: name}
}

func (d *decoders) close() {
	d.fail(nil)
	d.probe.Close()
}

func (d *decoders) err() error { return context.Cause(d.ctx) }

func (d *decoders) outcome(result probe.Result, err error) outcome {
	o := outcome{Result: result, written: absent{}}
	if err == nil && result.Encoded != nil {
		o.written = nil
		if err := kjson.Unmarshal(result.Encoded, &o.written); err != nil {
			o.EncodeError = "the server cannot read what Go writes: " + err.Error()
		}
	}
	if err != nil {
		d.fail(err)
		o.Outcome = probe.OK
	}
	return o
}

// decode runs one value through a part of a kind.
func (d *decoders) decode(part probe.Part, value known.Value) outcome {
	if value == (absent{}) {
		return d.outcome(d.probe.DecodePart(d.ctx, part, nil))
	}
	input, err := json.Marshal(value)
	if err != nil {
		return d.outcome(probe.Result{}, err)
	}
	return d.outcome(d.probe.DecodePart(d.ctx, part, input))
}

// checkParser returns why a parser cannot be called, if it cannot.
func (d *decoders) checkParser(parser probe.Symbol) (reason string, bad bool) {
	if known, ok := d.unusable.Load(parser); ok {
		return known.(string), true
	}
	_, err := d.probe.Parse(d.ctx, parser, "")
	if invalid, ok := errors.AsType[*probe.SymbolError](err); ok {
		return invalid.Reason, true
	}
	return "", false
}

// parse hands a parser a string, or the digits of an int-or-string.
func (d *decoders) parse(parser probe.Symbol, value known.Value) outcome {
	switch v := value.(type) {
	case string:
		return d.outcome(d.probe.Parse(d.ctx, parser, v))
	case int64:
		return d.parse(parser, strconv.FormatInt(v, 10))
	}
	return outcome{Result: probe.Result{Outcome: probe.OK}}
}

// remembered returns run, made to ask the probe once for each value. Functions with the same id share answers.
func (d *decoders) remembered(id string, run func(known.Value) outcome) func(known.Value) outcome {
	return func(value known.Value) outcome {
		return d.answers.get(id+"\x00"+known.Identity(value), func() outcome { return run(value) })
	}
}

// PartOf locates the Go type of n for the probe, and names it so that equal types have equal names.
func PartOf(kind *model.Kind, n *model.Node) (part probe.Part, id string) {
	part.Kind = kindSymbol(kind)
	for at := n; at.Parent != nil; at = at.Parent {
		if at.Name == model.Each {
			part.Steps = slices.Insert(part.Steps, 0, probe.Elem)
		} else {
			part.Steps = slices.Concat(at.Go.Selector, part.Steps)
		}
	}
	_, tag := fix.Declaration(n)
	_, part.Options, _ = strings.Cut(tag.Get("json"), ",")
	return part, types.TypeString(n.Go.Type, nil) + "," + part.Options
}
