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

	"github.com/crdsmith/crdsmith/internal/stock"
)

const (
	module = "github.com/crdsmith/crdsmith"
	runs   = 3
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchgenerate:", err)
		os.Exit(1)
	}
}

// bench keeps the first error, after which its methods do nothing.
type bench struct {
	tools stock.Tools
	// dir is the copy of the repository.
	dir string
	err error
}

func run(ctx context.Context) (err error) {
	work, err := os.MkdirTemp("", "benchgenerate-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	b := &bench{tools: stock.Tools(filepath.Join(work, "bin")), dir: filepath.Join(work, "repo")}
	fmt.Fprintln(os.Stderr, "Building the generators...")
	b.err = errors.Join(
		b.tools.Build(ctx, slices.Concat(stock.ControllerGen, stock.CodeGenerator, []string{"./cmd/crdsmith"})...),
		copyRepository(ctx, b.dir),
	)

	whole := b.median("whole", nil, b.generate(ctx, b.dir, "--no-cache"))
	unchanged := b.median("unchanged", nil, b.generate(ctx, b.dir))

	// Both sides start each run with none of their output, and so write all of it.
	project := stock.Project{
		Dir: b.dir, Module: module, CRDs: "crds", Clients: "generated",
		Packages: []string{module + "/apis/karpenter/v1", module + "/apis/karpenter/v1alpha1"},
	}
	b.do(b.keepStockOutputsOnly)
	full := b.median("full", b.clean, b.generate(ctx, b.dir, "--no-cache"))
	stockTime := b.median("stock", b.clean, func() error {
		return errors.Join(b.tools.CRDsAndDeepCopy(ctx, project), b.tools.Clients(ctx, project))
	})

	scale := map[int]float64{}
	for _, kinds := range []int{3, 30} {
		dir := filepath.Join(b.dir, fmt.Sprint("kinds", kinds))
		b.do(func() error { return writeKinds(dir, kinds) })
		scale[kinds] = b.median(fmt.Sprint(kinds, " kinds"), nil, b.generate(ctx, dir, "--no-cache"))
	}
	if b.err != nil {
		return b.err
	}
	fmt.Printf("kinds3=%.3f kinds30=%.3f ratio=%.1f (target: at most 10)\n", scale[3], scale[30], scale[30]/scale[3])
	fmt.Printf("stock/full=%.1f (target: 8) stock/unchanged=%.0f (target: 100)\n", stockTime/full, stockTime/unchanged)
	fmt.Printf("whole=%.3f\n", whole)
	fmt.Printf("stock=%.3f full=%.3f unchanged=%.3f\n", stockTime, full, unchanged)
	return nil
}

func (b *bench) do(step func() error) {
	if b.err == nil && step != nil {
		b.err = step()
	}
}

// median returns the median of the runs in seconds, after one more to warm the caches.
func (b *bench) median(name string, prepare, command func() error) float64 {
	seconds := make([]float64, 1+runs)
	for i := range seconds {
		b.do(prepare)
		start := time.Now()
		b.do(command)
		seconds[i] = time.Since(start).Seconds()
	}
	seconds = seconds[1:]
	if b.err == nil {
		fmt.Fprintf(os.Stderr, "%s: %.3f\n", name, seconds)
	}
	slices.Sort(seconds)
	return seconds[runs/2]
}

func (b *bench) generate(ctx context.Context, dir string, flags ...string) func() error {
	return func() error {
		return stock.Run(ctx, dir, filepath.Join(string(b.tools), "crdsmith"), append([]string{"generate"}, flags...)...)
	}
}

// keepStockOutputsOnly switches off what the stock generators have no part for.
func (b *bench) keepStockOutputsOnly() error {
	name := filepath.Join(b.dir, "crdsmith.yaml")
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	var config map[string]any
	if err := yaml.Unmarshal(data, &config); err != nil {
		return err
	}
	config["check"] = "off"
	config["output"] = map[string]bool{"kustomization": false, "embed": false, "overlay": false, "tests": false, "docs": false}
	if data, err = yaml.Marshal(config); err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o644)
}

func (b *bench) clean() error {
	names, err := filepath.Glob(filepath.Join(b.dir, "apis", "karpenter", "*", "zz_generated.deepcopy.go"))
	for _, name := range append(names, filepath.Join(b.dir, "crds"), filepath.Join(b.dir, "generated")) {
		err = errors.Join(err, os.RemoveAll(name))
	}
	return err
}

// copyRepository copies the files that Git does not ignore.
func copyRepository(ctx context.Context, dir string) error {
	list, err := exec.CommandContext(ctx, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output()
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
