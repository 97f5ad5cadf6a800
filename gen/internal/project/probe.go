package project

import (
	"context"
	"errors"
	"maps"
	"path/filepath"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/deepcopy"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
)

// Probe compiles the decoders of the served kinds, and some parsers. The caller closes it.
//
// Unless Files is set, deepcopy code is supplied, since that on disk may be missing or stale. A
// project that writes its own gets ours only if it does not compile without.
func (p *Project) Probe(ctx context.Context, parsers ...probe.Symbol) (*probe.Probe, error) {
	if p.Files == nil && p.generated {
		p.supplyDeepCopy(ctx)
	}
	return p.ProbeAsItIs(ctx, parsers...)
}

// KeepProbe holds on to the probe that the check builds, for Decoders, until release is called.
func (p *Project) KeepProbe() (release func()) {
	p.keepsProbe = true
	return func() {
		if p.kept != nil {
			p.kept.Close()
		}
		p.kept, p.keepsProbe = nil, false
	}
}

func (p *Project) probeForCheck(ctx context.Context, parsers ...probe.Symbol) (*probe.Probe, error) {
	built, err := p.Probe(ctx, parsers...)
	if err == nil && p.keepsProbe && p.kept == nil {
		p.kept = built.Share()
	}
	return built, err
}

// Decoders is Probe for a caller that comes after the check. Unless the check's probe was kept, it asks for the same
// parsers, so that the go command finds that binary up to date.
func (p *Project) Decoders(ctx context.Context) (*probe.Probe, error) {
	if p.kept != nil {
		return p.kept.Share(), nil
	}
	built, err := p.Probe(ctx, rules.Parsers(p.Kinds)...)
	if _, badParser := errors.AsType[*probe.SymbolError](err); badParser {
		return p.Probe(ctx)
	}
	return built, err
}

// ProbeAsItIs is Probe for the code on disk, which gets our deepcopy code only if it does not compile without.
func (p *Project) ProbeAsItIs(ctx context.Context, parsers ...probe.Symbol) (*probe.Probe, error) {
	opts := probe.Options{Go: p.Program.Go, Functions: parsers}
	for _, kind := range p.Kinds {
		if kind.Served && kind.Package != nil {
			opts.Kinds = append(opts.Kinds, probe.KindSymbol(kind))
		}
	}
	return p.probeWith(ctx, opts)
}

func (p *Project) probeWith(ctx context.Context, opts probe.Options) (*probe.Probe, error) {
	built, err := p.buildProbe(ctx, opts)
	if p.Files != nil || !errors.Is(err, probe.ErrCompile) {
		return built, err
	}
	p.supplyDeepCopy(ctx)
	built, errWithOurs := p.buildProbe(ctx, opts)
	if errors.Is(errWithOurs, probe.ErrCompile) {
		return nil, err // that one is about the files that the user has
	}
	return built, errWithOurs
}

func (p *Project) supplyDeepCopy(ctx context.Context) {
	// What the generator cannot copy shows up as a compile error.
	p.Files, _ = deepcopy.Emitter.Run(ctx, &emit.Pass{API: p.API, Config: p.Config, Program: p.Program})
}

func (p *Project) buildProbe(ctx context.Context, opts probe.Options) (*probe.Probe, error) {
	given := opts.Replaced
	opts.Replaced = map[string][]byte{}
	maps.Copy(opts.Replaced, given)
	for name, content := range p.Files {
		if filepath.Ext(name) == ".go" {
			opts.Replaced[filepath.Join(p.Config.Dir, filepath.FromSlash(name))] = content
		}
	}
	return probe.Build(ctx, opts)
}
