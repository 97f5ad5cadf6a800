// Package stockgen runs the generators that crdsmith replaces, at the versions in
// go.mod, for the tests and the benchmark that compare the two.
package stockgen

import (
	"context"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
)

// Tools is a folder that holds the generators' binaries.
type Tools string

// The packages of the generators.
var (
	ControllerGen = []string{"sigs.k8s.io/controller-tools/cmd/controller-gen"}
	CodeGenerator = []string{
		"k8s.io/code-generator/cmd/applyconfiguration-gen",
		"k8s.io/code-generator/cmd/client-gen",
		"k8s.io/code-generator/cmd/lister-gen",
		"k8s.io/code-generator/cmd/informer-gen",
	}
)

// Build compiles packages into t. The working directory must be in crdsmith's module.
func (t Tools) Build(ctx context.Context, packages ...string) error {
	return Run(ctx, "", "go", append([]string{"build", "-o", string(t) + string(filepath.Separator)}, packages...)...)
}

// Project is an API, and where its generated code goes.
type Project struct {
	// Dir is the folder of the module whose path is Module.
	Dir, Module string
	// Packages are import paths.
	Packages []string
	// CRDs and Clients are folders below Dir.
	CRDs, Clients string
	// Header and OpenAPI are files, and optional.
	Header, OpenAPI string
	// CRDOptions follows controller-gen's crd argument, as in ":maxDescLen=0".
	CRDOptions string
}

// CRDsAndDeepCopy runs `controller-gen object crd`.
func (t Tools) CRDsAndDeepCopy(ctx context.Context, p Project) error {
	args := []string{"object", "crd" + p.CRDOptions, "output:crd:dir=" + p.CRDs}
	if p.Header != "" {
		args[0] += ":headerFile=" + p.Header
	}
	for _, pkg := range p.Packages {
		args = append(args, "paths="+pkg)
	}
	return Run(ctx, p.Dir, filepath.Join(string(t), "controller-gen"), args...)
}

// Clients runs the four generators as kube_codegen.sh does.
func (t Tools) Clients(ctx context.Context, p Project) error {
	pkg := func(folder string) string { return path.Join(p.Module, p.Clients, folder) }
	var inputs []string
	for _, input := range p.Packages {
		inputs = append(inputs, "--input="+input)
	}
	for _, step := range []struct {
		tool, folder  string
		flags, inputs []string
	}{
		{"applyconfiguration-gen", "applyconfiguration", []string{"--openapi-schema=" + p.OpenAPI}, p.Packages},
		{"client-gen", "clientset", []string{
			"--clientset-name=versioned", "--input-base=", "--apply-configuration-package=" + pkg("applyconfiguration"),
		}, inputs},
		{"lister-gen", "listers", nil, p.Packages},
		{"informer-gen", "informers", []string{
			"--versioned-clientset-package=" + pkg("clientset/versioned"), "--listers-package=" + pkg("listers"),
		}, p.Packages},
	} {
		common := []string{
			"--go-header-file=" + p.Header,
			"--output-dir=" + path.Join(p.Clients, step.folder),
			"--output-pkg=" + pkg(step.folder),
		}
		args := slices.Concat(common, step.flags, step.inputs)
		if err := Run(ctx, p.Dir, filepath.Join(string(t), step.tool), args...); err != nil {
			return err
		}
	}
	return nil
}

// Run runs a command in dir, and puts its output in the error if it fails.
func Run(ctx context.Context, dir, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
