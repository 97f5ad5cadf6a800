package check

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// webhookSource is controller-runtime's own conversion webhook. It listens at its argument, and prints how to reach it.
const webhookSource = `package main

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"example.com/fixture/webhooks"
%s)

func main() {
	scheme, registry := runtime.NewScheme(), conversion.NewRegistry()
%s
	webhooks.SetUpConversions()
	for gvk := range scheme.AllKnownTypes() {
		for _, construct := range webhooks.Converters() {
			own := runtime.NewScheme()
			for other := range scheme.AllKnownTypes() {
				if object, _ := scheme.New(other); other.GroupKind() == gvk.GroupKind() {
					own.AddKnownTypeWithName(other, object)
				}
			}
			// Only the converter of this kind can be made from its types alone.
			if converter, err := construct(own); err == nil {
				_ = registry.RegisterConverter(gvk.GroupKind(), converter)
			}
		}
	}
	go func() {
		// A pod has a limit of memory too.
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for range time.Tick(10 * time.Millisecond) {
			if metrics.Read(heap); heap[0].Value.Uint64() > 512<<20 {
				os.Exit(1)
			}
		}
	}()
	listener, err := net.Listen("tcp", os.Args[1])
	if err != nil {
		panic(err)
	}
	server := httptest.NewUnstartedServer(conversion.NewWebhookHandler(scheme, registry))
	server.Listener = listener
	server.StartTLS()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	_ = json.NewEncoder(os.Stdout).Encode(map[string]any{"url": server.URL, "caBundle": ca})
	_, _ = io.Copy(io.Discard, os.Stdin)
}
`

// webhook is a process that serves conversions.
type webhook struct {
	binary, address string
	config          apiextv1.WebhookClientConfig
	stop            func()
}

// startWebhook serves the conversions of p, whose module has a package webhooks like that of the fixture.
func startWebhook(t *testing.T, p *project.Project) *webhook {
	t.Helper()
	dir := p.Program.Go.Dir
	var imports, types string
	for i, kind := range p.Kinds {
		if kind.Package != nil {
			imports += fmt.Sprintf("p%d %q\n", i, kind.Package.Path)
			types += fmt.Sprintf("scheme.AddKnownTypeWithName(schema.FromAPIVersionAndKind(%q, %q), &p%d.%[2]s{})\n",
				kind.APIVersion(), kind.Name, i)
		}
	}
	for name, content := range p.Files {
		fixture.Write(t, dir, name, string(content))
	}
	fixture.Write(t, dir, "serve/main.go", fmt.Sprintf(webhookSource, imports, types))
	binary := filepath.Join(t.TempDir(), "serve")
	fixture.Go(t, dir, "build", "-o", binary, "./serve")

	w := &webhook{binary: binary, address: "127.0.0.1:0", stop: func() {}}
	t.Cleanup(func() { w.stop() })
	w.restart(t)
	return w
}

func (w *webhook) restart(t *testing.T) {
	t.Helper()
	g := gomega.NewWithT(t)
	w.stop()
	cmd := exec.CommandContext(t.Context(), w.binary, w.address)
	_, err := cmd.StdinPipe()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	stdout, err := cmd.StdoutPipe()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(cmd.Start()).To(gomega.Succeed())
	w.stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	g.Expect(json.NewDecoder(stdout).Decode(&w.config)).To(gomega.Succeed())
	w.address = strings.TrimPrefix(*w.config.URL, "https://")
}

// endsWebhook reports whether a finding says that the process does not survive the witness.
func endsWebhook(f report.Finding) bool {
	return strings.Contains(f.Message, "the process ends") || strings.Contains(f.Message, "MiB of memory")
}

// confirmConversions fails the test on each finding that a real apiserver and webhook do not bear out.
//
// A partial object is one that the server may refuse. Those are tried last, under CRDs that admit anything.
func confirmConversions(t *testing.T, p *project.Project, findings report.List) {
	t.Helper()
	g := gomega.NewWithT(t)
	hook := startWebhook(t, p)
	server, err := crdtest.Start()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer func() { _ = server.Stop() }()
	cfg := rest.CopyConfig(server.Config)
	cfg.WarningHandler, cfg.QPS = rest.NoWarnings{}, -1
	crds, client := apiextclient.NewForConfigOrDie(cfg).ApiextensionsV1(), dynamic.NewForConfigOrDie(cfg)

	tripOf := func(f report.Finding) serverTrip {
		from := kindOf(p, f.Place)
		versions := from.Resource.Versions
		storage := versions[slices.IndexFunc(versions, func(k *model.Kind) bool { return k.Storage })]
		to := from.Resource.Version(f.ToVersion)
		return serverTrip{f, from, objectsOf(client, from), objectsOf(client, to), objectsOf(client, storage)}
	}
	for _, resource := range p.API.Resources {
		own := slices.DeleteFunc(slices.Clone(findings), func(f report.Finding) bool {
			return f.Kind != resource.CRD.Spec.Names.Kind
		})
		if len(own) == 0 {
			continue
		}
		crd := resource.CRD.DeepCopy()
		crd.Spec.Conversion = &apiextv1.CustomResourceConversion{
			Strategy: apiextv1.WebhookConverter,
			Webhook: &apiextv1.WebhookConversion{
				ClientConfig: &hook.config, ConversionReviewVersions: []string{"v1"},
			},
		}
		_, err := crds.CustomResourceDefinitions().Create(t.Context(), crd, metav1.CreateOptions{})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Eventually(func() error {
			_, err := tripOf(own[0]).from.List(t.Context(), metav1.ListOptions{})
			return err
		}, time.Minute, 50*time.Millisecond).Should(gomega.Succeed())

		// The server's watch cache goes on sending a deadly witness, also once it is deleted. So those come last.
		slices.SortStableFunc(own, func(a, b report.Finding) int {
			return synth.FalseFirst(endsWebhook(a), endsWebhook(b))
		})
		var partial report.List
		for _, f := range own {
			if strings.Contains(f.Message, "as under server-side apply") {
				partial = append(partial, f)
			} else if err := tripOf(f).confirm(t.Context()); err != nil {
				t.Errorf("false alarm: %s\n%v", f, err)
			}
			if endsWebhook(f) {
				hook.restart(t)
			}
		}
		if len(partial) == 0 {
			continue
		}
		crd, err = crds.CustomResourceDefinitions().Get(t.Context(), crd.Name, metav1.GetOptions{})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		for i := range crd.Spec.Versions {
			version := &crd.Spec.Versions[i]
			anything := apiextv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
			version.Schema.OpenAPIV3Schema = &anything
			version.SelectableFields = nil
		}
		_, err = crds.CustomResourceDefinitions().Update(t.Context(), crd, metav1.UpdateOptions{})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		for _, f := range partial {
			g.Eventually(func() error {
				err := tripOf(f).confirm(t.Context())
				if err != nil {
					hook.restart(t)
				}
				return err
			}, time.Minute, 200*time.Millisecond).Should(gomega.Succeed(), "false alarm: %s", f)
		}
	}
}

func objectsOf(client dynamic.Interface, kind *model.Kind) dynamic.ResourceInterface {
	all := client.Resource(kind.GVK().GroupVersion().WithResource(kind.Plural))
	if kind.Namespaced {
		return all.Namespace("default")
	}
	return all
}

// serverTrip takes the witness of a finding through a server.
type serverTrip struct {
	report.Finding
	kind             *model.Kind
	from, to, stored dynamic.ResourceInterface
}

func (w serverTrip) confirm(ctx context.Context) error {
	const name = "witness"
	defer func() {
		for _, name := range []string{name, name + "-copy"} {
			_ = w.stored.Delete(ctx, name, metav1.DeleteOptions{})
		}
	}()
	there, err := w.goThere(ctx, name)
	if err == nil && w.Property == converter.Admitted {
		return w.isRefused(ctx, there)
	}
	var back *unstructured.Unstructured
	if err == nil {
		back, err = w.comeBack(ctx, there)
	}
	if w.Returned == nil {
		if unanswered := replyHas(err, "failed: Post ") == nil; unanswered && !endsWebhook(w.Finding) {
			return err
		}
		return replyHas(err, "conversion webhook for")
	}
	if err != nil {
		return err
	}
	path := model.ParsePath(w.Path)
	if w.Path == "metadata" {
		path = append(path, "annotations")
	}
	got, sent := valuesAt(back.Object, path), valuesAt(w.Object, path)
	if w.Property == converter.Lossless && reflect.DeepEqual(got, sent) {
		return errors.New("the value survives")
	}
	// A server gives no defaults of a version that it does not store, so only a value that is there has to agree.
	if want := valuesAt(w.Returned, path); !isPartOf(got, want) || len(got) < len(want) && w.kind.Storage {
		return fmt.Errorf("the server gives %v, and the finding %v", got, want)
	}
	return nil
}

// isPartOf reports whether whole is part, but for fields that part lacks.
func isPartOf(part, whole any) bool {
	switch part := part.(type) {
	case []any:
		items, _ := whole.([]any)
		return len(part) == 0 || slices.EqualFunc(part, items, isPartOf)
	case map[string]any:
		fields, _ := whole.(map[string]any)
		for name, value := range part {
			if !isPartOf(value, fields[name]) {
				return false
			}
		}
		return true
	}
	return part == whole
}

func (w serverTrip) goThere(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	if err := w.create(ctx, w.from, unstructuredCopy(w.Object), name); err != nil {
		return nil, err
	}
	return w.to.Get(ctx, name, metav1.GetOptions{})
}

func (w serverTrip) create(
	ctx context.Context, objects dynamic.ResourceInterface, object *unstructured.Unstructured, name string,
) error {
	object.SetName(name)
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	created, err := objects.Create(ctx, object, metav1.CreateOptions{})
	if err == nil && w.Subresource != "" {
		created.Object["status"] = object.Object["status"]
		_, err = objects.UpdateStatus(ctx, created, metav1.UpdateOptions{})
	}
	return err
}

func (w serverTrip) isRefused(ctx context.Context, there *unstructured.Unstructured) error {
	if err := w.create(ctx, w.to, there, there.GetName()+"-copy"); !apierrors.IsInvalid(err) {
		return fmt.Errorf("want a refusal, got: %w", err)
	}
	return nil
}

// comeBack writes the object in the other version, with the finding's edit if it has one, and reads it again.
func (w serverTrip) comeBack(
	ctx context.Context, there *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	var subresources []string
	if w.Edited != nil {
		if w.kind.HasStatus && strings.Contains(w.Message, ": after status") {
			subresources = []string{"status"}
		}
		edited := unstructuredCopy(w.Edited)
		edited.Object["metadata"] = there.Object["metadata"]
		there = edited
	}
	// An object of another version than the stored one has been there already.
	if w.Edited != nil || w.kind.Storage {
		if _, err := w.to.Update(ctx, there, metav1.UpdateOptions{}, subresources...); err != nil {
			return nil, err
		}
	}
	return w.from.Get(ctx, there.GetName(), metav1.GetOptions{})
}
