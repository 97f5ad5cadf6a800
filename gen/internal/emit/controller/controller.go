// Package controller emits the roles and the webhook configurations that the markers in a controller's code ask for.
// The text is that of controller-tools' own generators.
package controller

import (
	"bytes"
	"context"
	"errors"
	"go/token"
	"io"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
	"sigs.k8s.io/controller-tools/pkg/rbac"
	"sigs.k8s.io/controller-tools/pkg/webhook"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
)

// Emitter writes each role file and each folder of webhook configurations that has a marker.
var Emitter = emit.Emitter{Name: "rbac and webhooks", Run: run}

// job is one run of a generator.
type job struct {
	generator genall.Generator
	// marker starts each of its markers.
	marker   string
	dir      config.Folder
	packages []string
	header   config.Header
}

func run(ctx context.Context, pass *emit.Pass) (output.Files, error) {
	var jobs []job
	for _, r := range pass.Config.Output.RBAC {
		generator := rbac.Generator{RoleName: r.RoleName, FileName: r.FileName}
		jobs = append(jobs, job{generator, "+" + rbac.RuleDefinition.Name, r.Dir, r.Packages, r.Header})
	}
	for _, w := range pass.Config.Output.Webhooks {
		jobs = append(jobs, job{webhook.Generator{}, "+" + webhook.ConfigDefinition.Name, w.Dir, w.Packages, w.Header})
	}
	files := output.Files{}
	for _, j := range jobs {
		more, err := j.files(ctx, pass.Config)
		if problems, ok := errors.AsType[report.List](err); ok {
			pass.Problems = append(pass.Problems, problems...)
		} else if err != nil {
			return nil, err
		}
		if err := files.Add(more); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// files returns a fault in the user's files as a report.List.
func (j job) files(ctx context.Context, cfg *config.Config) (output.Files, error) {
	preamble, err := emit.YAMLPreamble(cfg, j.header)
	if err != nil {
		return nil, err
	}
	roots, collector, err := j.read(ctx, cfg)
	if err != nil {
		return nil, err
	}
	generate := func(roots ...*loader.Package) (memory, error) {
		written := memory{}
		c := &genall.GenerationContext{Collector: collector, Roots: roots, OutputRule: written}
		return written, j.generator.Generate(c)
	}
	written, err := generate(roots...)
	if err != nil {
		// The generator does not say where, so each package is tried alone.
		pos := cfg.PosOfOutput(string(j.dir))
		for _, root := range roots {
			if _, alone := generate(root); alone != nil {
				pos, err = j.firstMarker(root), alone
				break
			}
		}
		var problems report.List
		problems.Errorf(pos, "a %s marker of this package: %v", j.marker, err)
		return nil, problems
	}
	files := output.Files{}
	for name, content := range written {
		files[j.dir.Join(name)] = append([]byte(preamble), content.Bytes()...)
	}
	return files, nil
}

// read returns the packages that have markers, all of which the collector has parsed.
func (j job) read(ctx context.Context, cfg *config.Config) ([]*loader.Package, *markers.Collector, error) {
	source, err := load.FindSource(ctx, cfg.BuildTags, cfg.Dir, j.packages)
	if err != nil {
		return nil, nil, err
	}
	fset := token.NewFileSet()
	roots, err := source.Parse(fset, j.marker)
	if err != nil {
		return nil, nil, err
	}
	collector := &markers.Collector{Registry: &markers.Registry{}}
	if err := j.generator.RegisterMarkers(collector.Registry); err != nil {
		return nil, nil, err
	}
	var problems report.List
	for _, pattern := range source.Idle {
		problems.Errorf(cfg.PosOfOutput(pattern), "%s matches no package", pattern)
	}
	for _, root := range roots {
		_, err := collector.MarkersInPackage(root)
		problems = append(problems, j.describe(root, err)...)
	}
	return roots, collector, problems.Err()
}

// describe turns the collector's error, which may be nil, into one problem for each marker.
func (j job) describe(root *loader.Package, err error) (problems report.List) {
	switch fault := err.(type) { //nolint:errorlint // controller-tools nests these without wrapping them.
	case nil:
	case loader.ErrList:
		for _, one := range fault {
			for _, problem := range j.describe(root, one) {
				// A marker's later errors follow from its first.
				if len(problems) == 0 || problems[len(problems)-1].Pos != problem.Pos {
					problems = append(problems, problem)
				}
			}
		}
	case loader.PositionedError:
		problems.Errorf(root.Fset.Position(fault.Pos), "%s: %v", j.marker, fault)
	default:
		problems.Errorf(j.firstMarker(root), "%s: %v", j.marker, fault)
	}
	return problems
}

func (j job) firstMarker(root *loader.Package) token.Position {
	for _, file := range root.Syntax {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if strings.Contains(comment.Text, j.marker) {
					return root.Fset.Position(comment.Pos())
				}
			}
		}
	}
	return root.Fset.Position(root.Syntax[0].Package)
}

// memory takes a generator's files.
type memory map[string]*file

type file struct{ bytes.Buffer }

func (*file) Close() error { return nil }

func (m memory) Open(_ *loader.Package, name string) (io.WriteCloser, error) {
	m[name] = &file{}
	return m[name], nil
}
