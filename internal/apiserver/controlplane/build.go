package controlplane

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/crdsmith/crdsmith/internal/process/interrupt"
)

// The module that pins Kubernetes and etcd. A nested module would be absent
// from a download of this one, so its two files travel in the binary. It has
// crdsmith's own versions of the libraries that both use, so that the go
// command compiles those once.
var (
	//go:embed go.mod.txt
	goMod []byte
	//go:embed go.sum.txt
	goSum []byte
)

type program struct{ name, pkg, ldflags string }

var programs = []program{
	{"kube-apiserver", "k8s.io/kubernetes/cmd/kube-apiserver", "-s -w " + versionStamp()},
	{"etcd", "go.etcd.io/etcd/server/v3", "-s -w"},
}

// quickCompile leaves out inlining and debug data for Kubernetes' built-in APIs, which are most of
// the build and serve no custom resource. Other packages keep their flags, and so the build cache.
const quickCompile = "-gcflags=k8s.io/kubernetes/...=-l -dwarf=false"

// versionStamp makes the apiserver report its release, which picks its feature
// gates and CEL libraries.
func versionStamp() string {
	parts := strings.Split(Version, ".")
	return fmt.Sprintf("-X %[1]s.gitVersion=v%[2]s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s",
		"k8s.io/component-base/version", Version, parts[0], parts[1])
}

// Build compiles kube-apiserver and etcd into the user's cache folder, unless
// they are there, and returns their folder. Each binary appears whole or not
// at all, so builds may be interrupted or run side by side.
func Build(ctx context.Context, progress io.Writer) (dir string, err error) {
	store, err := cacheStore()
	if err != nil {
		return "", fmt.Errorf("no folder to keep the control plane in: %w", err)
	}
	dir = filepath.Join(store, Version+platformSuffix)
	if missing(dir) == "" {
		return dir, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// Beside dir, so that a rename can move the result there.
	work, err := os.MkdirTemp(store, ".build-")
	if err != nil {
		return "", err
	}
	interrupt.RemoveAtExit(work)
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	for name, data := range map[string][]byte{"go.mod": goMod, "go.sum": goSum} {
		if err := os.WriteFile(filepath.Join(work, name), data, 0o644); err != nil {
			return "", err
		}
	}

	fmt.Fprintf(progress, "Building the Kubernetes %s control plane from source.\n", Version)
	fmt.Fprintln(progress, "This happens once, and takes up to 10 minutes on 2 cores.")
	fmt.Fprintf(progress, "To download it instead, run setup-envtest and set %s.\n", assetsVariable)
	for _, p := range programs {
		start := time.Now()
		fmt.Fprintf(progress, "Compiling %s...\n", p.name)
		if err := p.compile(ctx, work, dir, progress); err != nil {
			return "", fmt.Errorf("building %s: %w", p.name, err)
		}
		fmt.Fprintf(progress, "Compiled %s in %s.\n", p.name, time.Since(start).Round(time.Second))
	}
	return dir, nil
}

func (p program) compile(ctx context.Context, work, dir string, progress io.Writer) error {
	name := p.name
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	// The flags and variables undo what the user's own project may have set.
	cmd := exec.CommandContext(ctx, "go", "build", "-mod=readonly", "-buildvcs=false", quickCompile,
		"-ldflags", p.ldflags, "-o", name, p.pkg)
	cmd.Dir = work
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	cmd.Stdout, cmd.Stderr = progress, progress
	if err := cmd.Run(); err != nil {
		return err
	}
	return os.Rename(filepath.Join(work, name), filepath.Join(dir, name))
}
