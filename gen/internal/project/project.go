// Package project loads an API once for a command: its configuration, Go packages and model. It also
// sets up what the commands run on it, which is the probe and the rules.
package project

import (
	"context"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/build"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/all"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// NoKinds is the message for packages in which there is nothing to generate or check.
const NoKinds = "the packages hold no kind: no struct there embeds both metav1.TypeMeta and metav1.ObjectMeta"

// Project is one API. Config and Program are nil for bare CRDs.
type Project struct {
	Config  *config.Config
	Program *load.Program
	API     *model.API
	// Kinds are those of API that the user asked for.
	Kinds []*model.Kind
	// Findings are those of loading and building. Misspelt markers are not among them.
	Findings report.List

	// ConversionsGo is how the go command sees the conversion code as well as the API.
	ConversionsGo gobuild.Context
	// Files are generated files that the probe compiles in place of what is on disk.
	Files output.Files
	// Progress is told what is going on, from several goroutines. It is never nil.
	Progress func(string)

	// generated is set if the CRDs are those that generate emits, and crdFiles if they were read from files.
	generated bool
	crdFiles  *crdfile.Set
	checker   *rules.Checker

	conversions converter.Found
	// kept is the check's probe, if keepsProbe is set and the check has built one.
	kept       *probe.Probe
	keepsProbe bool
}

// Load reads the packages of a crdsmith.yaml, and builds the CRDs that generate emits. Source that
// does not parse comes back as a report.List.
func Load(cfg *config.Config) (*Project, error) {
	prog, err := load.Tagged(cfg.BuildTags, cfg.Dir, cfg.Packages...)
	if err != nil {
		return nil, err
	}
	api, findings := build.API(prog, cfg)
	if cfg.Harden {
		for _, kind := range api.Kinds {
			install.FitGuards(kind, cfg.MinVersion())
		}
	}
	p := newProject(cfg, prog, api, findings)
	p.generated = true
	if err := p.findConversions(); err != nil {
		return nil, err
	}
	p.addWebhooks()
	return p, nil
}

// OfCRDs returns the project of bare CRDs, whose kinds have no Go type. It cannot be checked.
func OfCRDs(set *crdfile.Set) *Project {
	return newProject(nil, nil, model.FromCRDs(set.CRDs...), nil)
}

func newProject(cfg *config.Config, prog *load.Program, api *model.API, findings report.List) *Project {
	return &Project{
		Config: cfg, Program: prog, API: api, Kinds: api.Kinds, Findings: findings, Progress: func(string) {},
	}
}

// Waivers returns those of crdsmith.yaml.
func (p *Project) Waivers() rules.Waivers {
	return rules.Waivers{Dir: p.Config.Dir, List: p.Config.Waivers, Kinds: p.API.Kinds}
}

// Misspelt returns the undefined +kubebuilder: markers that no waiver covers. They keep no later
// stage from running.
func (p *Project) Misspelt() report.List {
	return slices.DeleteFunc(install.OfMarkers(p.Program.Misspelt()), p.Waivers().CoverMarker)
}

// Install returns the reasons why a CRD would not install that no waiver covers. It compiles nothing.
func (p *Project) Install(ctx context.Context) (report.List, error) {
	return p.rules().Find(ctx, install.Rule)
}

// Check runs every rule. The report also has what Install returns, and, as findings with no kind,
// Findings and the misspelt markers.
func (p *Project) Check(ctx context.Context) (*report.Report, error) {
	return p.rules().Report(ctx, all.Rules)
}

func (p *Project) rules() *rules.Checker {
	if p.checker == nil {
		p.checker = rules.NewChecker(rules.Input{
			API: p.API, Kinds: p.Kinds, Release: p.Config.MinVersion(),
			Markers: install.OfMarkers(slices.Concat(p.Findings, p.Program.Misspelt())),
			Waivers: p.Waivers(), Partial: !p.generated || len(p.Kinds) < len(p.API.Kinds),
			Generated: p.generated, Hardened: p.generated && p.Config.Harden, CRDFiles: p.crdFiles,
			Owns: p.Program.Owns, Probe: p.probeForCheck, Conversions: p.Conversions, Progress: p.Progress,
		})
	}
	return p.checker
}
