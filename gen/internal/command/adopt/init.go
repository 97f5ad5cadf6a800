// Package adopt fits crdsmith into an existing project: it writes the first
// crdsmith.yaml, and says what go.mod lacks for the generated code.
package adopt

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"text/template"

	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/internal/process/interrupt"
)

//go:embed crdsmith.yaml.tmpl
var configText string

var configTemplate = template.Must(template.New(config.FileName).
	Funcs(template.FuncMap{"entries": formatEntries, "header": formatHeader, "lines": formatBlock}).Parse(configText))

// The layout of a kubebuilder project.
const (
	kubebuilderCRDs   = "config/crd/bases"
	kubebuilderHeader = "hack/boilerplate.go.txt"
)

// Proposal is a first crdsmith.yaml.
type Proposal struct {
	Config *config.Config
	// Warnings name what the project does today, and Config does not.
	Warnings report.List
	// Replaced are the calls of generators whose work generate does.
	Replaced []token.Position
}

// Propose returns the configuration of the project in the absolute folder dir, unless it has a crdsmith.yaml.
func Propose(ctx context.Context, dir string) (*Proposal, error) {
	cfg := config.Default(dir)
	var problems report.List
	if _, err := os.Lstat(cfg.Path()); err == nil {
		problems.Errorf(cfg.Pos(), "the file exists and is left as it is; edit it, or remove it and run init again")
		return nil, problems
	}
	s, err := newSurvey(dir, nil)
	if err != nil {
		return nil, err
	}
	if problems = s.problems(); problems.HasErrors() {
		return nil, problems
	}

	top := projectTop(dir)
	t := readToolchain(ctx, cfg, s, filepath.Join(dir, top))
	if s.hasModules && len(t.nestedModules) > 0 {
		// The calls have shown that more of the API lies there.
		s, err = newSurvey(dir, t.nestedModules)
		if err != nil {
			return nil, err
		}
		cfg = config.Default(dir)
		t = readToolchain(ctx, cfg, s, filepath.Join(dir, top))
	}
	cfg.Packages = t.packages()
	t.placeCRDs(top)
	t.placeClients()
	var likelyHeader config.Header
	if header := path.Join(top, kubebuilderHeader); exists(dir, header) {
		likelyHeader = config.Header(header)
	}
	t.keepHeaders(likelyHeader)
	if err := fitModules(cfg, t); err != nil {
		return nil, err
	}
	return &Proposal{Config: cfg, Warnings: append(s.problems(), t.warnings...), Replaced: t.replaced}, nil
}

// placeCRDs takes the folders that the calls write to, else those that controller-gen has filled, else kubebuilder's.
func (t *toolchain) placeCRDs(top string) {
	cfg, out := t.cfg, &t.cfg.Output
	standard := out.CRDs[0].Dir
	kubebuilder := path.Join(top, kubebuilderCRDs)
	switch {
	case len(t.crds) > 0:
		cfg.CRD, out.CRDs = *t.crdOptions, t.crds
	case exists(cfg.Dir, path.Join(top, "PROJECT")) || exists(cfg.Dir, kubebuilder):
		out.CRDs[0].Dir = config.Folder(kubebuilder)
	case len(t.survey.crdFolders) > 0:
		out.CRDs[0].Dir = config.Folder(t.survey.crdFolders[0])
	}
	length := out.CRDs[0].MaxDescLen
	differs := func(f config.CRDFolder) bool { return !ptr.Equal(f.MaxDescLen, length) }
	isShared := !slices.ContainsFunc(out.CRDs, differs)
	for i := range out.CRDs {
		out.CRDs[i].Packages = t.choice(out.CRDs[i].Packages)
		if isShared {
			cfg.CRD.MaxDescLen, out.CRDs[i].MaxDescLen = length, nil
		}
	}
	// Something else installs from a folder that the project already has, and may read all its files.
	own := len(out.CRDs) == 1 && out.CRDs[0].Dir == standard && !exists(cfg.Dir, string(standard))
	out.Kustomization, out.Embed = own, own
}

// placeClients takes the clientsets that the calls write, and those that are there without a call.
func (t *toolchain) placeClients() {
	t.survey.clientsets = slices.DeleteFunc(t.survey.clientsets, func(folder string) bool {
		return slices.ContainsFunc(t.clientsets, func(c config.Clientset) bool {
			return c.Dir.Join(clientsetFileOf(c)) == path.Join(folder, clientsetFile)
		})
	})
	others, doubts := t.survey.publishedClientsets(t.cfg.Dir, len(t.clientsets) == 0)
	t.clientsets, t.warnings = append(t.clientsets, others...), append(t.warnings, doubts...)
	for i, c := range t.clientsets {
		t.clientsets[i].CodeGenerator = olderRelease(t.cfg, c)
	}
	if len(t.clientsets) > 0 {
		t.cfg.Output.Clients = t.clientsets
	}
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// Write creates the crdsmith.yaml of a proposed configuration.
func Write(ctx context.Context, cfg *config.Config) error {
	var text bytes.Buffer
	if err := configTemplate.Execute(&text, cfg); err != nil {
		return fmt.Errorf("rendering %s: %w", config.FileName, err)
	}
	waivers, err := FormatWaivers(cfg.Waivers)
	if err != nil {
		return err
	}
	text.Write(waivers)
	return interrupt.Shield(ctx, func() error { return create(cfg.Path(), text.Bytes()) })
}

func create(name string, content []byte) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	err = errors.Join(err, f.Close())
	if err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
