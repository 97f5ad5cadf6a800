// Command benchgenerate times crdsmith beside the stock generators, on a copy
// of this repository. Run it from the repository's root, with `make bench-generate`.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/internal/testing/stockgen"
)

const (
	module = "github.com/crdsmith/crdsmith"
	runs   = 3
)

var apiPackages = []string{"apis/karpenter/v1", "apis/karpenter/v1alpha1"}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchgenerate:", err)
		os.Exit(1)
	}
}

// A trial is one command to time.
type trial struct {
	name string
	// clean is a project whose output is deleted before each run.
	clean   string
	command func() error
}

func run(ctx context.Context) (err error) {
	work, err := os.MkdirTemp("", "benchgenerate-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	tools := stockgen.Tools(filepath.Join(work, "bin"))
	whole, same := filepath.Join(work, "whole"), filepath.Join(work, "same")
	few, many := filepath.Join(whole, "kinds3"), filepath.Join(whole, "kinds30")
	narrow, wide := filepath.Join(whole, "fields50"), filepath.Join(whole, "fields500")
	fmt.Fprintln(os.Stderr, "Building the generators...")
	if err := errors.Join(
		tools.Build(ctx, slices.Concat(stockgen.ControllerGen, stockgen.CodeGenerator, []string{"./cmd/crdsmith"})...),
		copyRepository(ctx, whole), writeKinds(few, 3), writeKinds(many, 30),
		writeWide(narrow, 50), writeWide(wide, 500),
		copyRepository(ctx, same), keepStockOutputsOnly(same),
	); err != nil {
		return err
	}

	generate := func(dir string, flags ...string) func() error {
		return func() error {
			return stockgen.Run(ctx, dir, filepath.Join(string(tools), "crdsmith"),
				append([]string{"generate"}, flags...)...)
		}
	}
	project := stockgen.Project{Dir: same, Module: module, CRDs: "crds", Clients: "generated"}
	for _, pkg := range apiPackages {
		project.Packages = append(project.Packages, module+"/"+pkg)
	}
	s, err := medians([]trial{
		{"stock", same, func() error {
			return errors.Join(tools.CRDsAndDeepCopy(ctx, project), tools.Clients(ctx, project))
		}},
		{"full", same, generate(same, "--no-cache")},
		{"whole", "", generate(whole, "--no-cache")},
		{"unchanged", "", generate(whole)},
		{"kinds3", "", generate(few, "--no-cache")},
		{"kinds30", "", generate(many, "--no-cache")},
		{"fields50", "", generate(narrow, "--no-cache")},
		{"fields500", "", generate(wide, "--no-cache")},
	})
	if err != nil {
		return err
	}
	fmt.Printf("fields50=%.3f fields500=%.3f ratio=%.1f\n", s["fields50"], s["fields500"], s["fields500"]/s["fields50"])
	fmt.Printf("kinds3=%.3f kinds30=%.3f ratio=%.1f\n", s["kinds3"], s["kinds30"], s["kinds30"]/s["kinds3"])
	fmt.Printf("stock/full=%.1f stock/unchanged=%.0f\n", s["stock"]/s["full"], s["stock"]/s["unchanged"])
	fmt.Printf("whole=%.3f\n", s["whole"])
	fmt.Printf("stock=%.3f full=%.3f unchanged=%.3f\n", s["stock"], s["full"], s["unchanged"])
	return nil
}

// medians returns each trial's median in seconds. The trials take turns, so
// that a busy spell slows them alike, and a first round warms the caches.
func medians(trials []trial) (map[string]float64, error) {
	seconds := map[string][]float64{}
	for round := range 1 + runs {
		fmt.Fprintf(os.Stderr, "Round %d of %d:", round, runs)
		for _, t := range trials {
			if t.clean != "" {
				if err := clean(t.clean); err != nil {
					return nil, err
				}
			}
			start := time.Now()
			if err := t.command(); err != nil {
				return nil, err
			}
			seconds[t.name] = append(seconds[t.name], time.Since(start).Seconds())
			fmt.Fprintf(os.Stderr, " %s %.3f", t.name, seconds[t.name][round])
		}
		fmt.Fprintln(os.Stderr)
	}
	result := map[string]float64{}
	for name, all := range seconds {
		result[name] = slices.Sorted(slices.Values(all[1:]))[runs/2]
	}
	return result, nil
}

// keepStockOutputsOnly switches off what the stock generators have no part for.
func keepStockOutputsOnly(dir string) error {
	name := filepath.Join(dir, "crdsmith.yaml")
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	var config map[string]any
	if err := yaml.Unmarshal(data, &config); err != nil {
		return err
	}
	config["check"] = "off"
	config["output"] = map[string]bool{
		"kustomization": false, "embed": false, "overlay": false, "tests": false, "docs": false,
	}
	if data, err = yaml.Marshal(config); err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o644)
}

func clean(dir string) error {
	errs := []error{os.RemoveAll(filepath.Join(dir, "crds")), os.RemoveAll(filepath.Join(dir, "generated"))}
	for _, pkg := range apiPackages {
		errs = append(errs, os.RemoveAll(filepath.Join(dir, pkg, "zz_generated.deepcopy.go")))
	}
	return errors.Join(errs...)
}

// copyRepository copies the files that Git does not ignore.
func copyRepository(ctx context.Context, dir string) error {
	git := exec.CommandContext(ctx, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	list, err := git.Output()
	if err != nil {
		return fmt.Errorf("listing the repository's files: %w", err)
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(list), "\x00"), "\x00") {
		data, err := os.ReadFile(name)
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err := errors.Join(err, writeFile(filepath.Join(dir, name), data)); err != nil {
			return err
		}
	}
	return nil
}

func writeFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o644)
}
