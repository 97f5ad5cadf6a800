package diff

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/poison"
	"github.com/crdsmith/crdsmith/gen/internal/rules/roundtrip"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gitref"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// RollbackRule is the rule of Rollback's findings.
const RollbackRule = "rollback"

// The causes of Rollback's findings.
const (
	causePoison = "rollback-poison"
	causeUpdate = "rollback-update"
)

// Rollback asks what happens if the old controller comes back while the new CRDs stay: which of the objects that
// those admit it cannot decode, or damages in an update. That is check, for the old Go types and the new CRDs.
type Rollback struct {
	Before, After *crdfile.Set
	Oldest        release.Release
	// Types names the old release's API packages: a folder or git:REF:PATH, either of which may end in /..., or else
	// a pattern that go list resolves in the working directory.
	Types    string
	Progress func(string)
}

// Find returns what stands in the way. A fault that the old CRD allowed as well is a warning.
func (r Rollback) Find(ctx context.Context) (report.List, error) {
	scratch, err := os.MkdirTemp("", "crdsmith-rollback-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	found, err := r.find(ctx, scratch)
	if err != nil {
		// Not wrapped: a fault in the old source is no finding, but keeps the question from being answered.
		return nil, errors.New("--rollback: " + err.Error())
	}
	return found, nil
}

func (r Rollback) find(ctx context.Context, scratch string) (report.List, error) {
	dir, pattern, err := locate(ctx, r.Types, scratch)
	if err != nil {
		return nil, err
	}
	kinds, checked, err := r.check(ctx, dir, pattern, r.After, poison.Rule, roundtrip.Rule)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(kinds, func(k *model.Kind) bool { return k.Served && k.Package != nil }) {
		return nil, fmt.Errorf("%s has no Go type for a version that the new CRDs serve", r.Types)
	}
	// Whether Go reads an object does not depend on the CRD, but what becomes of its update does.
	earlier := &report.Report{}
	if slices.ContainsFunc(checked.Findings, harmsUpdates) {
		if _, earlier, err = r.check(ctx, dir, pattern, r.Before, roundtrip.Rule); err != nil {
			return nil, err
		}
	}

	var found report.List
	old := model.FromCRDs(r.Before.CRDs...)
	for _, is := range kinds {
		i := slices.IndexFunc(old.Resources, func(o *model.Resource) bool { return o.CRD.Name == is.CRD.Name })
		if i < 0 {
			continue // the old controller does not know the kind
		}
		v := rollbackVersion{Rollback: r, was: old.Resources[i].Version(is.Version), is: is}
		found = append(found, v.judge(checked, earlier.Findings)...)
	}
	return found, nil
}

// check runs some rules on the old Go types, paired with a set of CRDs. No waiver applies.
func (r Rollback) check(
	ctx context.Context, dir, pattern string, crds *crdfile.Set, some ...*rules.Rule,
) ([]*model.Kind, *report.Report, error) {
	r.Progress("loading the old Go types")
	cfg := config.Default(dir)
	cfg.MinKubernetesVersion = r.Oldest.String()
	p, err := project.WithCRDs(cfg, dir, []string{pattern}, crds)
	if err != nil {
		return nil, nil, err
	}
	p.Progress = r.Progress
	checked, err := p.CheckBy(ctx, some...)
	if err != nil {
		return nil, nil, err
	}
	checked.Findings = append(checked.Findings, checked.Waived...)
	return p.Kinds, checked, nil
}

// locate returns where to run the go command, and with which pattern. The old types are usually in another module
// than the working directory.
func locate(ctx context.Context, types, scratch string) (dir, pattern string, err error) {
	folder, withSubfolders := strings.CutSuffix(types, "...")
	ref, isGit, err := gitref.Parse(folder)
	if err != nil {
		return "", "", err
	}
	if isGit {
		root, within, err := ref.Export(ctx, scratch)
		if err != nil {
			return "", "", err
		}
		folder = filepath.Join(root, within)
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		if isGit {
			return "", "", fmt.Errorf("%s: the commit has no such folder", ref)
		}
		dir, err := os.Getwd()
		return dir, types, err
	}
	dir, err = filepath.Abs(folder)
	if withSubfolders {
		return dir, "./...", err
	}
	return dir, ".", err
}
