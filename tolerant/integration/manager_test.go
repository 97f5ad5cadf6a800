package integration

import (
	"context"
	"testing"

	"github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpenterv1 "github.com/crdsmith/crdsmith/apis/karpenter/v1"
	applyv1 "github.com/crdsmith/crdsmith/generated/applyconfiguration/karpenter/v1"
	"github.com/crdsmith/crdsmith/generated/clientset/versioned/scheme"
	"github.com/crdsmith/crdsmith/tolerant"
)

// startManager runs a controller of the usual shape. Its journal has a line such as "a whole" for each reconcile.
func startManager(t *testing.T, cacheOptions cache.Options) (manager.Manager, *journal) {
	t.Helper()
	g := gomega.NewWithT(t)
	cfg, _ := tolerantConfig()
	mgr, err := manager.New(cfg, manager.Options{
		Scheme:     scheme.Scheme,
		Cache:      cacheOptions,
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	reconciled := &journal{}
	reconciler := func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		err := mgr.GetClient().Get(ctx, req.NamespacedName, &karpenterv1.NodeClaim{})
		reconciled.add(req.Name + " " + outcome(err))
		return reconcile.Result{}, nil
	}
	err = builder.ControllerManagedBy(mgr).For(&karpenterv1.NodeClaim{}).Complete(reconcile.Func(reconciler))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	runUntilTestEnds(t, mgr)
	return mgr, reconciled
}

func runUntilTestEnds(t *testing.T, runnable manager.Runnable) {
	done := make(chan error)
	go func() { done <- runnable.Start(t.Context()) }()
	t.Cleanup(func() { gomega.NewWithT(t).Expect(<-done).To(gomega.Succeed()) })
}

func sweep(t *testing.T, reader client.Reader) ([]string, error) {
	list := &karpenterv1.NodeClaimList{}
	return describeAll(list, reader.List(t.Context(), list))
}

func get(t *testing.T, reader client.Reader, name string) error {
	return reader.Get(t.Context(), client.ObjectKey{Name: name}, &karpenterv1.NodeClaim{})
}

func TestManagerReads(t *testing.T) { withAndWithoutStreaming(t, testManagerReads) }

func testManagerReads(t *testing.T) {
	g := gomega.NewWithT(t)
	early := putClaim(t, "early", hangingStatus)
	late := putClaim(t, "late", goodStatus)
	putClaim(t, "good", goodStatus)
	dropAnnotations := func(object any) (any, error) {
		object.(metav1.Object).SetAnnotations(nil)
		return object, nil
	}
	options := cache.Options{NewInformer: tolerant.NewInformer, DefaultTransform: dropAnnotations}
	mgr, reconciled := startManager(t, options)
	g.Eventually(reconciled.all).Should(gomega.ConsistOf("early fault", "late whole", "good whole"))

	cluster.PatchStatus(t, late, badStatus)
	g.Eventually(reconciled.all).Should(gomega.ContainElement("late fault"))
	for _, reader := range []client.Reader{mgr.GetClient(), mgr.GetAPIReader(), mgr.GetCache()} {
		g.Expect(sweep(t, reader)).To(gomega.ConsistOf("id-early fault", "id-late fault", "id-good whole"))
		g.Expect(get(t, reader, "early")).To(beAFault())
		g.Expect(get(t, reader, "late")).To(beAFault())
		g.Expect(get(t, reader, "good")).To(gomega.Succeed())
	}

	cluster.PatchStatus(t, early, goodStatus)
	g.Eventually(reconciled.all).Should(gomega.ContainElement("early whole"))
	g.Expect(reconciled.all()).NotTo(gomega.ContainElement(gomega.HaveSuffix("gone")))

	// While a finalizer holds the object, the reply to its deletion is the undecodable object itself.
	setFinalizers := func(list string) error {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": `+list+`}}`))
		return mgr.GetClient().Patch(t.Context(), late, patch)
	}
	g.Expect(setFinalizers(`["example.com/hold"]`)).To(gomega.Succeed())
	doomed := &karpenterv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "late"}}
	g.Expect(mgr.GetClient().Delete(t.Context(), doomed)).To(gomega.Succeed())
	g.Expect(get(t, mgr.GetAPIReader(), "late")).To(beAFault())
	g.Expect(setFinalizers("null")).To(gomega.Succeed())
	g.Eventually(reconciled.all).Should(gomega.ContainElement("late gone"))
	g.Expect(sweep(t, mgr.GetClient())).To(gomega.ConsistOf("id-early whole", "id-good whole"))
}

func TestManagerWrites(t *testing.T) {
	g := gomega.NewWithT(t)
	ctx := t.Context()
	stored := putClaim(t, "a", badStatus)
	mgr, reconciled := startManager(t, cache.Options{NewInformer: tolerant.NewInformer})
	g.Eventually(reconciled.all).Should(gomega.ConsistOf("a fault"))
	c := mgr.GetClient()

	// An unstructured read comes first, since controller-runtime then sends applies through the same REST client.
	whole := stored.DeepCopy()
	g.Expect(c.Get(ctx, client.ObjectKeyFromObject(stored), whole)).To(gomega.Succeed())
	g.Expect(whole).To(gomega.Equal(stored), "unstructured clients see the object as it is")

	type claim = *karpenterv1.NodeClaim
	owner := client.FieldOwner("controller")
	writes := map[string]func(old, edited claim) error{
		"update":        func(_, edited claim) error { return c.Update(ctx, edited) },
		"status update": func(_, edited claim) error { return c.Status().Update(ctx, edited) },
		"update without the mark": func(_, edited claim) error {
			edited.ObjectMeta = metav1.ObjectMeta{Name: edited.Name, ResourceVersion: edited.ResourceVersion}
			return c.Status().Update(ctx, edited)
		},
		"patch":        func(old, edited claim) error { return c.Patch(ctx, edited, client.MergeFrom(old)) },
		"status patch": func(old, edited claim) error { return c.Status().Patch(ctx, edited, client.MergeFrom(old)) },
		"apply": func(_, edited claim) error {
			return c.Apply(ctx, applyv1.NodeClaim("a").WithLabels(edited.Labels), owner, client.ForceOwnership)
		},
		"status apply": func(_, edited claim) error {
			status := applyv1.NodeClaimStatus().WithNodeName(edited.Status.NodeName)
			return c.Status().Apply(ctx, applyv1.NodeClaim("a").WithStatus(status), owner, client.ForceOwnership)
		},
	}
	editAndWrite := func(reader client.Reader, write func(old, edited claim) error) error {
		list := &karpenterv1.NodeClaimList{}
		g.Expect(reader.List(ctx, list)).To(gomega.Succeed())
		edited := list.Items[0].DeepCopy()
		edited.Labels["edited"] = "yes"
		edited.Status.NodeName = "node"
		return write(&list.Items[0], edited)
	}
	for name, write := range writes {
		g.Expect(editAndWrite(c, write)).To(beAFault(), name)
	}
	g.Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(stored), whole)).To(gomega.Succeed())
	g.Expect(whole).To(gomega.Equal(stored), "nothing was written")

	repair := client.RawPatch(types.MergePatchType, []byte(`{"status": {"lastPodEventTime": null}}`))
	g.Expect(c.Status().Patch(ctx, whole, repair)).To(gomega.Succeed())
	g.Eventually(reconciled.all).Should(gomega.ContainElement("a whole"))
	for name, write := range writes {
		g.Expect(editAndWrite(mgr.GetAPIReader(), write)).To(gomega.Succeed(), name)
	}
}

func TestCacheWithoutNewInformer(t *testing.T) {
	withAndWithoutStreaming(t, testCacheWithoutNewInformer)
}

func testCacheWithoutNewInformer(t *testing.T) {
	g := gomega.NewWithT(t)
	claim := putClaim(t, "a", goodStatus)
	mgr, reconciled := startManager(t, cache.Options{})
	g.Eventually(reconciled.all).Should(gomega.ConsistOf("a whole"))

	cluster.PatchStatus(t, claim, badStatus)
	putClaim(t, "b", goodStatus)
	g.Eventually(sweep).WithArguments(t, mgr.GetClient()).Should(gomega.ConsistOf("id-a whole", "id-b whole"))
	g.Expect(reconciled.all()).To(gomega.HaveEach(gomega.HaveSuffix("whole")), "it keeps the last whole version")
	g.Expect(sweep(t, mgr.GetAPIReader())).To(gomega.ConsistOf("id-a fault", "id-b whole"))

	// A cache that starts later has no whole version to keep.
	failures := &journal{}
	cfg, _ := tolerantConfig()
	later, err := cache.New(cfg, cache.Options{
		Scheme: scheme.Scheme,
		DefaultWatchErrorHandler: func(_ context.Context, _ *toolscache.Reflector, err error) {
			failures.add(err.Error())
		},
	})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	informer, err := later.GetInformer(t.Context(), &karpenterv1.NodeClaim{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	runUntilTestEnds(t, later)
	g.Eventually(failures.all).Should(gomega.ContainElement(
		gomega.MatchRegexp("NodeClaim a is undecodable.*set NewInformer to tolerant.NewInformer")))
	g.Expect(informer.HasSynced()).To(gomega.BeFalse())

	cluster.PatchStatus(t, claim, goodStatus)
	g.Eventually(informer.HasSynced).Should(gomega.BeTrue())
}
