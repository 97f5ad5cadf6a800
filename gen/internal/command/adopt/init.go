// Package adopt fits crdsmith into an existing project: it writes the first
// crdsmith.yaml, and says what go.mod lacks for the generated code.
package adopt

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"text/template"
	"time"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/internal/process/interrupt"
)

//go:embed crdsmith.yaml.tmpl
var configText string

var configTemplate = template.Must(template.New(config.FileName).
	Funcs(template.FuncMap{"entries": formatEntries}).Parse(configText))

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
		problems.Errorf(cfg.Pos(), "the file exists and is left as it is; edit it, or remove it and run init again")
		return nil, nil, problems
	}
	s, err := newSurvey(dir)
	if err != nil {
		return nil, nil, err
	}
	problems = s.problems()
	if problems.HasErrors() {
		return nil, nil, problems
	}

	cfg.Packages = s.patterns(dir)
	if len(s.clientsets) > 0 {
		var doubts report.List
		cfg.Output.Clients, doubts = s.publishedClientsets(dir)
		problems = append(problems, doubts...)
	}
	top := projectTop(dir)
	if header := path.Join(top, kubebuilderHeader); exists(dir, header) {
		cfg.Header = header
	}
	if crds := path.Join(top, kubebuilderCRDs); exists(dir, path.Join(top, "PROJECT")) || exists(dir, crds) {
		cfg.Output.CRDs[0].Dir = config.Folder(crds)
	}
	if err := readMakefile(cfg, top); err != nil {
		return nil, nil, err
	}
	header, _ := os.ReadFile(filepath.Join(dir, cfg.Header)) // There may be none.
	if bytes.Contains(header, []byte(" YEAR")) {
		cfg.Year = strconv.Itoa(time.Now().Year())
	}
	// Something else installs from a folder that the project already has, and may read all its files.
	crds := cfg.Output.CRDs[0].Dir
	own := crds == config.Default(dir).Output.CRDs[0].Dir && !exists(dir, string(crds))
	cfg.Output.Kustomization, cfg.Output.Embed = own, own
	if err := fitModules(cfg, s); err != nil {
		return nil, nil, err
	}
	return cfg, problems, nil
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
