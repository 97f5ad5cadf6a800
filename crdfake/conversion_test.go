package crdfake_test

import (
	"testing"
	"testing/fstest"

	"github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	k8stesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"github.com/crdsmith/crdsmith/crdfake"
)

// As in kubebuilder's config/crd/bases, the CRD says nothing of its webhook.
var cogCRDs = fstest.MapFS{"cogs.yaml": {Data: []byte(`# Cogs
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: cogs.example.com},
spec: {group: example.com, names: {kind: Cog, plural: cogs}, scope: Cluster, versions: [
{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {
  teeth: {type: integer}}}}},
{name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {
  size: {type: integer, maximum: 99}}}}}]}}`)}}

type (
	cogV1 struct {
		metav1.TypeMeta   `json:",inline"`
		metav1.ObjectMeta `json:"metadata"`
		Teeth             int `json:"teeth"`
	}
	cogV2 struct {
		metav1.TypeMeta   `json:",inline"`
		metav1.ObjectMeta `json:"metadata"`
		Size              int `json:"size"`
	}
	cogList[Cog cogV1 | cogV2] struct {
		metav1.TypeMeta `json:",inline"`
		metav1.ListMeta `json:"metadata"`
		Items           []Cog `json:"items"`
	}
)

func (c *cogV1) DeepCopyObject() runtime.Object        { return new(*c) }
func (c *cogV2) DeepCopyObject() runtime.Object        { return new(*c) }
func (l *cogList[Cog]) DeepCopyObject() runtime.Object { return new(*l) }

func (*cogV1) Hub() {}

func (c *cogV2) ConvertTo(hub conversion.Hub) error {
	hub.(*cogV1).ObjectMeta, hub.(*cogV1).Teeth = c.ObjectMeta, c.Size
	return nil
}

func (c *cogV2) ConvertFrom(hub conversion.Hub) error {
	c.ObjectMeta, c.Size = hub.(*cogV1).ObjectMeta, hub.(*cogV1).Teeth
	return nil
}

func cogScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	for version, types := range map[string][2]runtime.Object{
		"v1": {&cogV1{}, &cogList[cogV1]{}}, "v2": {&cogV2{}, &cogList[cogV2]{}},
	} {
		gv := schema.GroupVersion{Group: "example.com", Version: version}
		scheme.AddKnownTypeWithName(gv.WithKind("Cog"), types[0])
		scheme.AddKnownTypeWithName(gv.WithKind("CogList"), types[1])
		metav1.AddToGroupVersion(scheme, gv)
	}
	return scheme
}

func TestGoTypesConvertBetweenVersions(t *testing.T) {
	g := gomega.NewWithT(t)
	stored := &cogV2{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Size: 8}
	c := crdfake.Client(t, fake.NewClientBuilder().WithScheme(cogScheme()).WithObjects(stored).Build(), cogCRDs)
	created := &cogV2{ObjectMeta: metav1.ObjectMeta{Name: "b"}, Size: 12}
	g.Expect(c.Create(t.Context(), created)).To(gomega.Succeed())
	g.Expect(created.Size).To(gomega.Equal(12))

	var hubs cogList[cogV1]
	g.Expect(c.List(t.Context(), &hubs)).To(gomega.Succeed())
	g.Expect(hubs.Items).To(gomega.HaveExactElements(gomega.HaveField("Teeth", 8), gomega.HaveField("Teeth", 12)))

	patch := client.MergeFrom(new(*created))
	created.Size = 100
	g.Expect(c.Patch(t.Context(), created, patch)).To(gomega.MatchError(apierrors.IsInvalid, "IsInvalid"))
}

// cogClientset is what the generated fake clientsets are built on.
type cogClientset struct {
	k8stesting.Fake
	tracker k8stesting.ObjectTracker
}

func (c *cogClientset) Tracker() k8stesting.ObjectTracker { return c.tracker }

func TestAClientsetReadsAnObjectThatWasAddedInAnotherVersion(t *testing.T) {
	g := gomega.NewWithT(t)
	scheme := cogScheme()
	tracker := k8stesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())
	g.Expect(tracker.Add(&cogV1{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Teeth: 8})).To(gomega.Succeed())
	clientset := crdfake.Clientset(t, &cogClientset{tracker: tracker}, cogCRDs)

	cogs := schema.GroupVersionResource{Group: "example.com", Version: "v2", Resource: "cogs"}
	g.Expect(clientset.Invokes(k8stesting.NewRootGetAction(cogs, "a"), nil)).To(gomega.HaveField("Size", 8))
}
