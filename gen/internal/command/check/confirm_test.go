package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/celerror"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
	"github.com/crdsmith/crdsmith/gen/internal/rules/poison"
	"github.com/crdsmith/crdsmith/gen/internal/rules/roundtrip"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// confirm sends each witness of r to a real apiserver, and what that stores to the API's Go types.
// It fails the test on any that does not behave as its finding says, and returns how many did.
// That is not the whole if the server is too old for one of the CRDs.
func confirm(t *testing.T, p *project.Project, r *report.Report) (confirmed int, whole bool) {
	t.Helper()
	g := gomega.NewWithT(t)
	server, err := crdtest.Start()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer func() { _ = server.Stop() }()
	cfg := rest.CopyConfig(server.Config)
	cfg.WarningHandler = rest.NoWarnings{}
	info, err := discovery.NewDiscoveryClientForConfigOrDie(cfg).ServerVersion()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	release := version.MustParseGeneric(info.GitVersion)
	refused := installCRDs(t, cfg, p, r)
	decoders, err := p.Probe(t.Context())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer decoders.Close()

	client := dynamic.NewForConfigOrDie(cfg)
	for _, f := range r.Findings {
		if refused[f.Kind] {
			continue
		}
		if f.Object == nil {
			isAboutValue := f.Rule != install.Rule.Name && slices.Contains(judgedEverywhere, f.Rule)
			g.Expect(isAboutValue && f.Severity == report.Error).To(gomega.BeFalse(), "no witness: %s", f)
			continue
		}
		kind := kindOf(p, f.Place)
		resource := client.Resource(kind.GVK().GroupVersion().WithResource(kind.Plural))
		w := witness{Finding: f, resource: resource, decoders: decoders, kind: probe.KindSymbol(kind)}
		w.hasStatus = kind.HasStatus
		if kind.Namespaced {
			w.resource = resource.Namespace("default")
		}
		g.Expect(w.send(t.Context(), release)).To(gomega.Succeed(), "false alarm: %s", f)
		confirmed++
	}
	return confirmed, len(refused) == 0
}

// installCRDs returns the kinds that the server refuses. It may refuse only those that r says it will.
func installCRDs(t *testing.T, cfg *rest.Config, p *project.Project, r *report.Report) (refused map[string]bool) {
	t.Helper()
	create := func(crds ...*apiextv1.CustomResourceDefinition) error {
		_, err := envtest.InstallCRDs(cfg, envtest.CRDInstallOptions{CRDs: crds})
		return err
	}
	refused = map[string]bool{}
	var sound []*apiextv1.CustomResourceDefinition
	for _, resource := range p.API.Resources {
		name := resource.CRD.Spec.Names.Kind
		hasGoType := slices.ContainsFunc(resource.Versions, func(k *model.Kind) bool { return k.Package != nil })
		mayBeRefused := slices.ContainsFunc(r.Findings, func(f report.Finding) bool {
			return f.Kind == name && f.Rule == install.Rule.Name && f.Severity == report.Error
		})
		switch {
		case !hasGoType:
		case !mayBeRefused:
			sound = append(sound, resource.CRD.DeepCopy())
		case create(resource.CRD.DeepCopy()) != nil:
			refused[name] = true
		}
	}
	gomega.NewWithT(t).Expect(create(sound...)).To(gomega.Succeed())
	return refused
}

// witness is a finding, with what it takes to try it on a server.
type witness struct {
	report.Finding
	resource dynamic.ResourceInterface
	decoders *probe.Probe
	kind     probe.Symbol
	// hasStatus is set if the kind has that subresource.
	hasStatus bool
}

// send returns an error unless the witness shows what its rule says. For a rule that is not named
// here, the server must admit it.
func (w witness) send(ctx context.Context, release *version.Version) error {
	first := w.Object
	if w.OldObject != nil {
		first = w.OldObject
	}
	strict := metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}
	stored, err := w.resource.Create(ctx, unstructuredCopy(first), strict)
	if err == nil {
		defer func(name string) { _ = w.resource.Delete(ctx, name, metav1.DeleteOptions{}) }(stored.GetName())
	}
	if err == nil && w.hasStatus && first["status"] != nil {
		inStatus := w
		inStatus.Subresource = "status"
		stored, err = inStatus.update(ctx, stored, first)
	}
	if err == nil && w.ViaObject != nil {
		stored, err = w.detour(ctx, stored)
	}
	if err == nil && w.OldObject != nil {
		stored, err = w.update(ctx, stored, w.Object)
	}
	switch {
	case w.Rule == celerror.Rule.Name:
		return replyHas(err, " evaluating rule: ", "no such overload")
	case w.AdmittedBefore != "" && release.AtLeast(version.MustParseGeneric(w.AdmittedBefore)):
		return replyHas(err, "int32", "float", "must be of type")
	case w.AdmittedFrom != "" && release.LessThan(version.MustParseGeneric(w.AdmittedFrom)):
		return replyHas(err, "must be of type")
	case w.Cause == roundtrip.PrunedMetadata:
		return replyHas(err, "unknown field")
	case err == nil && (w.Rule == poison.Rule.Name || w.Rule == roundtrip.Rule.Name):
		return w.decode(ctx, stored)
	}
	return err
}

// detour sees the direct update refused, and then makes the one that comes between.
func (w witness) detour(ctx context.Context, stored *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	_, err := w.update(ctx, stored, w.Object)
	if err := replyHas(err, "is invalid"); err != nil {
		return nil, err
	}
	return w.update(ctx, stored, w.ViaObject)
}

func (w witness) decode(ctx context.Context, stored *unstructured.Unstructured) error {
	data, err := stored.MarshalJSON()
	if err != nil {
		return err
	}
	result, err := w.decoders.Decode(ctx, w.kind, data)
	if err != nil {
		return err
	}
	failed, shouldFail := result.Outcome != probe.OK, w.Rule == poison.Rule.Name
	switch {
	case failed != shouldFail:
		return fmt.Errorf("decoding gives %s %s", result.Outcome, result.Error)
	case failed || result.EncodeError != "":
		return nil
	}
	return w.writeBack(ctx, stored, result.Encoded)
}

func (w witness) writeBack(ctx context.Context, stored *unstructured.Unstructured, encoded []byte) error {
	written := &unstructured.Unstructured{}
	if err := written.UnmarshalJSON(encoded); err != nil {
		return err
	}
	after, err := w.update(ctx, stored, written.Object)
	if w.Refusal != "" {
		return replyHas(err, "is invalid")
	}
	if err != nil {
		// The rest of a manifest may have faults of its own, which get the whole update refused.
		after = written
	}
	path := model.ParsePath(w.Path)
	if reflect.DeepEqual(valuesAt(stored.Object, path), valuesAt(after.Object, path)) {
		return errors.New("the value survives the update")
	}
	return nil
}

func (w witness) update(
	ctx context.Context, stored *unstructured.Unstructured, object map[string]any,
) (*unstructured.Unstructured, error) {
	next := unstructuredCopy(object)
	next.SetResourceVersion(stored.GetResourceVersion())
	return w.resource.Update(ctx, next, metav1.UpdateOptions{}, strings.Fields(w.Subresource)...)
}

func unstructuredCopy(object map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}
}

func replyHas(reply error, anyOf ...string) error {
	inReply := func(part string) bool { return strings.Contains(reply.Error(), part) }
	if reply != nil && slices.ContainsFunc(anyOf, inReply) {
		return nil
	}
	return fmt.Errorf("want a refusal with one of %q, got: %w", anyOf, reply)
}

func valuesAt(value any, path model.Path) []any {
	if len(path) == 0 {
		return []any{value}
	}
	var found []any
	if items, ok := value.([]any); ok {
		for _, item := range items {
			found = append(found, valuesAt(item, path[1:])...)
		}
	}
	fields, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if name == path[0] || path[0] == model.Each {
			found = append(found, valuesAt(fields[name], path[1:])...)
		}
	}
	return found
}
