// Package clustertest helps the tests of controllers to set up a real apiserver and look into it.
package clustertest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/crdtest"
)

// Cluster is an apiserver with an administrator's client.
type Cluster struct {
	*crdtest.Server
	Client client.Client
}

// Main starts the cluster with the given CRDs, runs a package's tests and stops it again.
func (c *Cluster) Main(m *testing.M, crds ...*apiextv1.CustomResourceDefinition) {
	log.SetLogger(logr.Discard())
	gomega.SetDefaultEventuallyTimeout(time.Minute)
	gomega.SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	if err := c.run(m, crds); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (c *Cluster) run(m *testing.M, crds []*apiextv1.CustomResourceDefinition) (err error) {
	c.Server, err = crdtest.Start()
	if err != nil {
		return err
	}
	defer func() { _ = c.Stop() }()
	_, err = envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: time.Minute})
	if err != nil {
		return err
	}
	c.Client, err = client.New(c.Config, client.Options{})
	if err != nil {
		return err
	}
	m.Run()
	return nil
}

// CRD parses an embedded manifest.
func CRD(manifest []byte) *apiextv1.CustomResourceDefinition {
	crd := &apiextv1.CustomResourceDefinition{}
	if err := yaml.Unmarshal(manifest, crd); err != nil {
		panic(err)
	}
	return crd
}

// Loose is CRD with a schema that admits anything.
func Loose(manifest []byte) *apiextv1.CustomResourceDefinition {
	crd := CRD(manifest)
	for _, v := range crd.Spec.Versions {
		v.Schema.OpenAPIV3Schema = &apiextv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	}
	return crd
}

// Kubeconfig writes an administrator's kubeconfig for the server, and returns its path.
func Kubeconfig(t testing.TB, server *crdtest.Server) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	gomega.NewWithT(t).Expect(os.WriteFile(path, server.Env.KubeConfig, 0o600)).To(gomega.Succeed())
	return path
}

// Serves waits until the server knows the first version of a new CRD, and reports whether it can list its objects.
func Serves(t *testing.T, api rest.Interface, crd *apiextv1.CustomResourceDefinition) bool {
	t.Helper()
	var err error
	isNotReady := func() bool {
		err = api.Get().AbsPath("apis", crd.Spec.Group, crd.Spec.Versions[0].Name, crd.Spec.Names.Plural).
			Do(t.Context()).Error()
		// A server that is not ready says so in a status. One that panics on the request sends none.
		return apierrors.ReasonForError(err) != metav1.StatusReasonUnknown
	}
	gomega.NewWithT(t).Eventually(isNotReady, time.Minute, 100*time.Millisecond).Should(gomega.BeFalse(), crd.Name)
	return err == nil
}

// Put creates or replaces the object of a YAML manifest. It is deleted when the test ends.
func (c *Cluster) Put(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	g := gomega.NewWithT(t)
	u := &unstructured.Unstructured{}
	g.Expect(yaml.Unmarshal([]byte(manifest), u)).To(gomega.Succeed())
	g.Expect(c.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(u), client.FieldOwner("test"),
		client.ForceOwnership)).To(gomega.Succeed())
	t.Cleanup(func() {
		g.Expect(client.IgnoreNotFound(c.Client.Delete(context.WithoutCancel(t.Context()), u.DeepCopy()))).
			To(gomega.Succeed())
	})
	return u
}

// PatchStatus merges YAML into an object's status.
func (c *Cluster) PatchStatus(t *testing.T, u *unstructured.Unstructured, status string) {
	t.Helper()
	patch, err := yaml.YAMLToJSON([]byte("status: " + status))
	if err == nil {
		err = c.Client.Status().Patch(t.Context(), u, client.RawPatch(types.MergePatchType, patch))
	}
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
}

// Events returns a function that lists an object's Events as "Reason: message", each as often as it was emitted.
func (c *Cluster) Events(t *testing.T, object client.Object) func() ([]string, error) {
	return func() ([]string, error) {
		list := &corev1.EventList{}
		err := c.Client.List(t.Context(), list, client.MatchingFields{"involvedObject.uid": string(object.GetUID())})
		var events []string
		for _, e := range list.Items {
			for range max(e.Count, 1) {
				events = append(events, e.Reason+": "+e.Message)
			}
		}
		return events, err
	}
}
