// Package scan finds the stored objects of a live cluster that Go types cannot decode, or that a new CRD would refuse
// or prune. It only ever reads.
//
// Each served version of the new CRD goes through these steps:
//
//   - list.go lists the objects, in a version that the cluster serves.
//   - versions.go chooses that version, and converts from it.
//   - decode.go runs the Go types on them, and judge.go the new CRD. Neither knows of the cluster.
//   - wording.go words each fault, secret.go and published.go keep passwords out, and report.go writes the result.
//
// migrate.go then runs the project's conversion, if it has one, from the stored version to the next.
package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/crdsmith/crdsmith/gen/internal/command/internal/poison"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Options say what to scan.
type Options struct {
	Client dynamic.Interface
	// Discovery reads the OpenAPI documents of the same cluster.
	Discovery rest.Interface
	// Namespace, if set, limits the scan of namespaced kinds.
	Namespace string
	// KubectlFlags make the repair commands reach the same cluster.
	KubectlFlags []string
	// Progress is told what is going on.
	Progress func(string)
}

// Run scans every served kind of the projects. A kind without a Go type is judged by its CRD alone.
// One that cannot be scanned is named in the report, unless no other can be either: that is an error.
func Run(ctx context.Context, projects []*project.Project, opts Options) (*Report, error) {
	s := &scanner{
		opts:    opts,
		cluster: cluster{opts.Client, opts.Discovery, opts.Namespace},
		report:  &Report{Findings: []Finding{}, Scanned: []Scanned{}},
	}
	for _, p := range projects {
		if err := s.scanProject(ctx, p); err != nil {
			return nil, err
		}
	}
	if len(s.report.Scanned) == 0 {
		return nil, nothingScanned(s.report)
	}
	if err := s.checkNamespace(ctx); err != nil {
		return nil, err
	}
	return s.report, nil
}

func nothingScanned(r *Report) error {
	var reasons []string
	for _, u := range r.Unchecked {
		reasons = append(reasons, u.String())
	}
	reasons = append(reasons, r.Skipped...)
	switch {
	case len(r.Unchecked) > 0:
		return errors.New("nothing could be scanned:\n" + strings.Join(reasons, "\n"))
	case len(r.Skipped) > 0:
		return errors.New("there is nothing to scan:\n" + strings.Join(reasons, "\n"))
	}
	return errors.New("there is nothing to scan: the packages hold no served kind")
}

// scanner fills one report.
type scanner struct {
	opts    Options
	cluster cluster
	report  *Report
	// sawNamespace is set once an object of a namespaced kind was listed.
	sawNamespace bool
}

// checkNamespace keeps a misspelt namespace from reading as a clean one.
func (s *scanner) checkNamespace(ctx context.Context) error {
	if s.opts.Namespace == "" || s.sawNamespace {
		return nil
	}
	err := s.cluster.findNamespace(ctx)
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("the cluster has no namespace %q", s.opts.Namespace)
	}
	if err != nil {
		note := fmt.Sprintf("the check that the namespace %q exists: %v", s.opts.Namespace, err)
		s.report.Skipped = append(s.report.Skipped, note)
	}
	return ctx.Err()
}

func (s *scanner) scanProject(ctx context.Context, p *project.Project) error {
	decoder := poison.NewDecoder(p, s.opts.Progress)
	defer decoder.Close()
	conversions, err := p.Conversions(ctx)
	if err != nil {
		return err
	}
	defer conversions.Close()
	for _, kind := range p.Kinds {
		if !kind.Served {
			continue
		}
		if err := s.scanKind(ctx, kind, decoder, conversions.For(kind.Resource)); err != nil {
			return err
		}
	}
	for _, resource := range p.API.Resources {
		code := conversions.For(resource)
		if code == nil {
			continue
		}
		if err := s.scanMigrations(ctx, resource, code); err != nil {
			return err
		}
	}
	return conversions.Err()
}

// scanKind adds one version of a kind to the report. It returns only the errors that end the whole scan.
func (s *scanner) scanKind(
	ctx context.Context, kind *model.Kind, decoder *poison.Decoder, code *converter.Converter,
) error {
	k := &kindScan{opts: s.opts, kind: kind, decoder: decoder, upgrade: upgrade{next: kind.Resource, code: code}}
	err := k.run(ctx, s.cluster)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case decoder.CompileError() != nil:
		return decoder.CompileError()
	case isOutOfReach(err) && len(s.report.Scanned) == 0 && k.objects == 0:
		return err
	case k.isUnserved(err):
		note := fmt.Sprintf("the cluster does not serve %s %s", kind.APIVersion(), kind.Name)
		s.report.Skipped = append(s.report.Skipped, note)
		return nil
	case err != nil:
		s.report.Unchecked = append(s.report.Unchecked, Unchecked{kind.Group, kind.Name, kind.Version, err.Error()})
	}
	if err == nil || k.objects > 0 {
		s.report.Scanned = append(s.report.Scanned, k.scanned())
	}
	s.report.Findings = append(s.report.Findings, k.findings...)
	s.sawNamespace = s.sawNamespace || kind.Namespaced && k.objects > 0
	return nil
}

// kindScan scans one version of one kind.
type kindScan struct {
	opts    Options
	kind    *model.Kind
	upgrade upgrade
	decoder *poison.Decoder
	judge   *judge
	secrets secrets

	// source is the version in which the objects are listed.
	source string
	// objects counts those that were judged.
	objects  int
	findings []Finding
}

// prepare sets up what depends on the cluster's CRD, which is nil if it could not be read.
func (k *kindScan) prepare(installed *apiextv1.CustomResourceDefinition) (err error) {
	k.upgrade.installed = installed
	k.secrets = secrets{k.upgrade.schemas()}
	k.judge, err = newJudge(k.kind, k.upgrade)
	return err
}

func (k *kindScan) run(ctx context.Context, c cluster) error {
	installed, err := c.installed(ctx, k.kind.CRD.Name)
	if err != nil {
		return err
	}
	if err := k.prepare(installed); err != nil {
		return err
	}
	for _, source := range k.upgrade.sources(k.kind.Version) {
		err = k.scanFrom(ctx, c, source)
		if !k.isUnserved(err) {
			return err
		}
	}
	if k.upgrade.installed != nil {
		return errors.New("the cluster has the CRD, and so may have objects, but serves no version of it")
	}
	return err
}

func (k *kindScan) isUnserved(err error) bool { return apierrors.IsNotFound(err) && k.objects == 0 }

func (k *kindScan) scanned() Scanned {
	s := Scanned{
		Group: k.kind.Group, Kind: k.kind.Name, Version: k.kind.Version,
		Objects: k.objects, Decoded: k.kind.Package != nil,
	}
	if k.source != k.kind.Version {
		s.ListedAs = k.source
	}
	return s
}

// pages lists the objects in the version k.source. It first learns the passwords of a CRD that could not be read, and
// keeps all passwords out of its errors.
func (k *kindScan) pages(ctx context.Context, c cluster) iter.Seq2[[]unstructured.Unstructured, error] {
	return func(yield func([]unstructured.Unstructured, error) bool) {
		if k.upgrade.installed == nil {
			published, err := c.published(ctx, k.kind, k.source)
			if err != nil {
				yield(nil, err)
				return
			}
			if published != nil {
				k.secrets.schemas = append(k.secrets.schemas, published)
			}
		}
		for objects, err := range c.pages(ctx, k.kind, k.source) {
			if err != nil {
				err = k.secrets.listError(k.kind.Plural+"."+k.source+"."+k.kind.Group, err)
			}
			if !yield(objects, err) {
				return
			}
		}
	}
}

func (k *kindScan) scanFrom(ctx context.Context, c cluster, source string) error {
	k.source = source
	for objects, err := range k.pages(ctx, c) {
		if err != nil {
			return err
		}
		found, err := k.scanPage(ctx, objects)
		if err != nil {
			return err
		}
		k.findings = append(k.findings, found...)
		k.objects += len(objects)
		k.opts.Progress(fmt.Sprintf("%s %s: %d objects", k.kind.Name, k.kind.Version, k.objects))
	}
	return nil
}

func (k *kindScan) scanPage(ctx context.Context, objects []unstructured.Unstructured) ([]Finding, error) {
	found := make([][]Finding, len(objects))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range objects {
		group.Go(func() (err error) {
			if groupCtx.Err() != nil {
				return groupCtx.Err()
			}
			found[i], err = k.scanObject(ctx, &objects[i])
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(found...), err
}

func (k *kindScan) scanObject(ctx context.Context, u *unstructured.Unstructured) ([]Finding, error) {
	u.SetManagedFields(nil) // the server's own, and half of many objects
	object, err := k.upgrade.convert(u.Object, k.source, k.kind)
	if errors.Is(err, errReportedByMigration) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var undecodable poison.Found
	if k.kind.Package != nil {
		if undecodable, err = k.decoder.Decode(ctx, k.kind, object); err != nil {
			return nil, err
		}
	}
	verdict, err := k.judge.judge(ctx, object, undecodable.Hangs)
	// After an interrupt, even a finished object must not lead to a summary that reads as clean.
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	findings := wording{k.kind, k.secrets, object}.findings(undecodable.Values, verdict)
	for i := range findings {
		f := &findings[i]
		f.Severity = report.Error
		f.Immutable = k.judge.isImmutable(f.at)
		k.identify(f, u)
	}
	return findings, nil
}

// identify says in f which object and field it is about, and how to edit them.
func (k *kindScan) identify(f *Finding, u *unstructured.Unstructured) {
	f.Group, f.Kind, f.Version = k.kind.Group, k.kind.Name, k.kind.Version
	f.Namespace, f.Name = u.GetNamespace(), u.GetName()
	f.Path = f.at.String()
	f.Fix = k.editCommand(f)
}
