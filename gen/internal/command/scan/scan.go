// Package scan finds the stored objects of a live cluster that Go types cannot
// decode, or that a new CRD would refuse or prune. It only ever lists.
package scan

import (
	"context"
	"errors"
	"fmt"
	"runtime"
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
		if err := scanAPI(ctx, p, opts, r); err != nil {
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

func scanAPI(ctx context.Context, p *project.Project, opts Options, r *Report) error {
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
		err = k.pages(ctx, func(objects []unstructured.Unstructured) error {
			found, err := k.page(ctx, objects)
			r.Findings, scanned.Objects = append(r.Findings, found...), scanned.Objects+len(objects)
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

type kindScan struct {
	opts    Options
	kind    *model.Kind
	decoder *decoder
	judge   *judge
}

// pages lists the kind as raw JSON.
func (k *kindScan) pages(ctx context.Context, each func([]unstructured.Unstructured) error) error {
	resource := k.kind.GVK().GroupVersion().WithResource(k.kind.Plural)
	var client dynamic.ResourceInterface = k.opts.Client.Resource(resource)
	if k.kind.Namespaced {
		client = k.opts.Client.Resource(resource).Namespace(k.opts.Namespace)
	}
	for opts := (metav1.ListOptions{Limit: pageSize}); ; {
		list, err := client.List(ctx, opts)
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsResourceExpired(err) {
			// A slow scan outlives its snapshot. The server's new token goes on from the same key.
			if next := status.Status().Continue; next != "" && next != opts.Continue {
				opts.Continue = next
				continue
			}
		}
		if err != nil {
			return fmt.Errorf("listing %s: %w", resource.GroupResource(), err)
		}
		if err := each(list.Items); err != nil {
			return err
		}
		if opts.Continue = list.GetContinue(); opts.Continue == "" {
			return nil
		}
	}
}

func (k *kindScan) page(ctx context.Context, objects []unstructured.Unstructured) (all []Finding, _ error) {
	found := make([][]Finding, len(objects))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range objects {
		group.Go(func() (err error) {
			if err = groupCtx.Err(); err == nil {
				found[i], err = k.object(ctx, &objects[i])
			}
			return err
		})
	}
	err := group.Wait()
	for _, findings := range found {
		all = append(all, findings...)
	}
	return all, err
}

func (k *kindScan) object(ctx context.Context, u *unstructured.Unstructured) (findings []Finding, err error) {
	u.SetManagedFields(nil) // the server's own, and half of many objects
	object, stuck := u.Object, false
	if k.kind.Package != nil {
		if findings, stuck, err = k.decoder.decode(ctx, k.kind, object); err != nil {
			return nil, err
		}
	}
	findings = append(findings, k.judge.judge(ctx, object, stuck)...)
	if err := ctx.Err(); err != nil {
		return nil, err // The judge gave up, so the object is not known to be clean.
	}
	for i := range findings {
		f := &findings[i]
		f.Severity, f.Kind, f.Version, f.Namespace, f.Name = report.Error, k.kind.Name, k.kind.Version, u.GetNamespace(), u.GetName()
		f.Immutable = k.judge.isImmutable(f.Path)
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
	if k.kind.HasStatus && below(f.Path, "status") {
		words = append(words, "--subresource=status")
	}
	words = append(words, k.opts.KubectlFlags...)
	for i, word := range words {
		words[i] = shellQuote(word)
	}
	return strings.Join(words, " ")
}

func below(path, parent string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

func shellQuote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_=./:@"
	if strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
