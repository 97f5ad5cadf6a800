// Package rules finds the values that a CRD admits and Go cannot read or write back, or proves
// that there are none. It also finds rules and patterns that do not do what they seem to.
//
// Automata and ranges (package proof) only ever clear a field or suggest values. Every error about
// a value is confirmed on a whole manifest, by the apiserver's validation (package admit) and the
// API's own compiled decoders (package probe).
package rules

import (
	"context"
	"fmt"
	"go/token"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/fix"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// numberFormatsSince is the first release that enforces format: int32 and format: float.
var numberFormatsSince = version.MajorMinor(1, 36)

// Input is an API to check.
type Input struct {
	API     *model.API
	Program *load.Program
	// Config gives the oldest Kubernetes release and the waivers.
	Config *config.Config
	// Generated is set if the CRDs are those that generate emits.
	Generated bool
	// Partial is set if Config covers more than API, so that a waiver may be for a kind that is not here.
	Partial bool
	// Files are generated files that the decoders compile against in place of what is on disk.
	Files output.Files
	// Markers and Install are the problems of the earlier stages. They become install findings.
	Markers report.List
	Install []install.Problem
	// Written, if set, locates a keyword of a node in the CRD files that API was read from.
	Written func(kind *model.Kind, n *model.Node, keyword string) token.Position
	// Progress, if set, is told what is going on, from several goroutines.
	Progress func(string)
}

// checker holds what the kinds of one run share.
type checker struct {
	Input
	project fix.Project
	// intFormats is set if every targeted release enforces the formats of numbers.
	intFormats bool
	decoders   *decoders

	// An API repeats a few types and schemas many times, so each is worked on once.
	admitted memo[admitted.Values]
	analyses memo[*analysis]
	samples  memo[[]sample]
	remedies memo[remedy]
	anchors  memo[string]
	owned    memo[bool]

	done, total atomic.Int64
}

// Run checks every served kind that has a Go type. An error means that the check could not be made.
func Run(ctx context.Context, in Input) (*report.Report, error) {
	c := &checker{Input: in, intFormats: in.Config.MinVersion().AtLeast(numberFormatsSince)}
	c.project = fix.Project{Owns: c.owns, Generated: in.Generated}
	if c.Progress == nil {
		c.Progress = func(string) {}
	}
	r := &report.Report{Rules: report.Rules}
	var runs []*kindRun
	for _, kind := range in.API.Kinds {
		switch name := kind.Name + " " + kind.APIVersion(); {
		case !kind.Served:
			r.Skipped = append(r.Skipped, name+": it is not served")
		case kind.Package == nil:
			r.Skipped = append(r.Skipped, name+": the packages have no Go type for it")
		default:
			runs = append(runs, newKindRun(c, kind))
			c.total.Add(int64(len(slices.Collect(kind.Root.All()))))
		}
	}

	if len(runs) > 0 {
		c.Progress("compiling the API's decoders")
		var err error
		if c.decoders, err = compileDecoders(ctx, c.Program.Dir, runs, c.Overlay()); err != nil {
			return nil, err
		}
		defer c.decoders.close()
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, k := range runs {
		group.Go(k.run)
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	found := c.installFindings()
	for _, k := range runs {
		found, r.Fields = append(found, k.found...), append(r.Fields, k.fields...)
	}
	r.Findings, r.Waived = c.waive(found)
	r.Sort()
	return r, nil
}

// Overlay returns the Go files among Files, as a probe takes them.
func (in Input) Overlay() map[string][]byte {
	overlay := map[string][]byte{}
	for name, content := range in.Files {
		if filepath.Ext(name) == ".go" {
			overlay[filepath.Join(in.Config.Dir, filepath.FromSlash(name))] = content
		}
	}
	return overlay
}

// owns reports whether pos is in the module of one of the API packages, and not in its vendor folder.
func (c *checker) owns(pos token.Position) bool {
	dir := filepath.Dir(pos.Filename)
	return c.owned.get(dir, func() bool {
		within := func(parent string) bool {
			rel, err := filepath.Rel(parent, dir)
			return parent != "" && err == nil && filepath.IsLocal(rel)
		}
		for _, root := range c.Program.Roots {
			if m := root.Module; within(root.Dir) || m != nil && within(m.Dir) && !within(filepath.Join(m.Dir, "vendor")) {
				return true
			}
		}
		return false
	})
}

func (c *checker) advance(kind *model.Kind) {
	c.Progress(fmt.Sprintf("checking %s: %d of %d fields", kind.Name, c.done.Add(1), c.total.Load()))
}

// finding is a finding with the node at which waivers are looked for. That is nil if it has no kind.
type finding struct {
	report.Finding
	node *model.Node
}

func placeOf(kind *model.Kind, n *model.Node) report.Place {
	return report.Place{Kind: kind.Name, Version: kind.Version, Path: n.Path.String()}
}

func severity(warning bool) report.Severity {
	if warning {
		return report.Warning
	}
	return report.Error
}

// markerFinding is a problem of a marker as far as a waiver looks at it.
func markerFinding(d report.Finding) finding {
	return finding{Finding: report.Finding{
		Rule: report.Install, Severity: d.Severity, Pos: d.Pos,
		Message: d.Message, Cause: d.Message,
	}}
}

// installFinding is a problem of a CRD as far as a waiver looks at it.
func installFinding(p install.Problem) finding {
	cause := p.Keyword + ": " + p.Message
	if p.Warning && p.Keyword == "" {
		cause = "a CRD too large for client-side apply"
	}
	return finding{node: p.Node, Finding: report.Finding{
		Rule: report.Install, Severity: severity(p.Warning), Place: placeOf(p.Kind, p.Node),
		Message: p.Message, Cause: cause,
	}}
}

func (c *checker) installFindings() (found []finding) {
	for _, d := range c.Markers.Sorted() {
		f := markerFinding(d)
		f.Remedy = fix.Marker(d)
		found = append(found, f)
	}
	for _, p := range c.Install {
		if p.Kind.Package == nil {
			continue
		}
		f := installFinding(p).Finding
		f.Pos, f.Remedy = c.project.At(p.Node).Origin(p.Keyword), c.project.Install(p)
		c.locate(&f, p.Kind, p.Node, p.Keyword)
		if p.Keyword == "" && c.owns(p.Pos) {
			f.Pos = p.Pos
		}
		if c.Written != nil && f.At.Filename == "" && !p.Warning {
			f.Fix = "correct the CRD in " + report.Position(token.Position{Filename: c.Written(p.Kind, p.Node, "").Filename})
		}
		found = append(found, finding{f, p.Node})
	}
	return found
}

// locate points f at the CRD file, if its keyword or rule was put there by no marker.
func (c *checker) locate(f *report.Finding, kind *model.Kind, n *model.Node, keyword string) {
	if _, marked := n.Origins[keyword]; c.Written != nil && keyword != "" && !marked {
		if slices.ContainsFunc(n.Schema.XValidations, func(r apiextv1.ValidationRule) bool { return r.Rule == keyword }) {
			keyword = "x-kubernetes-validations"
		}
		f.Advice = strings.TrimPrefix(f.Advice+"; no marker sets this: it is at "+report.Position(c.Written(kind, n, keyword)), "; ")
	}
}

func kindSymbol(kind *model.Kind) probe.Symbol {
	return probe.Symbol{Package: kind.Package.Path, Name: kind.Name}
}

// memo computes a value once for each key.
type memo[V any] struct{ entries sync.Map }

func (m *memo[V]) get(key string, compute func() V) V {
	once, ok := m.entries.Load(key)
	if !ok {
		once, _ = m.entries.LoadOrStore(key, sync.OnceValue(compute))
	}
	return once.(func() V)()
}
