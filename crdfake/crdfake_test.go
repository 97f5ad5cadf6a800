package crdfake_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"testing/fstest"
	"testing/synctest"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	k8stesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/crdsmith/crdsmith/crdfake"
	"github.com/crdsmith/crdsmith/crds"
	storagev1 "github.com/crdsmith/crdsmith/examples/operator/api/v1"
	fakeclientset "github.com/crdsmith/crdsmith/examples/operator/generated/clientset/versioned/fake"
	backupscheme "github.com/crdsmith/crdsmith/examples/operator/generated/clientset/versioned/scheme"
	"github.com/crdsmith/crdsmith/examples/operator/generated/informers/externalversions"
)

const crdFolder = "../examples/operator/config/crd"

var backupCRDs = os.DirFS(crdFolder)

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(backupscheme.AddToScheme(scheme))
	utilruntime.Must(corev1.AddToScheme(scheme))
	return scheme
}

func builder() *fake.ClientBuilder { return fake.NewClientBuilder().WithScheme(newScheme()) }

func backup(name, claim string) *storagev1.Backup {
	return &storagev1.Backup{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Spec:       storagev1.BackupSpec{Claim: claim},
	}
}

func TestObjectsInTheFakeCountAsStored(t *testing.T) {
	g := gomega.NewWithT(t)
	old := backup("old", "data")
	old.Spec.Compression = "Bzip2" // no longer in the enum
	old.Finalizers = []string{"example.com/copies"}
	old.Status.LastCopyTime = new(metav1.Unix(1e9, 0))
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "settings"}}
	c := crdfake.Client(t, builder().WithObjects(old, settings).Build(), backupCRDs)

	var read storagev1.Backup
	g.Expect(c.Get(t.Context(), client.ObjectKeyFromObject(old), &read)).To(gomega.Succeed())
	g.Expect(read.Spec.Keep).To(gomega.BeEquivalentTo(7), "defaults apply on reading")
	g.Expect(read.Status).To(gomega.Equal(old.Status))
	g.Expect(read.Finalizers).To(gomega.Equal(old.Finalizers))

	old.Spec.Keep = 3
	g.Expect(c.Update(t.Context(), old)).To(gomega.Succeed(), "the caller's copy is current, and the enum ratchets")
	g.Expect(old.Generation).To(gomega.BeEquivalentTo(2))
	g.Expect(c.Update(t.Context(), &read)).To(gomega.MatchError(apierrors.IsConflict, "IsConflict"))
	g.Expect(c.Delete(t.Context(), settings)).To(gomega.Succeed(), "other kinds stay with the fake")
}

func TestIndexesOfTheFakeSelect(t *testing.T) {
	g := gomega.NewWithT(t)
	byClaim := func(o client.Object) []string { return []string{o.(*storagev1.Backup).Spec.Claim} }
	plain := builder().WithIndex(&storagev1.Backup{}, "claim", byClaim).WithObjects(backup("a", "data")).Build()
	c := crdfake.Client(t, plain, backupCRDs)
	held := backup("b", "data")
	held.Finalizers = []string{"example.com/copies"}
	g.Expect(c.Create(t.Context(), held)).To(gomega.Succeed())
	g.Expect(c.Create(t.Context(), backup("c", "logs"))).To(gomega.Succeed())

	var list storagev1.BackupList
	for range 2 {
		g.Expect(c.List(t.Context(), &list, client.MatchingFields{"claim": "data"})).To(gomega.Succeed())
		g.Expect(list.Items).To(gomega.ConsistOf(gomega.HaveField("Name", "a"), gomega.HaveField("Name", "b")))
	}
	g.Expect(c.Update(t.Context(), held)).To(gomega.Succeed(), "a list changes nothing")
	g.Expect(c.List(t.Context(), &list, client.MatchingFields{"keep": "7"})).
		To(gomega.MatchError(gomega.ContainSubstring("no index with name keep")))

	byDeletion := func(o client.Object) []string { return []string{fmt.Sprint(o.GetDeletionTimestamp() != nil)} }
	g.Expect(fake.AddIndex(c, held, "deleted", byDeletion)).To(gomega.Succeed())
	g.Expect(c.Delete(t.Context(), held)).To(gomega.Succeed())
	for range 2 {
		g.Expect(c.List(t.Context(), &list, client.MatchingFields{"deleted": "true"})).To(gomega.Succeed())
		g.Expect(list.Items).To(gomega.ConsistOf(gomega.HaveField("Name", "b")))
	}
}

func TestWatchSeesObjectsEnterAndLeaveItsSelector(t *testing.T) {
	g := gomega.NewWithT(t)
	c := crdfake.Client(t, builder().Build(), backupCRDs)
	b := backup("a", "data")
	g.Expect(c.Create(t.Context(), b)).To(gomega.Succeed())
	w, err := c.Watch(t.Context(), &storagev1.BackupList{}, client.MatchingLabels{"tier": "gold"})
	g.Expect(err).To(gomega.Succeed())
	defer w.Stop()

	for _, labels := range []map[string]string{{"tier": "gold"}, {"tier": "gold", "b": "c"}, nil} {
		b.Labels = labels
		g.Expect(c.Update(t.Context(), b)).To(gomega.Succeed())
	}
	for _, want := range []watch.EventType{watch.Added, watch.Modified, watch.Deleted} {
		g.Expect(<-w.ResultChan()).To(gomega.HaveField("Type", want))
	}
}

func TestClientsetFeedsInformersAndKeepsItsReactors(t *testing.T) {
	g := gomega.NewWithT(t)
	clientset := crdfake.Clientset(t, fakeclientset.NewClientset(backup("first", "data")), backupCRDs)
	backups := clientset.StorageV1().Backups("default")
	ctx, stop := context.WithCancel(t.Context())
	factory := externalversions.NewSharedInformerFactory(clientset, 0)
	defer factory.Shutdown()
	defer stop()
	informer := factory.Storage().V1().Backups().Informer()
	factory.Start(ctx.Done())
	g.Expect(cache.WaitForCacheSync(ctx.Done(), informer.HasSynced)).To(gomega.BeTrue())

	g.Expect(backups.Create(ctx, backup("second", "logs"), metav1.CreateOptions{})).Error().To(gomega.Succeed())
	g.Expect(clientset.Tracker().Add(backup("third", "logs"))).To(gomega.Succeed())
	g.Expect(backups.Delete(ctx, "first", metav1.DeleteOptions{})).To(gomega.Succeed())
	g.Eventually(informer.GetStore().ListKeys, "1m").Should(gomega.ConsistOf("default/second", "default/third"))

	clientset.ClearActions()
	clientset.PrependReactor("get", "backups", func(k8stesting.Action) (bool, runtime.Object, error) {
		return true, nil, os.ErrPermission
	})
	_, err := backups.Get(ctx, "second", metav1.GetOptions{})
	g.Expect(err).To(gomega.MatchError(os.ErrPermission))
	g.Expect(clientset.Actions()).To(gomega.HaveLen(1))
}

// synctest fails a test that leaves a goroutine behind.
func TestAWatchThatIsStoppedUnreadLeavesNothingRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clientset := crdfake.Clientset(t, fakeclientset.NewClientset(backup("a", "data")), backupCRDs)
		w, err := clientset.StorageV1().Backups("default").Watch(t.Context(), metav1.ListOptions{})
		gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
		synctest.Wait()
		w.Stop()
	})
}

func TestSeveralFoldersAndTheScopeOfKinds(t *testing.T) {
	g := gomega.NewWithT(t)
	c := crdfake.Client(t, builder().Build(), crds.FS, backupCRDs)
	inDefault := client.NewNamespacedClient(c, "default")
	g.Expect(inDefault.Create(t.Context(), backup("a", ""))).To(gomega.MatchError(apierrors.IsInvalid, "IsInvalid"))
	pool := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "karpenter.sh/v1", "kind": "NodePool"}}
	g.Expect(c.IsObjectNamespaced(pool)).To(gomega.BeFalse())
}

func TestTheDynamicFakeKeepsTheKind(t *testing.T) {
	g := gomega.NewWithT(t)
	dynamic := crdfake.Clientset(t, dynamicfake.NewSimpleDynamicClient(newScheme(), backup("a", "data")), backupCRDs)
	resource := schema.GroupVersionResource{Group: "storage.example.com", Version: "v1", Resource: "backups"}
	backups := dynamic.Resource(resource).Namespace("default")
	read, err := backups.Get(t.Context(), "a", metav1.GetOptions{})
	g.Expect(err).To(gomega.Succeed())
	g.Expect(read.GetKind()).To(gomega.Equal("Backup"))
	g.Expect(read.Object["spec"]).To(gomega.HaveKeyWithValue("keep", int64(7)))
	g.Expect(backups.List(t.Context(), metav1.ListOptions{})).To(gomega.HaveField("Items", gomega.HaveLen(1)))
}

const convertedCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
metadata: {name: gears.example.com}, spec: {group: example.com, names: {kind: Gear, plural: gears}, scope: Cluster,
conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://a.invalid"}}},
versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}},
{name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}]}}`

func TestAVersionThatNeedsAWebhookIsRefused(t *testing.T) {
	g := gomega.NewWithT(t)
	c := crdfake.Client(t, builder().Build(), fstest.MapFS{"gears.yaml": {Data: []byte("# Gears\n" + convertedCRD)}})
	gear := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Gear"}}
	gear.SetName("a")
	g.Expect(c.Create(t.Context(), gear)).To(gomega.Succeed())
	gear.SetAPIVersion("example.com/v2")
	g.Expect(c.Get(t.Context(), client.ObjectKeyFromObject(gear), gear)).
		To(gomega.MatchError(gomega.ContainSubstring("needs a conversion webhook")))
}

// panicking reports a fault as a panic, since Fatalf must not return.
type panicking struct{}

func (panicking) Helper()                           {}
func (panicking) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func TestFaultsInTheSetUp(t *testing.T) {
	g := gomega.NewWithT(t)
	intercepted := builder().WithInterceptorFuncs(interceptor.Funcs{}).Build()
	g.Expect(func() { crdfake.Client(panicking{}, intercepted, backupCRDs) }).
		To(gomega.PanicWith(gomega.ContainSubstring("interceptor.NewClient")))
	g.Expect(func() { crdfake.Client(panicking{}, builder().Build(), fstest.MapFS{}) }).
		To(gomega.PanicWith(gomega.ContainSubstring("holds no CustomResourceDefinition")))
	g.Expect(func() { crdfake.Client(panicking{}, builder().Build(), os.DirFS("config/crd")) }).
		To(gomega.PanicWith(gomega.ContainSubstring("crdfake/config/crd: ")))

	homeless := backup("a", "data")
	homeless.Namespace = ""
	c := crdfake.Client(t, builder().WithObjects(homeless).Build(), backupCRDs)
	g.Expect(c.List(t.Context(), &storagev1.BackupList{})).
		To(gomega.MatchError(gomega.ContainSubstring(`Backup "a" needs a namespace`)))
}

// BenchmarkReady wraps a fake and lists each of our three kinds, which compiles their schemas and rules.
func BenchmarkReady(b *testing.B) {
	for b.Loop() {
		c := crdfake.Client(b, builder().Build(), crds.FS)
		for kind, version := range map[string]string{"NodePool": "v1", "NodeClaim": "v1", "NodeOverlay": "v1alpha1"} {
			list := &unstructured.UnstructuredList{}
			list.SetAPIVersion("karpenter.sh/" + version)
			list.SetKind(kind + "List")
			if err := c.List(b.Context(), list); err != nil {
				b.Fatal(err)
			}
		}
	}
}
