package rules

import (
	"cmp"
	"context"
	"go/token"
	"reflect"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/memo"
)

// Input is an API to check.
type Input struct {
	API *model.API
	// Kinds are those of API to report on.
	Kinds []*model.Kind
	// Release is the oldest that the CRDs are for.
	Release release.Release
	// Waivers are those of crdsmith.yaml. Partial is set if they may be for more than Kinds.
	Waivers Waivers
	Partial bool
	// Markers are the findings of earlier stages. They belong to no kind.
	Markers report.List
	// Generated is set if the CRDs are those that generate emits, and Hardened if it also hardens them.
	Generated, Hardened bool
	// CRDFiles is set if the CRDs were read from files.
	CRDFiles *crdfile.Set

	// Owns reports whether a position is in the authors' own source, and not in a dependency's.
	Owns func(token.Position) bool
	// Probe compiles the decoders of Kinds, and some parsers. It is called only if a rule needs them.
	Probe func(context.Context, ...probe.Symbol) (*probe.Probe, error)
	// Conversions compiles the conversions between the versions of Kinds, if a rule needs them.
	Conversions func(context.Context) (*converter.Set, error)
	// Progress is told what is going on, from several goroutines.
	Progress func(string)
}

// Checker runs rules on one API, each at most once, and keeps what they find.
type Checker struct {
	in Input
	// versions has an entry for each of in.Kinds that has a Go type.
	versions []*Version
	ran      []*Rule
	shared   memo.Map[reflect.Type, any]
}

// NewChecker returns a checker that has run no rule yet.
func NewChecker(in Input) *Checker {
	c := &Checker{in: in}
	for _, kind := range in.Kinds {
		if kind.Package != nil {
			c.versions = append(c.versions, newVersion(c, kind))
		}
	}
	return c
}

// Find runs one rule, and returns those of its findings that no waiver covers. An error means that
// the check could not be made.
func (c *Checker) Find(ctx context.Context, rule *Rule) (open report.List, err error) {
	if err := c.run(ctx, []*Rule{rule}); err != nil {
		return nil, err
	}
	for _, f := range c.findings() {
		if f.by == rule && len(c.in.Waivers.covering(f)) == 0 {
			open = append(open, f.Finding)
		}
	}
	return open, nil
}

// Report runs the rules of list that have not run yet, and returns all that is known.
func (c *Checker) Report(ctx context.Context, list []*Rule) (*report.Report, error) {
	if err := c.run(ctx, list); err != nil {
		return nil, err
	}
	open, waived := c.waive(list)
	r := &report.Report{Rules: Describe(list), Findings: open, Waived: waived}
	for _, v := range c.versions {
		r.Fields = append(r.Fields, v.fields()...)
	}
	for _, kind := range c.in.Kinds {
		if reason := c.whySkipped(kind); reason != "" {
			r.Skipped = append(r.Skipped, kind.Name+" "+kind.APIVersion()+": "+reason)
		}
	}
	r.Sort()
	return r, nil
}

func (c *Checker) whySkipped(kind *model.Kind) string {
	switch {
	case !kind.Served:
		return "it is not served"
	case kind.Package == nil:
		return "the packages have no Go type for it"
	case slices.ContainsFunc(c.versions, func(v *Version) bool { return v.Kind == kind && v.uncompilable }):
		return "the server cannot use its schema"
	}
	return ""
}

func (c *Checker) findings() (found []finding) {
	for _, f := range c.in.Markers {
		found = append(found, finding{Finding: f})
	}
	for _, v := range c.versions {
		found = append(found, v.found...)
	}
	return found
}

func (c *Checker) run(ctx context.Context, list []*Rule) error {
	list = slices.DeleteFunc(slices.Clone(list), func(r *Rule) bool {
		return r.Run == nil || slices.Contains(c.ran, r)
	})
	c.ran = append(c.ran, list...)

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	served := slices.DeleteFunc(slices.Clone(c.in.Kinds), func(k *model.Kind) bool {
		return !k.Served || k.Package == nil
	})
	var decoders *Decoders
	if len(served) > 0 && slices.ContainsFunc(list, func(r *Rule) bool { return r.Needs >= NeedsDecoders }) {
		c.in.Progress("compiling the API's decoders")
		var err error
		if decoders, err = compileDecoders(ctx, stop, c.in.Probe, Parsers(served)); err != nil {
			return err
		}
		defer decoders.probe.Close()
	}
	conversions := &converter.Set{}
	if len(served) > 1 && slices.ContainsFunc(list, func(r *Rule) bool { return r.Needs >= NeedsConversions }) {
		var err error
		if conversions, err = c.in.Conversions(ctx); err != nil {
			return err
		}
		defer conversions.Close()
	}

	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, resource := range c.in.API.Resources {
		workers.Go(func() error {
			for _, rule := range list {
				if pass := c.newPass(ctx, rule, resource, decoders); len(pass.Versions) > 0 {
					pass.Converter = conversions.For(resource)
					rule.Run(pass)
				}
			}
			return cmp.Or(context.Cause(ctx), conversions.Err())
		})
	}
	return workers.Wait()
}

func (c *Checker) newPass(ctx context.Context, rule *Rule, resource *model.Resource, decoders *Decoders) *Pass {
	pass := &Pass{Resource: resource, rule: rule, progress: c.in.Progress}
	pass.stopped = func() bool { return ctx.Err() != nil }
	for _, other := range c.in.API.Resources {
		if other.CRD.Spec.Group == resource.CRD.Spec.Group {
			pass.Group = append(pass.Group, other)
		}
	}
	for _, v := range c.versions {
		if v.Resource == resource && !pass.stopped() && v.prepare(rule, decoders) {
			pass.Versions = append(pass.Versions, v)
		}
	}
	return pass
}

// Shared returns the one T of the run that v is part of, which starts as T's zero value. An API
// repeats a few types and schemas many times, so rules keep their memos in it. Several goroutines use it.
func Shared[T any](v *Version) *T {
	return v.checker.shared.Get(reflect.TypeFor[T](), func() any { return new(T) }).(*T)
}
