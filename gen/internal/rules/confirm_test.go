package rules

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/deepcopy"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
)

// confirm sends each witness of r to a real apiserver, and what that stores to the API's Go types.
// It fails the test on any that does not behave as its finding says, and returns how many did.
// That is not the whole if the server is too old for one of the CRDs.
func confirm(t *testing.T, req Request, r *report.Report) (confirmed int, whole bool) {
	t.Helper()
	inputs, err := req.Inputs(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	in := inputs[0]
	server, err := crdtest.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = server.Stop() }()
	cfg := rest.CopyConfig(server.Config)
	cfg.WarningHandler = rest.NoWarnings{}
	info, err := discovery.NewDiscoveryClientForConfigOrDie(cfg).ServerVersion()
	if err != nil {
		t.Fatal(err)
	}

	refused := map[string]bool{}
	opts := probe.Options{Dir: in.Program.Dir}
	for _, kind := range in.API.Kinds {
		if kind.Package == nil {
			continue
		}
		opts.Kinds = append(opts.Kinds, kindSymbol(kind))
		_, err := envtest.InstallCRDs(cfg, envtest.CRDInstallOptions{CRDs: []*apiextv1.CustomResourceDefinition{kind.CRD.DeepCopy()}})
		// An old server is right to refuse a CRD that the report says it will.
		refused[kind.Name] = err != nil && slices.ContainsFunc(r.Findings, func(f report.Finding) bool {
			return f.Kind == kind.Name && f.Rule == report.Install && f.Severity == report.Error
		})
		if err != nil && !refused[kind.Name] {
			t.Fatal(err)
		}
	}
	in.Files, _ = deepcopy.Emit(&emit.Context{API: in.API, Config: in.Config, Program: in.Program})
	opts.Overlay = in.Overlay()
	decoder, err := probe.Build(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	defer decoder.Close()

	whole = true
	client := dynamic.NewForConfigOrDie(cfg)
	for _, f := range r.Findings {
		if refused[f.Kind] {
			whole = false
			continue
		}
		if len(f.Object) == 0 {
			if f.Severity == report.Error && f.Rule != report.Install {
				t.Errorf("%s: an error with no witness: %s", f.Label(), f.Message)
			}
			continue
		}
		kind := in.API.Kinds[slices.IndexFunc(in.API.Kinds, func(k *model.Kind) bool { return k.Name == f.Kind && k.Version == f.Version })]
		resource := client.Resource(schema.GroupVersionResource{Group: kind.Group, Version: kind.Version, Resource: kind.Plural})
		tr := trial{T: t, Finding: f, resource: resource, decoder: decoder, kind: kindSymbol(kind)}
		if kind.Namespaced {
			tr.resource = resource.Namespace("default")
		}
		if err := tr.run(version.MustParseGeneric(info.GitVersion)); err != nil {
			t.Errorf("false alarm: %s: %s\n%v", f.Label(), f.Message, err)
		} else {
			confirmed++
		}
	}
	return confirmed, whole
}

type trial struct {
	*testing.T
	report.Finding
	resource dynamic.ResourceInterface
	decoder  *probe.Probe
	kind     probe.Symbol
}

func (tr trial) run(release *version.Version) error {
	first := tr.Object
	if tr.OldObject != nil {
		first = tr.OldObject
	}
	stored, err := tr.resource.Create(tr.Context(), unstructuredCopy(first), metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	if err == nil {
		defer func(name string) { _ = tr.resource.Delete(tr.Context(), name, metav1.DeleteOptions{}) }(stored.GetName())
		if tr.Subresource != "" {
			stored, err = tr.update(stored, first)
		}
	}
	if err == nil && tr.OldObject != nil {
		stored, err = tr.update(stored, tr.Object)
	}
	switch {
	case tr.Rule == report.CELError:
		return replyHas(err, " evaluating rule: ", "no such overload")
	case tr.AdmittedBefore != "" && release.AtLeast(version.MustParseGeneric(tr.AdmittedBefore)):
		return replyHas(err, "int32", "float")
	case err != nil || tr.Rule == report.Pattern || tr.Rule == report.Unparsable:
		return err
	}

	data, err := stored.MarshalJSON()
	if err != nil {
		return err
	}
	result, err := tr.decoder.Decode(tr.Context(), tr.kind, data)
	if err != nil || (result.Outcome != probe.OK) != (tr.Rule == report.Poison) {
		return errors.Join(err, fmt.Errorf("decoding gives %s %s", result.Outcome, result.Error))
	}
	if tr.Rule == report.Poison || result.EncodeError != "" {
		return nil
	}
	var written unstructured.Unstructured
	if err := written.UnmarshalJSON(result.Encoded); err != nil {
		return err
	}
	updated, err := tr.update(stored, written.Object)
	if strings.Contains(tr.Message, "the server refuses") {
		return replyHas(err, "is invalid")
	}
	if path := model.ParsePath(tr.Path); err == nil && reflect.DeepEqual(valuesAt(stored.Object, path), valuesAt(updated.Object, path)) {
		return errors.New("the value survives the update")
	}
	// The rest of a manifest may have faults of its own, which get the whole update refused.
	if err != nil && reflect.DeepEqual(valuesAt(stored.Object, model.ParsePath(tr.Path)), valuesAt(written.Object, model.ParsePath(tr.Path))) {
		return errors.New("the value is written back as it was")
	}
	return nil
}

func (tr trial) update(stored *unstructured.Unstructured, object admit.Object) (*unstructured.Unstructured, error) {
	next := unstructuredCopy(object)
	next.SetResourceVersion(stored.GetResourceVersion())
	return tr.resource.Update(tr.Context(), next, metav1.UpdateOptions{}, strings.Fields(tr.Subresource)...)
}

func unstructuredCopy(object admit.Object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}
}

func replyHas(reply error, anyOf ...string) error {
	if reply != nil && slices.ContainsFunc(anyOf, func(part string) bool { return strings.Contains(reply.Error(), part) }) {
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
