package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/crdsmith/crdsmith/gen/internal/build"
	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/deepcopy"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Request names the packages to check, and the CRDs to judge them by.
type Request struct {
	// Dir is the absolute folder in which Patterns resolve, and from which crdsmith.yaml is looked for.
	Dir string
	// Patterns default to the packages of crdsmith.yaml, or else to ./...
	Patterns []string
	// CRDs, if set, is a file or a folder.
	CRDs string
	// MinKubernetesVersion, if set, takes the place of the one in crdsmith.yaml.
	MinKubernetesVersion string
	Progress             func(string)
}

// Packages loads and checks an API. It judges the CRDs in req.CRDs; else what generate emits, for
// the packages that a crdsmith.yaml covers; else what controller-gen emits.
func Packages(ctx context.Context, req Request) (*report.Report, error) {
	if req.Progress != nil {
		req.Progress("loading packages")
	}
	inputs, err := req.Inputs(ctx)
	if problems, ok := errors.AsType[report.List](err); ok {
		inputs = []Input{{API: &model.API{}, Config: config.Default(req.Dir), Markers: problems}}
	} else if err != nil {
		return nil, err
	}
	all := &report.Report{Rules: report.Rules}
	for _, in := range inputs {
		in.Progress = req.Progress
		r, err := runWithDeepCopy(ctx, in)
		if err != nil {
			return nil, err
		}
		all.Findings, all.Waived = append(all.Findings, r.Findings...), append(all.Waived, r.Waived...)
		all.Fields, all.Skipped = append(all.Fields, r.Fields...), append(all.Skipped, r.Skipped...)
	}
	if len(all.Fields) == 0 && all.Summary().Errors == 0 {
		if len(all.Skipped) > 0 {
			return nil, errors.New("there is nothing to check:\n" + strings.Join(all.Skipped, "\n"))
		}
		return nil, errors.New("the packages hold no kind: no struct there embeds both metav1.TypeMeta and metav1.ObjectMeta")
	}
	all.Sort()
	return all, nil
}

// runWithDeepCopy is Run against the deepcopy code that generate would write. A project that
// writes its own gets that only if it does not compile without.
func runWithDeepCopy(ctx context.Context, in Input) (*report.Report, error) {
	if in.Program == nil {
		return Run(ctx, in)
	}
	var asItIs error
	if !in.Generated {
		r, err := Run(ctx, in)
		if !errors.Is(err, probe.ErrCompile) {
			return r, err
		}
		asItIs = err
	}
	// What the generator cannot copy shows up as a compile error.
	in.Files, _ = deepcopy.Emit(&emit.Context{API: in.API, Config: in.Config, Program: in.Program})
	r, err := Run(ctx, in)
	if err != nil && asItIs != nil {
		return nil, asItIs
	}
	return r, err
}

// Inputs loads the APIs that req names, each with the CRDs to judge it by.
func (req Request) Inputs(ctx context.Context) ([]Input, error) {
	cfg, err := config.Find(req.Dir)
	configured := err == nil
	if errors.Is(err, config.ErrNotFound) {
		cfg = config.Default(req.Dir)
		cfg.Packages = []string{"./..."}
	} else if err != nil {
		return nil, err
	}
	if req.MinKubernetesVersion != "" {
		cfg.MinKubernetesVersion = req.MinKubernetesVersion
	}
	dir, patterns := req.Dir, req.Patterns
	if len(patterns) == 0 {
		dir, patterns = cfg.Dir, cfg.Packages
	}

	var covered, others []string
	switch {
	case req.CRDs != "":
		in, err := givenCRDs(cfg, dir, patterns, req.CRDs)
		return []Input{in}, err
	case !configured:
		others = patterns
	case len(req.Patterns) == 0:
		in, err := generated(cfg, nil)
		return []Input{in}, err
	default:
		if covered, others, err = split(ctx, cfg, dir, patterns); err != nil {
			return nil, err
		}
	}
	var inputs []Input
	if len(covered) > 0 {
		in, err := generated(cfg, covered)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, in)
	}
	if len(others) > 0 {
		in, err := stock(cfg, dir, others)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

// split resolves patterns to import paths, and sorts them by whether cfg covers them.
func split(ctx context.Context, cfg *config.Config, dir string, patterns []string) (covered, others []string, err error) {
	resolve := func(dir string, patterns []string) (paths []string, err error) {
		found, err := packages.Load(&packages.Config{Context: ctx, Dir: dir, Mode: packages.NeedName}, patterns...)
		for _, pkg := range found {
			paths = append(paths, pkg.ID)
		}
		return paths, err
	}
	own, err := resolve(cfg.Dir, cfg.Packages)
	if err != nil {
		return nil, nil, err
	}
	asked, err := resolve(dir, patterns)
	if err == nil && len(asked) == 0 {
		err = fmt.Errorf("no Go package matches %s", strings.Join(patterns, " "))
	}
	for _, path := range asked {
		if slices.Contains(own, path) {
			covered = append(covered, path)
		} else {
			others = append(others, path)
		}
	}
	return covered, others, err
}

func newInput(cfg *config.Config, prog *load.Program, api *model.API, problems report.List) Input {
	return Input{
		API: api, Program: prog, Config: cfg, Partial: true,
		Markers: slices.Concat(problems, prog.Misspelt()), Install: install.Check(api, cfg.MinVersion()),
	}
}

// generated builds all of cfg's packages, since the versions of a kind share a CRD, and then keeps
// the kinds of some packages, if any are named.
func generated(cfg *config.Config, only []string) (Input, error) {
	prog, err := load.Packages(cfg.Dir, cfg.Packages...)
	if err != nil {
		return Input{}, err
	}
	api, problems := build.API(prog, cfg)
	in := newInput(cfg, prog, api, problems)
	kinds := len(api.Kinds)
	unasked := func(k *model.Kind) bool {
		return only != nil && k.Package != nil && !slices.Contains(only, k.Package.Path)
	}
	api.Kinds = slices.DeleteFunc(api.Kinds, unasked)
	in.Install = slices.DeleteFunc(in.Install, func(p install.Problem) bool { return unasked(p.Kind) })
	in.Generated, in.Partial = true, len(api.Kinds) < kinds
	return in, nil
}

func stock(cfg *config.Config, dir string, patterns []string) (Input, error) {
	prog, err := load.Packages(dir, patterns...)
	if err != nil {
		return Input{}, err
	}
	// An API that needs these options is generated with them, and they change nothing for the rest.
	api, problems := build.Stock(prog, config.CRDOptions{AllowDangerousTypes: true, IgnoreUnexportedFields: true})
	return newInput(cfg, prog, api, problems), nil
}

func givenCRDs(cfg *config.Config, dir string, patterns []string, path string) (Input, error) {
	set, err := crdfile.Read(path)
	if err != nil {
		// With no CRDs there is no check, so even a fault in their files is no finding.
		return Input{}, errors.New(err.Error())
	}
	prog, err := load.Packages(dir, patterns...)
	if err != nil {
		return Input{}, err
	}
	api, problems := build.Bind(prog, set.CRDs...)
	in := newInput(cfg, prog, api, problems)
	in.Written = set.NodePos
	return in, nil
}
