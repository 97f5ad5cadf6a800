// Package probe runs a project's own decoders, parsers and conversions on given values. It compiles them into
// a separate process, so that one that hangs, panics or eats memory is a result and not a crash.
//
// The project need not depend on crdsmith, and none of its files change.
package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"
)

// Symbol names an exported type or function.
type Symbol struct{ Package, Name string }

func (s Symbol) String() string { return s.Package + "." + s.Name }

// Steps that lead into a list or a map. Any other step is the name of a Go field.
const (
	// Elem leads to the type of a list's items or a map's values.
	Elem = "[*]"
	// Key leads to a map with the same keys, whose values are booleans.
	Key = "[key]"
)

// Part is the type that Steps lead to from a kind, with the Options of its json tag, such as omitempty.
type Part struct {
	Kind    Symbol
	Steps   []string
	Options string
}

// Outcome says how a decoder or a parser ended.
type Outcome string

// The outcomes. A request may take 1 s of processor time, 15 s in all and 512 MiB.
const (
	OK        Outcome = "ok"
	Refused   Outcome = "refused"
	Panicked  Outcome = "panicked" // or ended the process in another way
	Hung      Outcome = "hung"
	Exhausted Outcome = "exhausted" // its memory
	invalid   Outcome = "invalid"
)

// Result is what became of one value.
type Result struct {
	Outcome Outcome
	// Error explains an outcome other than OK.
	Error string
	// Encoded is the JSON that Go writes for what it decoded. It is nil if the field is omitted.
	Encoded json.RawMessage
	// EncodeError is set if Go cannot write what it decoded.
	EncodeError string
	// Changed reports that Encoded does not decode to a value with the meaning of the first.
	Changed bool
}

// SymbolError reports a kind or a parser that the probe cannot use.
type SymbolError struct {
	Symbol Symbol
	Reason string
}

func (e *SymbolError) Error() string { return e.Symbol.String() + ": " + e.Reason }

// Probe is a compiled probe. It is safe for concurrent use, and answers one request at a time.
type Probe struct {
	binary, cached string

	mu      sync.Mutex
	process *process
	// shares counts the calls of Share that no Close has answered.
	shares int
}

type request struct {
	Target  string
	Steps   []string           `json:",omitempty"`
	Options string             `json:",omitempty"`
	Input   json.RawMessage    `json:",omitempty"`
	Convert *conversionRequest `json:",omitempty"`
}

// Decode reads a whole object as a typed client would, and writes it again.
func (p *Probe) Decode(ctx context.Context, kind Symbol, object json.RawMessage) (Result, error) {
	return p.DecodePart(ctx, Part{Kind: kind}, object)
}

// DecodePart is Decode for one value inside a kind. A nil value stands for an absent field.
func (p *Probe) DecodePart(ctx context.Context, part Part, value json.RawMessage) (Result, error) {
	result, err := p.ask(ctx, part.Kind, request{Steps: part.Steps, Options: part.Options, Input: value})
	result.Error = withoutHolder.Replace(result.Error)
	return result, err
}

// Parse calls a function of one string. It refuses by a last result that is a non-nil error or
// false, or by a sole result that is a list of complaints.
func (p *Probe) Parse(ctx context.Context, parser Symbol, text string) (Result, error) {
	input, err := json.Marshal(text)
	if err != nil {
		return Result{}, err
	}
	return p.ask(ctx, parser, request{Input: input})
}

func (p *Probe) ask(ctx context.Context, target Symbol, req request) (Result, error) {
	req.Target = target.String()
	line, err := json.Marshal(req)
	if err != nil {
		return Result{}, fmt.Errorf("probing %s: %w", target, err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.process == nil {
		if err := p.start(ctx); err != nil {
			return Result{}, err
		}
	}
	result, alive := p.process.exchange(ctx, append(line, '\n'))
	if !alive {
		p.process = nil
	}
	if result.Outcome == invalid {
		return Result{}, &SymbolError{target, result.Error}
	}
	return result, ctx.Err()
}

func (p *Probe) start(ctx context.Context) (err error) {
	p.process, err = startProcess(ctx, p.binary)
	if err != nil && ctx.Err() == nil {
		// The go command reads only a binary's build ID, and would take a damaged one for good.
		_ = os.Remove(p.cached)
		p.cached = ""
	}
	return err
}

// Share returns p, which then works until it has been closed once more.
func (p *Probe) Share() *Probe {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shares++
	return p
}

// Close stops the process and keeps the binary for the next build.
func (p *Probe) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.process != nil {
		p.process.stop()
		p.process = nil
	}
	if p.shares > 0 {
		p.shares--
		return
	}
	keep(p.binary, p.cached)
}
