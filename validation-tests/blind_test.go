package validation_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/generated/clientset/versioned"
	"github.com/crdsmith/crdsmith/generated/clientset/versioned/scheme"
)

// TestBlindPromise holds the promise to a real server, and uses nothing of the checker or the offline validator.
// It sends wrong and odd values to every node of every kind. Go must read whatever is stored, and write it back.
func TestBlindPromise(t *testing.T) {
	config := rest.CopyConfig(crdtest.Shared(t).Config)
	config.WarningHandlerWithContext = rest.NoWarnings{}
	clients := versioned.NewForConfigOrDie(config)
	seeds := map[string][]string{"NodeClaim": claimSeeds, "NodePool": poolSeeds, "NodeOverlay": overlaySeeds}
	endpoints := map[string]rest.Interface{
		"v1": clients.KarpenterV1().RESTClient(), "v1alpha1": clients.KarpenterV1alpha1().RESTClient(),
	}

	g := gomega.NewWithT(t)
	definitions := apiextclient.NewForConfigOrDie(config).ApiextensionsV1().CustomResourceDefinitions()
	installed, err := definitions.List(t.Context(), metav1.ListOptions{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	ours := slices.DeleteFunc(installed.Items, func(crd apiextv1.CustomResourceDefinition) bool {
		return crd.Spec.Group == awsGroup
	})
	g.Expect(ours).To(gomega.HaveLen(len(seeds)))
	for _, crd := range ours {
		for _, version := range crd.Spec.Versions {
			kind := blindKind{
				rest: endpoints[version.Name], plural: crd.Spec.Names.Plural,
				gvk: schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind},
			}
			t.Run(kind.gvk.Kind, func(t *testing.T) {
				kind.run(t, probesOf(t, version.Schema.OpenAPIV3Schema, seeds[kind.gvk.Kind]))
			})
		}
	}
}

func probesOf(t *testing.T, root *apiextv1.JSONSchemaProps, seeds []string) []probe {
	g := gomega.NewWithT(t)
	p := &prober{seeded: map[string]bool{}}
	for _, text := range seeds {
		var seed map[string]any
		g.Expect(yaml.Unmarshal([]byte("{"+text+"}"), &seed)).To(gomega.Succeed())
		for name, field := range root.Properties {
			if name != "apiVersion" && name != "kind" && name != "metadata" {
				p.walk(name, &field, seed[name], func(value any) map[string]any { return replaced(seed, name, value) })
			}
		}
	}
	g.Expect(p.probes).NotTo(gomega.BeEmpty(), "no node is covered")
	for node, seeded := range p.seeded {
		g.Expect(seeded).To(gomega.BeTrue(), "no seed has a value at %s", node)
	}
	t.Logf("%d probes at %d nodes", len(p.probes), len(p.seeded))
	return p.probes
}

type blindKind struct {
	rest   rest.Interface
	gvk    schema.GroupVersionKind
	plural string
}

// blindLabel marks the test's objects on the shared server.
const blindLabel = "blind"

func (k blindKind) run(t *testing.T, probes []probe) {
	g, ctx := gomega.NewWithT(t), t.Context()
	ours := func(request *rest.Request) rest.Result {
		return request.Resource(k.plural).Param("labelSelector", blindLabel).Do(ctx)
	}
	defer func() { g.Expect(ours(k.rest.Delete()).Error()).To(gomega.Succeed()) }()

	// Every status goes to this object, in a dry run. The reply has been through the storage's encoding all the same.
	first := slices.IndexFunc(probes, func(p probe) bool { return p.change == unchanged })
	holder, err := k.read(k.create(ctx, "blind", probes[first].object))
	g.Expect(err).NotTo(gomega.HaveOccurred())

	var requests errgroup.Group
	requests.SetLimit(8)
	var admitted atomic.Int64
	for i, p := range probes {
		requests.Go(func() error {
			var reply rest.Result
			var subresource []string
			if strings.HasPrefix(p.node, "status") {
				subresource = []string{"status"}
				metadata := metav1.ObjectMeta{Name: holder.GetName(), ResourceVersion: holder.GetResourceVersion()}
				reply = k.send(ctx, k.dryUpdate(holder, subresource), metadata, p.object)
			} else {
				reply = k.create(ctx, fmt.Sprint("blind-", i), p.object)
			}
			err := unlessRefusal(p, reply.Error())
			if reply.Error() == nil {
				admitted.Add(1)
				err = k.readAndWriteBack(ctx, reply, subresource)
			}
			if err != nil {
				t.Errorf("%s %s: %v", p.node, p.change, err)
			}
			return nil
		})
	}
	g.Expect(requests.Wait()).To(gomega.Succeed())
	t.Logf("%d were admitted", admitted.Load())

	list, err := scheme.Scheme.New(k.gvk.GroupVersion().WithKind(k.gvk.Kind + "List"))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(ours(k.rest.Get()).Into(list)).To(gomega.Succeed(), "the typed LIST")
	g.Expect(meta.LenList(list)).To(gomega.BeNumerically(">", 1))
}

func (k blindKind) create(ctx context.Context, name string, object map[string]any) rest.Result {
	metadata := metav1.ObjectMeta{Name: name, Labels: map[string]string{blindLabel: ""}}
	return k.send(ctx, k.rest.Post().Resource(k.plural), metadata, object)
}

func (k blindKind) dryUpdate(object client.Object, subresource []string) *rest.Request {
	request := k.rest.Put().Resource(k.plural).Name(object.GetName()).SubResource(subresource...)
	return request.Param("dryRun", metav1.DryRunAll)
}

func (k blindKind) send(
	ctx context.Context, request *rest.Request, metadata metav1.ObjectMeta, object map[string]any,
) rest.Result {
	object = replaced(object, "metadata", metadata)
	object["apiVersion"], object["kind"] = k.gvk.ToAPIVersionAndKind()
	body, err := json.Marshal(object)
	if err != nil {
		panic(err) // a value in our own tables is no JSON
	}
	return request.SetHeader("Content-Type", "application/json").Body(body).Do(ctx)
}

// read decodes a reply as the generated clients do.
func (k blindKind) read(reply rest.Result) (client.Object, error) {
	empty, err := scheme.Scheme.New(k.gvk)
	if err != nil {
		return nil, err
	}
	return empty.(client.Object), reply.Into(empty)
}

func (k blindKind) readAndWriteBack(ctx context.Context, reply rest.Result, subresource []string) error {
	typed, err := k.read(reply)
	if err != nil {
		return fmt.Errorf("it is admitted, and Go cannot read it: %w", err)
	}
	if err := k.dryUpdate(typed, subresource).Body(typed).Do(ctx).Error(); err != nil {
		return fmt.Errorf("it is admitted, and Go cannot write it back: %w", err)
	}
	return nil
}

// unlessRefusal returns nil for the server's refusal of an odd value, which keeps the promise.
func unlessRefusal(p probe, err error) error {
	var status apierrors.APIStatus
	if p.change == unchanged || !errors.As(err, &status) {
		return err
	}
	if code := status.Status().Code; code == http.StatusUnprocessableEntity || code == http.StatusBadRequest {
		return nil
	}
	return err
}
