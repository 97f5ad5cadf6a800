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
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/internal/process/interrupt"
)

//go:embed crdsmith.yaml.tmpl
var configText string

// The layout of a kubebuilder project.
const (
	kubebuilderCRDs   = "config/crd/bases"
	kubebuilderHeader = "hack/boilerplate.go.txt"
)

// Propose returns the configuration of the project in the absolute folder dir,
// unless it has a crdsmith.yaml, with any warnings.
func Propose(dir string) (*config.Config, report.List, error) {
	cfg := config.Default(dir)
	var problems report.List
	if _, err := os.Lstat(cfg.Path()); err == nil {
		problems.Errorf(token.Position{Filename: cfg.Path(), Line: 1, Column: 1}, "the file exists and is left as it is; edit it, or remove it and run init again")
		return nil, nil, problems
	}
	if _, err := load.GoMod(dir); err != nil {
		return nil, nil, err
	}
	s, err := newSurvey(dir)
	if err != nil {
		return nil, nil, err
	}
	if problems = s.problems(); problems.HasErrors() {
		return nil, nil, problems
	}

	cfg.Packages = s.patterns()
	if s.clients != "" {
		cfg.Output.Clients = config.Folder(s.clients)
	}
	if exists(dir, kubebuilderHeader) {
		cfg.Header = kubebuilderHeader
	}
	if exists(dir, "PROJECT") || exists(dir, kubebuilderCRDs) {
		cfg.Output.CRDs = kubebuilderCRDs
	}
	if err := readMakefile(cfg); err != nil {
		return nil, nil, err
	}
	if header, err := os.ReadFile(filepath.Join(dir, cfg.Header)); err == nil && bytes.Contains(header, []byte(" YEAR")) {
		cfg.Year = strconv.Itoa(time.Now().Year())
	}
	// Something else installs from a folder that the project already has, and may read all its files.
	own := cfg.Output.CRDs == config.Default(dir).Output.CRDs && !exists(dir, string(cfg.Output.CRDs))
	cfg.Output.Kustomization, cfg.Output.Embed = own, own
	return cfg, problems, nil
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// problems reports kinds that would get no CRD, as errors if no other would either.
func (s *survey) problems() report.List {
	problems := s.unparsed
	found := false
	for _, pkg := range s.packages {
		found = found || pkg.hasGroup && pkg.kind.IsValid()
	}
	for _, folder := range slices.Sorted(maps.Keys(s.packages)) {
		if pkg := s.packages[folder]; pkg.kind.IsValid() && !pkg.hasGroup && (pkg.deepCopy || !found) {
			problems.Warnf(pkg.kind, "this kind gets no CRD until its package has a marker such as // +groupName=example.com above its package clause")
		}
	}
	if !found {
		hint := ""
		if len(s.modules) > 0 {
			hint = "; if it is in another module (" + strings.Join(s.modules, ", ") + "), run init there"
		}
		problems.Errorf(token.Position{}, "found no API package here or below: one with a +groupName marker, "+
			"and a type that embeds metav1.TypeMeta and metav1.ObjectMeta%s", hint)
	}
	return problems
}

var (
	makeComment = regexp.MustCompile(`#.*`)
	crdFolder   = regexp.MustCompile(`output:crd:(?:artifacts:config|dir)=["']?([\w./-]+)(?:["'\s]|$)`)
	headerFile  = regexp.MustCompile(`object:\S*headerFile=["']?([\w./-]+)`)
	crdOption   = regexp.MustCompile(`[:,](allowDangerousTypes|generateEmbeddedObjectMeta|ignoreUnexportedFields|maxDescLen)=(true|\d+)`)
)

// readMakefile carries over the arguments that the project gives controller-gen.
func readMakefile(cfg *config.Config) error {
	data, err := os.ReadFile(filepath.Join(cfg.Dir, "Makefile"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	makefile := makeComment.ReplaceAllString(string(data), "")
	if m := crdFolder.FindStringSubmatch(makefile); m != nil && filepath.IsLocal(m[1]) {
		cfg.Output.CRDs = config.Folder(path.Clean(m[1]))
	}
	if m := headerFile.FindStringSubmatch(makefile); m != nil && filepath.IsLocal(m[1]) && exists(cfg.Dir, m[1]) {
		cfg.Header = path.Clean(m[1])
	}
	switches := map[string]*bool{
		"allowDangerousTypes":        &cfg.CRD.AllowDangerousTypes,
		"generateEmbeddedObjectMeta": &cfg.CRD.GenerateEmbeddedObjectMeta,
		"ignoreUnexportedFields":     &cfg.CRD.IgnoreUnexportedFields,
	}
	for _, m := range crdOption.FindAllStringSubmatch(makefile, -1) {
		if on := switches[m[1]]; on != nil {
			*on = m[2] == "true"
		} else if n, err := strconv.Atoi(m[2]); err == nil {
			cfg.CRD.MaxDescLen = &n
		}
	}
	return nil
}

// Write creates the crdsmith.yaml of a proposed configuration.
func Write(ctx context.Context, cfg *config.Config) error {
	var text bytes.Buffer
	if err := template.Must(template.New(config.FileName).Parse(configText)).Execute(&text, cfg); err != nil {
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
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
