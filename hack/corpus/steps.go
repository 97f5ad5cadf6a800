package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/crdsmith/crdsmith/internal/testing/stockgen"
	"github.com/crdsmith/crdsmith/internal/text"
)

// outputs are the folders whose sizes the table has.
var outputs = []string{stockCRDs, "crds", "generated", "validation-tests", "docs/api"}

// result is one API's row.
type result struct {
	api
	stock, ours outcome
	// sizes are those of outputs.
	sizes []int64

	// The rest is left out if only generate is measured.
	suite, mutate      outcome
	mutants, survivors int
}

// compareWithStock wants controller-gen's CRDs from a run without hardening.
func (p *project) compareWithStock(ctx context.Context) error {
	const plainCRDs = "plain-crds"
	if _, err := p.controllerGen(ctx); err != nil {
		return err
	}
	err := p.configure("harden: false\ncheck: off\noutput: {crds: " + plainCRDs +
		", kustomization: false, embed: false, clients: false, tests: false, docs: false}\n")
	if err != nil {
		return err
	}
	if _, err := p.crdsmith(ctx, "generate", "--no-cache"); err != nil {
		return err
	}
	theirs, theirErr := p.readCRDs(stockCRDs)
	ours, ourErr := p.readCRDs(plainCRDs)
	if err := errors.Join(theirErr, ourErr); err != nil {
		return err
	}
	if diff := gocmp.Diff(theirs, ours); diff != "" {
		return fmt.Errorf("with harden: false, the CRDs differ from controller-gen's:\n%s", text.Clip(diff, 4000))
	}
	return nil
}

func (p *project) readCRDs(folder string) (map[string]string, error) {
	entries, err := os.ReadDir(filepath.Join(p.dir, folder))
	crds, errs := map[string]string{}, []error{err}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(p.dir, folder, entry.Name()))
		crds[entry.Name()] = stockgen.WithoutStamps(string(content))
		errs = append(errs, err)
	}
	return crds, errors.Join(errs...)
}

// measureGenerate runs the generators in turns, so that a busy spell slows them alike. Adopting has warmed the caches.
func (p *project) measureGenerate(ctx context.Context, r *result) error {
	var stock, ours []outcome
	for range p.runs {
		o, err := p.controllerGen(ctx)
		if err != nil {
			return err
		}
		stock = append(stock, o)
		if o, err = p.crdsmith(ctx, "generate", "--no-cache"); err != nil {
			return err
		}
		ours = append(ours, o)
	}
	r.stock, r.ours = typical(stock), typical(ours)
	for _, folder := range outputs {
		size, err := p.size(folder)
		if err != nil {
			return err
		}
		r.sizes = append(r.sizes, size)
	}
	return nil
}

// typical returns the run with the median CPU time, or the quicker of the middle two, with the highest peak of all.
func typical(runs []outcome) outcome {
	slices.SortFunc(runs, func(a, b outcome) int { return cmp.Compare(a.cpu, b.cpu) })
	median := runs[(len(runs)-1)/2]
	for _, run := range runs {
		median.memory = max(median.memory, run.memory)
	}
	return median
}

// runSuite compiles all the output, and runs the suite, which installs the CRDs on a real server.
func (p *project) runSuite(ctx context.Context, r *result) error {
	build := slices.Concat([]string{"build", "./crds/..."}, p.packages)
	if _, err := os.Stat(filepath.Join(p.dir, "generated")); err == nil {
		build = append(build, "./generated/...")
	}
	if _, err := execute(ctx, p.dir, "go", build...); err != nil {
		return err
	}
	binary := filepath.Join(p.dir, "suite.test")
	if _, err := execute(ctx, p.dir, "go", "test", "-c", "-vet=off", "-o", binary, "./validation-tests"); err != nil {
		return err
	}
	var err error
	r.suite, err = execute(ctx, filepath.Join(p.dir, "validation-tests"), binary)
	return err
}

// runMutate only counts survivors: they are for an API's authors to kill, with examples.
func (p *project) runMutate(ctx context.Context, r *result) error {
	var runErr error
	r.mutate, runErr = p.crdsmith(ctx, "mutate", "-o", "json")
	var report struct {
		Mutants   int
		Survivors []json.RawMessage
	}
	if err := json.Unmarshal(r.mutate.stdout, &report); err != nil {
		return cmp.Or(runErr, err)
	}
	r.mutants, r.survivors = report.Mutants, len(report.Survivors)
	return nil
}
