package validation_test

import (
	"testing"
	"time"

	"github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/crdtest"
	applyv1alpha1 "github.com/crdsmith/crdsmith/generated/applyconfiguration/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/generated/clientset/versioned"
	"github.com/crdsmith/crdsmith/generated/clientset/versioned/fake"
	"github.com/crdsmith/crdsmith/generated/informers/externalversions"
)

func TestClientAndInformer(t *testing.T) {
	t.Run("apiserver", func(t *testing.T) { exerciseClient(t, versioned.NewForConfigOrDie(crdtest.Shared(t).Config)) })
	t.Run("fake", func(t *testing.T) { exerciseClient(t, fake.NewClientset()) })
}

func exerciseClient(t *testing.T, client versioned.Interface) {
	const name = "client-match-all"
	g, ctx := gomega.NewWithT(t), t.Context()
	g.SetDefaultEventuallyTimeout(30 * time.Second)
	overlays := client.KarpenterV1alpha1().NodeOverlays()
	mine := metav1.ListOptions{LabelSelector: "test=client"}

	events, err := overlays.Watch(ctx, mine)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer events.Stop()
	factory := externalversions.NewSharedInformerFactory(client, 0)
	lister := factory.Karpenter().V1alpha1().NodeOverlays().Lister()
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	cached := func() (*v1alpha1.NodeOverlay, error) { return lister.Get(name) }
	sees := func(kind watch.EventType) {
		t.Helper()
		g.Eventually(events.ResultChan()).Should(gomega.Receive(gomega.HaveField("Type", kind)))
	}

	overlay, err := overlays.Create(ctx, &v1alpha1.NodeOverlay{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"test": "client"}},
		Spec: v1alpha1.NodeOverlaySpec{
			Requirements:    []v1alpha1.NodeSelectorRequirement{},
			PriceAdjustment: new("-10%"),
		},
	}, metav1.CreateOptions{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	sees(watch.Added)
	g.Expect(overlays.Get(ctx, name, metav1.GetOptions{})).To(gomega.HaveField("Spec", overlay.Spec))
	g.Expect(overlays.List(ctx, mine)).To(gomega.HaveField("Items", gomega.HaveLen(1)))

	meta.SetStatusCondition(&overlay.Status.Conditions,
		metav1.Condition{Type: v1alpha1.ConditionTypeReady, Status: metav1.ConditionTrue, Reason: "Tested"})
	g.Expect(overlays.UpdateStatus(ctx, overlay, metav1.UpdateOptions{})).Error().NotTo(gomega.HaveOccurred())
	sees(watch.Modified)
	g.Eventually(cached).
		Should(gomega.HaveField("Status.Conditions", gomega.ConsistOf(gomega.HaveField("Reason", "Tested"))))

	weigh := applyv1alpha1.NodeOverlay(name).WithSpec(applyv1alpha1.NodeOverlaySpec().WithWeight(7))
	applied, err := overlays.Apply(ctx, weigh, metav1.ApplyOptions{FieldManager: "weigher"})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(applied.Spec.PriceAdjustment).To(gomega.HaveValue(gomega.Equal("-10%")))
	g.Expect(applyv1alpha1.ExtractNodeOverlay(applied, "weigher")).To(gomega.Equal(weigh))
	g.Eventually(cached).Should(gomega.HaveField("Spec.Weight", gomega.HaveValue(gomega.BeEquivalentTo(7))))

	g.Expect(overlays.Delete(ctx, name, metav1.DeleteOptions{})).To(gomega.Succeed())
	sees(watch.Deleted)
	g.Eventually(func() bool {
		_, err := cached()
		return apierrors.IsNotFound(err)
	}).Should(gomega.BeTrue())
}
