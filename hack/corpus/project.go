package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

const crdsmithModule = "github.com/crdsmith/crdsmith"

// project is a copy of an API's module that has adopted crdsmith. It is a copy because both generators write beside
// the types.
type project struct {
	api
	*bench
	dir string
}

// download fills the project's folder with the API packages, and with those of their module that they import.
func (p *project) download(ctx context.Context) error {
	described, err := execute(ctx, p.work, "go", "mod", "download", "-json", p.module+"@"+p.version)
	if err != nil {
		return err
	}
	var module struct{ Dir string }
	if err := json.Unmarshal(described.stdout, &module); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(p.dir), p.copySource(module.Dir), p.writeGoMod(module.Dir)); err != nil {
		return err
	}
	// This completes go.mod and go.sum.
	list := []string{"list", "-mod=mod", "-deps"}
	imported, err := execute(ctx, p.dir, "go", slices.Concat(list, p.packages)...)
	if err != nil {
		return err
	}
	return p.keepOnly(strings.Fields(string(imported.stdout)))
}

// keepOnly removes the source of all other packages, since go.mod lacks what they need.
func (p *project) keepOnly(importPaths []string) error {
	return fs.WalkDir(os.DirFS(p.dir), ".", func(name string, _ fs.DirEntry, err error) error {
		isNeeded := slices.Contains(importPaths, path.Join(p.module, path.Dir(name))) && !slices.Contains(p.omit, name)
		if err != nil || isNeeded || path.Ext(name) != ".go" {
			return err
		}
		return os.Remove(filepath.Join(p.dir, name))
	})
}

const (
	resourceMarker = "// +kubebuilder:resource:"
	approvalMarker = `// +kubebuilder:metadata:annotations="api-approved.kubernetes.io=unapproved"`
)

func (p *project) copySource(from string) error {
	edit := strings.NewReplacer()
	if p.needsApproval {
		edit = strings.NewReplacer(resourceMarker, approvalMarker+"\n"+resourceMarker)
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		return copyFile(filepath.Join(from, name), filepath.Join(p.dir, name), edit)
	})
}

func copyFile(from, to string, edit *strings.Replacer) error {
	data, err := os.ReadFile(from)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(to, []byte(edit.Replace(string(data))), 0o644)
}

// writeGoMod gives the project crdsmith's own requirements, to which `go get -tool` would raise most of its own.
// So all projects share one build cache.
func (p *project) writeGoMod(original string) error {
	ours, ourErr := readGoMod(p.checkout)
	theirs, theirErr := readGoMod(original)
	if err := errors.Join(ourErr, theirErr); err != nil {
		return err
	}
	errs := []error{
		ours.AddModuleStmt(p.module),
		ours.AddRequire(crdsmithModule, "v0.0.0"),
		ours.AddReplace(crdsmithModule, "", p.checkout, ""),
	}
	isAPI := func(r *modfile.Require) bool { return r.Mod.Path == "k8s.io/api" }
	kubernetes := ours.Require[slices.IndexFunc(ours.Require, isAPI)].Mod.Version
	for _, required := range theirs.Require {
		needed := required.Mod
		// Kubernetes' libraries compile only with those of their own release.
		if strings.HasPrefix(needed.Path, "k8s.io/") {
			needed.Version = kubernetes
		}
		if slices.Contains(p.needs, needed.Path) {
			errs = append(errs, ours.AddRequire(needed.Path, needed.Version))
		}
	}
	return errors.Join(append(errs,
		os.WriteFile(filepath.Join(p.dir, "go.mod"), modfile.Format(ours.Syntax), 0o644),
		copyFile(filepath.Join(p.checkout, "go.sum"), filepath.Join(p.dir, "go.sum"), strings.NewReplacer()),
	)...)
}

func readGoMod(dir string) (*modfile.File, error) {
	name := filepath.Join(dir, "go.mod")
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return modfile.Parse(name, data, nil)
}

// configure writes a crdsmith.yaml with the packages, the project's options for controller-gen, and more lines.
func (p *project) configure(more string) error {
	content := fmt.Sprintf("packages: [%s]\ncrd: {generateEmbeddedObjectMeta: %t}\n%s",
		strings.Join(p.packages, ", "), p.embeddedMeta, more)
	return os.WriteFile(filepath.Join(p.dir, "crdsmith.yaml"), []byte(content), 0o644)
}

// adopt leaves the settings at their defaults, and waives the errors that the API has today.
func (p *project) adopt(ctx context.Context) error {
	if err := p.configure(""); err != nil {
		return err
	}
	waivers, err := p.crdsmith(ctx, "init", "--print-waivers")
	if err != nil {
		return err
	}
	return p.configure(string(waivers.stdout))
}

func (p *project) crdsmith(ctx context.Context, args ...string) (outcome, error) {
	return execute(ctx, p.dir, filepath.Join(string(p.tools), "crdsmith"), args...)
}

// stockCRDs is the folder of controller-gen's CRDs.
const stockCRDs = "stock-crds"

func (p *project) controllerGen(ctx context.Context) (outcome, error) {
	args := []string{
		"object", fmt.Sprint("crd:generateEmbeddedObjectMeta=", p.embeddedMeta), "output:crd:dir=" + stockCRDs,
		// With one argument, it loads the packages once.
		"paths={" + strings.Join(p.importPaths(), ",") + "}",
	}
	return execute(ctx, p.dir, filepath.Join(string(p.tools), "controller-gen"), args...)
}

func (p *project) importPaths() (paths []string) {
	for _, pkg := range p.packages {
		paths = append(paths, p.module+strings.TrimPrefix(pkg, "."))
	}
	return paths
}

// size returns the bytes in a folder of the project.
func (p *project) size(folder string) (total int64, _ error) {
	err := filepath.WalkDir(filepath.Join(p.dir, folder), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += info.Size()
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	return total, err
}
