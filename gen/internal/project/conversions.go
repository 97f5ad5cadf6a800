package project

import (
	"context"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// FindConversions returns the code that converts between the versions of Kinds. It compiles nothing.
func (p *Project) FindConversions() (converter.Found, error) {
	var resources []*model.Resource
	for _, kind := range p.Kinds {
		if !slices.Contains(resources, kind.Resource) {
			resources = append(resources, kind.Resource)
		}
	}
	return converter.Find(p.Program, resources, probe.Symbol{})
}

// Conversions compiles what FindConversions returns. The caller closes it.
//
// They get a probe of their own, so that a webhook's package that does not compile stops nothing else.
func (p *Project) Conversions(ctx context.Context) (*converter.Set, error) {
	found, err := p.FindConversions()
	if err != nil {
		return nil, err
	}
	if len(found.Codes) > 0 {
		p.Progress("compiling the API's conversions")
	}
	return found.Compile(ctx, p.probeWith)
}
