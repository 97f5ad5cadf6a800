package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/crdsmith/crdsmith/gen/internal/command/internal/poison"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/text"
)

// judge gives the verdict on one object. It is safe for concurrent use.
type judge struct {
	opts       Options
	validators *admit.Set
	kinds      map[schema.GroupVersionKind]servedKind
	decoders   []*poison.Decoder
	old        map[identity]manifest.Object
	// oldNamespaces has a namespace for each kind and name in old.
	oldNamespaces map[identity]string
}

// servedKind has a decoder if its Go type is to be run.
type servedKind struct {
	*model.Kind
	decoder *poison.Decoder
}

func newJudge(projects []*project.Project, opts Options) (*judge, error) {
	j := &judge{opts: opts, kinds: map[schema.GroupVersionKind]servedKind{}}
	var crds []*apiextv1.CustomResourceDefinition
	for _, p := range projects {
		decoder := poison.NewDecoder(p, p.Progress)
		j.decoders = append(j.decoders, decoder)
		for _, resource := range p.API.Resources {
			crds = append(crds, resource.CRD)
		}
		for _, kind := range p.API.Kinds {
			served := servedKind{Kind: kind}
			if opts.Decode && kind.Package != nil && slices.Contains(p.Kinds, kind) {
				served.decoder = decoder
			}
			j.kinds[schema.GroupVersionKind{Group: kind.Group, Version: kind.Version, Kind: kind.Name}] = served
		}
	}
	j.validators = admit.NewSet(crds, opts.Release)
	return j, j.readOld()
}

func (j *judge) close() {
	for _, decoder := range j.decoders {
		decoder.Close()
	}
}

func (j *judge) judge(ctx context.Context, o manifest.Object) (Verdict, error) {
	v := Verdict{Pos: o.Pos(""), APIVersion: o.APIVersion(), Kind: o.Kind(), Namespace: o.Namespace(), Name: o.Name()}
	fail := func(rule, path, message string) { v.Errors = append(v.Errors, Error{rule, o.Pos(path), path, message}) }

	// kustomize's own file needs no kind, and kubebuilder puts one beside its samples.
	file := filepath.Base(v.Pos.Filename)
	if v.Kind == "" && strings.TrimSuffix(file, filepath.Ext(file)) == "kustomization" {
		v.APIVersion, v.Kind = "kustomize.config.k8s.io/v1beta1", "Kustomization"
	}
	gv, err := schema.ParseGroupVersion(v.APIVersion)
	if err != nil || !couldExist(gv) {
		fail(invalid, "apiVersion", "a manifest needs an apiVersion such as example.com/v1")
	}
	if len(validation.IsDNS1035Label(strings.ToLower(v.Kind))) > 0 {
		fail(invalid, "kind", "a manifest needs a kind such as Widget")
	}
	if len(v.Errors) > 0 {
		return v, nil
	}
	gvk := gv.WithKind(v.Kind)
	validator, err := j.validators.For(gvk)
	switch {
	case errors.Is(err, admit.ErrNoCRD):
		// A slip in a kind of one of our groups would otherwise pass in silence.
		if near, ok := j.nearKind(gvk); ok {
			fail(invalid, "kind", fmt.Sprintf("%s has no kind %s; did you mean %s?", gv.Group, v.Kind, near))
		}
		v.Skipped = len(v.Errors) == 0
		return v, nil
	case errors.Is(err, admit.ErrNotServed):
		fail(invalid, "apiVersion", err.Error())
		return v, nil
	case err != nil:
		return v, err
	}

	kind := j.kinds[gvk]
	old, err := j.oldOf(o, kind.Kind)
	if err != nil {
		return v, err
	}
	object, mistyped := mendMetadata(j.inNamespace(o))
	for _, m := range mistyped {
		fail(invalid, m.at.String(), m.message)
	}
	v.Update = old != nil
	reply := j.write(validator, old, object)
	// kubectl asks for strict field validation, under which a server refuses what it would prune.
	for _, unknown := range reply.Unknown {
		fail(unknownField, unknown.String(), "unknown field"+nearField(kind.Root, unknown))
	}
	for _, cause := range reply.Causes {
		if !slices.ContainsFunc(reply.Causes, cause.Summarizes) {
			fail(invalid, cause.Location.String(), cause.BriefMessage())
		}
	}
	v.Admitted = len(v.Errors) == 0
	if v.Admitted && kind.decoder != nil {
		poisons, err := kind.decoder.Decode(ctx, kind.Kind, reply.Stored)
		if err != nil {
			return v, err
		}
		for _, p := range poisons.Values {
			fail(undecodable, p.At.String(), "the server admits this, but Go cannot decode it: "+p.Err)
		}
	}
	slices.SortStableFunc(v.Errors, func(a, b Error) int {
		return cmp.Or(a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column)
	})
	return v, nil
}

// couldExist reports whether any cluster could serve a group version. One that none could must not be skipped.
func couldExist(gv schema.GroupVersion) bool {
	if gv.Group == "" {
		// A group without a version reads as a version of the core group.
		return gv.Version == "v1"
	}
	return len(validation.IsDNS1123Subdomain(gv.Group))+len(validation.IsDNS1035Label(gv.Version)) == 0
}

// write sends an object to the offline apiserver: as an update if it has an old one, and otherwise as a create.
func (j *judge) write(validator *admit.Validator, old, object request.Object) request.Reply {
	withStatus := j.opts.Status && validator.HasStatus()
	if old == nil {
		return validator.Store(object, withStatus)
	}
	return validator.Replace(old, object, withStatus)
}

// inNamespace returns the content of o with the namespace that kubectl would send it to.
func (j *judge) inNamespace(o manifest.Object) request.Object {
	if _, hasMetadata := o.Content["metadata"].(request.Object); !hasMetadata {
		return o.Content
	}
	at := location.Location{}.Field("metadata").Field("namespace")
	if namespace, _ := at.Get(o.Content); namespace != nil && namespace != "" {
		return o.Content
	}
	return at.Set(o.Content, j.namespaceOf(o)).(request.Object)
}

// nearKind returns the kind of the same group that differs from a missing one only in case, or is its plural.
// Anything further off may be a kind whose CRD was not given.
func (j *judge) nearKind(missing schema.GroupVersionKind) (string, bool) {
	for _, kind := range j.kinds {
		same := strings.EqualFold(kind.Name, missing.Kind) || strings.EqualFold(kind.Plural, missing.Kind)
		if same && kind.Group == missing.Group {
			return kind.Name, true
		}
	}
	return "", false
}

// nearField words a suggestion for an unknown field, if one of its siblings is spelt much like it.
func nearField(root *model.Node, unknown location.Location) string {
	last := len(unknown) - 1
	if last < 0 {
		return "" // the key "" at the root
	}
	parent := root.At(unknown[:last])
	if parent == nil {
		return ""
	}
	return text.DidYouMean(unknown[last].Name, slices.Sorted(maps.Keys(parent.Schema.Properties)))
}
