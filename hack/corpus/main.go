// Command corpus runs crdsmith on public operators' APIs, beside controller-gen, and prints what that costs.
// Run it from the repository's root, with `make corpus`. Its arguments name the APIs, and by default it takes all.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/crdsmith/crdsmith/internal/testing/stockgen"
)

// bench is what the APIs of one run share.
type bench struct {
	// checkout is crdsmith's source, and work the folder for the tools and the projects.
	checkout, work string
	tools          stockgen.Tools
	runs           int
	generateOnly   bool
	progress       io.Writer
}

func main() {
	b := &bench{checkout: ".", progress: os.Stderr}
	flag.IntVar(&b.runs, "runs", 3, "how often each generator is timed")
	flag.BoolVar(&b.generateOnly, "generate-only", false, "only time the generators, and weigh their output")
	flag.StringVar(&b.work, "keep", "", "work in this folder and keep it; its folder for each API is replaced")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	results, err := b.run(ctx, flag.Args())
	stop()
	if len(results) > 0 {
		fmt.Print(tables(results, b.generateOnly))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "corpus:", err)
		os.Exit(1)
	}
}

// run goes on after an API fails, and returns the results of the others.
func (b *bench) run(ctx context.Context, names []string) (results []result, err error) {
	apis, err := choose(names)
	if err != nil {
		return nil, err
	}
	if b.runs < 1 {
		return nil, errors.New("-runs must be at least 1")
	}
	if b.work == "" {
		if b.work, err = os.MkdirTemp("", "corpus-"); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(b.work)) }()
	}
	if err := b.buildTools(ctx); err != nil {
		return nil, err
	}
	var failures []error
	for _, a := range apis {
		_, _ = fmt.Fprintf(b.progress, "%s %s\n", a.name, a.version)
		r, err := b.runAPI(ctx, a)
		switch {
		case ctx.Err() != nil:
			return results, ctx.Err()
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", a.name, err))
		default:
			results = append(results, r)
		}
	}
	return results, errors.Join(failures...)
}

func (b *bench) buildTools(ctx context.Context) (err error) {
	if b.checkout, err = filepath.Abs(b.checkout); err != nil {
		return err
	}
	if b.work, err = filepath.Abs(b.work); err != nil {
		return err
	}
	b.tools = stockgen.Tools(filepath.Join(b.work, "bin"))
	return b.tools.Build(ctx, append([]string{crdsmithModule + "/cmd/crdsmith"}, stockgen.ControllerGen...)...)
}

func (b *bench) runAPI(ctx context.Context, a api) (result, error) {
	p := &project{api: a, bench: b, dir: filepath.Join(b.work, a.name)}
	r := result{api: a}
	if err := p.download(ctx); err != nil {
		return r, err
	}
	if !b.generateOnly {
		if err := p.compareWithStock(ctx); err != nil {
			return r, err
		}
	}
	if err := p.adopt(ctx); err != nil {
		return r, err
	}
	if err := p.measureGenerate(ctx, &r); err != nil || b.generateOnly {
		return r, err
	}
	err := errors.Join(p.runSuite(ctx, &r), p.runMutate(ctx, &r))
	return r, err
}
