package project

import (
	"context"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// findConversions looks for the code that converts between versions. It compiles nothing.
func (p *Project) findConversions() (err error) {
	p.conversions, err = converter.Find(p.Program, p.API.Resources, probe.Symbol{})
	for _, code := range p.conversions.Codes {
		code.Resource.HasConverter = true
	}
	return err
}

// ConversionCode returns the code that converts between the versions of Kinds.
func (p *Project) ConversionCode() converter.Found {
	found := p.conversions
	found.Codes = slices.DeleteFunc(slices.Clone(found.Codes), func(code converter.Code) bool {
		return !slices.ContainsFunc(p.Kinds, func(k *model.Kind) bool { return k.Resource == code.Resource })
	})
	return found
}

// Conversions compiles what ConversionCode returns. The caller closes it.
//
// They get a probe of their own, so that a webhook's package that does not compile stops nothing else.
func (p *Project) Conversions(ctx context.Context) (*converter.Set, error) {
	found := p.ConversionCode()
	if len(found.Codes) > 0 {
		p.Progress("compiling the API's conversions")
	}
	return found.Compile(ctx, p.probeWith)
}
