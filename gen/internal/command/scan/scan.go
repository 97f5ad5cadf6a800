// Package scan finds the stored objects of a live cluster that Go types cannot
// decode, or that a new CRD would refuse or prune. It only ever lists.
package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// pageSize is how many objects are asked for, and held, at a time.
const pageSize = 500

// Options say what to scan.
type Options struct {
	Client dynamic.Interface
	// Namespace, if set, limits the scan of namespaced kinds.
	Namespace string
	// KubectlFlags make the repair commands reach the same cluster.
	KubectlFlags []string
	// Progress is told what is going on.
	Progress func(string)
}

// Run scans every served kind of the projects. A kind without a Go type is judged by its CRD alone.
func Run(ctx context.Context, projects []*project.Project, opts Options) (*Report, error) {
	r := &Report{Findings: []Finding{}, Scanned: []Scanned{}}
	for _, p := range projects {
		if err := scanProject(ctx, p, opts, r); err != nil {
			return nil, err
		}
	}
	if len(r.Scanned) > 0 {
		return r, nil
	}
	if len(r.Skipped) == 0 {
		return nil, errors.New("there is nothing to scan: the packages hold no served kind")
	}
	return nil, errors.New("there is nothing to scan:\n" + strings.Join(r.Skipped, "\n"))
}

func scanProject(ctx context.Context, p *project.Project, opts Options, r *Report) error {
	decoder := &decoder{project: p, progress: opts.Progress}
	defer decoder.close()
	for _, kind := range p.Kinds {
		if !kind.Served {
			continue
		}
		judge, err := newJudge(kind)
		if err != nil {
			return err
		}
		k := &kindScan{opts: opts, kind: kind, decoder: decoder, judge: judge}
		scanned := Scanned{Kind: kind.Name, Version: kind.Version, Decoded: kind.Package != nil}
		err = k.eachPage(ctx, func(objects []unstructured.Unstructured) error {
			found, err := k.scanPage(ctx, objects)
			r.Findings = append(r.Findings, found...)
			scanned.Objects += len(objects)
			opts.Progress(fmt.Sprintf("%s %s: %d objects", kind.Name, kind.Version, scanned.Objects))
			return err
		})
		switch {
		case apierrors.IsNotFound(err) && scanned.Objects == 0:
			r.Skipped = append(r.Skipped, fmt.Sprintf("the cluster does not serve %s %s", kind.APIVersion(), kind.Name))
		case err != nil:
			return err
		default:
			r.Scanned = append(r.Scanned, scanned)
		}
	}
	return nil
}

// kindScan scans one version of one kind.
type kindScan struct {
	opts    Options
	kind    *model.Kind
	decoder *decoder
	judge   *judge
}

// eachPage lists the kind as raw JSON.
func (k *kindScan) eachPage(ctx context.Context, each func([]unstructured.Unstructured) error) error {
	resource := k.kind.GVK().GroupVersion().WithResource(k.kind.Plural)
	var client dynamic.ResourceInterface = k.opts.Client.Resource(resource)
	if k.kind.Namespaced {
		client = k.opts.Client.Resource(resource).Namespace(k.opts.Namespace)
	}
	opts := metav1.ListOptions{Limit: pageSize}
	for {
		list, err := client.List(ctx, opts)
		if token := renewedToken(err); token != "" && token != opts.Continue {
			opts.Continue = token
			continue
		}
		if err != nil {
			return fmt.Errorf("listing %s: %w", resource.GroupResource(), err)
		}
		if err := each(list.Items); err != nil {
			return err
		}
		opts.Continue = list.GetContinue()
		if opts.Continue == "" {
			return nil
		}
	}
}

// renewedToken returns the token that the server offers when a slow scan has outlived its snapshot, or "".
// That token goes on from the same object.
func renewedToken(err error) string {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsResourceExpired(err) {
		return ""
	}
	return status.Status().Continue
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
	var undecodable poisons
	if k.kind.Package != nil {
		var err error
		if undecodable, err = k.decoder.decode(ctx, k.kind, u.Object); err != nil {
			return nil, err
		}
	}
	refused, err := k.judge.judge(ctx, u.Object, undecodable.hangs)
	// After an interrupt, even a finished object must not lead to a summary that reads as clean.
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	findings := slices.Concat(undecodable.findings, refused)
	for i := range findings {
		f := &findings[i]
		f.Severity = report.Error
		f.Kind, f.Version = k.kind.Name, k.kind.Version
		f.Namespace, f.Name = u.GetNamespace(), u.GetName()
		f.Path = f.at.String()
		f.Immutable = k.judge.isImmutable(f.at)
		f.Fix = k.editCommand(f)
	}
	return findings, nil
}

// editCommand returns the kubectl command that opens the part of an object that f is about.
func (k *kindScan) editCommand(f *Finding) string {
	words := []string{"kubectl", "edit", k.kind.Plural + "." + k.kind.Version + "." + k.kind.Group, f.Name}
	if f.Namespace != "" {
		words = append(words, "--namespace="+f.Namespace)
	}
	if k.kind.HasStatus && inStatus(f.at) {
		words = append(words, "--subresource=status")
	}
	words = append(words, k.opts.KubectlFlags...)
	for i, word := range words {
		words[i] = shellQuote(word)
	}
	return strings.Join(words, " ")
}

func shellQuote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_=./:@"
	if strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
