package probe

import (
	"cmp"
	"context"
	"encoding/json"
)

// Undecodable is the outcome of a conversion that never ran, because its Go type refuses the object.
const Undecodable Outcome = "undecodable"

// Conversion is the code that converts between the versions of one kind.
type Conversion struct {
	Kind string
	// Types has the Go type of each apiVersion.
	Types map[string]Symbol
	// Function is a func(object []byte, toAPIVersion string) ([]byte, error), or what controller-runtime's
	// WithConverter takes. If it is zero, Types have the methods Hub, ConvertTo and ConvertFrom.
	Function Symbol
	// SetUp are functions without parameters, which run before the first conversion.
	SetUp []Symbol
}

type conversionRequest struct {
	Kind     string
	Types    map[string]string
	Function string
	SetUp    []string
	From, To string
}

// Convert takes an object from one apiVersion to another, as a webhook would. The result is in Encoded.
func (p *Probe) Convert(ctx context.Context, c Conversion, object json.RawMessage, from, to string) (Result, error) {
	convert := &conversionRequest{Kind: c.Kind, Types: map[string]string{}, From: from, To: to}
	for apiVersion, symbol := range c.Types {
		convert.Types[apiVersion] = symbol.String()
	}
	if c.Function != (Symbol{}) {
		convert.Function = c.Function.String()
	}
	for _, symbol := range c.SetUp {
		convert.SetUp = append(convert.SetUp, symbol.String())
	}
	return p.ask(ctx, cmp.Or(c.Function, c.Types[from]), request{Convert: convert, Input: object})
}
