package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdsmith/crdsmith/gen/internal/command/internal/poison"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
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

	gv, err := schema.ParseGroupVersion(v.APIVersion)
	if err != nil || gv.Version == "" {
		fail(invalid, "apiVersion", "a manifest needs an apiVersion such as example.com/v1")
	}
	if v.Kind == "" {
		fail(invalid, "kind", "a manifest needs a kind")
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
	reply, err := j.write(validator, kind.Kind, o)
	if err != nil {
		return v, err
	}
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

// write sends an object to the offline apiserver: as an update if it has an old one, and otherwise as a create.
func (j *judge) write(validator *admit.Validator, kind *model.Kind, o manifest.Object) (request.Reply, error) {
	object := j.inNamespace(o)
	withStatus := j.opts.Status && kind.HasStatus
	old, exists := j.old[j.identityOf(o)]
	if !exists {
		return validator.Store(object, withStatus), nil
	}
	stored := j.inNamespace(old)
	if old.APIVersion() != o.APIVersion() {
		if admit.NeedsWebhook(kind.CRD) {
			return request.Reply{}, fmt.Errorf("%s: the old object at %s is in %s, and only a webhook converts it",
				report.Position(o.Pos("")), report.Position(old.Pos("")), old.APIVersion())
		}
		stored = maps.Clone(stored)
		stored["apiVersion"] = o.APIVersion()
	}
	return validator.Replace(stored, object, withStatus), nil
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
	return at.Set(o.Content, j.opts.Namespace).(request.Object)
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
func nearField(n *model.Node, unknown location.Location) string {
	last := len(unknown) - 1
	for _, step := range unknown[:last] {
		if n.Elem != nil {
			n = n.Elem
		} else if n = n.Child(step.Name); n == nil {
			return ""
		}
	}
	return text.DidYouMean(unknown[last].Name, slices.Sorted(maps.Keys(n.Schema.Properties)))
}
