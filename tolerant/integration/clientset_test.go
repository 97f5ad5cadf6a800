package integration

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	karpenterv1 "github.com/crdsmith/crdsmith/apis/karpenter/v1"
	"github.com/crdsmith/crdsmith/generated/clientset/versioned"
	"github.com/crdsmith/crdsmith/generated/clientset/versioned/scheme"
	typedv1 "github.com/crdsmith/crdsmith/generated/clientset/versioned/typed/karpenter/v1"
	"github.com/crdsmith/crdsmith/generated/informers/externalversions"
	listersv1 "github.com/crdsmith/crdsmith/generated/listers/karpenter/v1"
	"github.com/crdsmith/crdsmith/tolerant"
)

func claimsOf(cfg *rest.Config) typedv1.NodeClaimInterface {
	return versioned.NewForConfigOrDie(cfg).KarpenterV1().NodeClaims()
}

func errorOf(_ *karpenterv1.NodeClaim, err error) error { return err }

func TestClientsetReads(t *testing.T) {
	g := gomega.NewWithT(t)
	ctx := t.Context()
	putClaim(t, "a", badStatus)
	putClaim(t, "b", goodStatus)
	_, err := claimsOf(cluster.Config).List(ctx, metav1.ListOptions{})
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("parsing time")), "a plain client has the outage")

	cfg, reported := tolerantConfig()
	claims := claimsOf(cfg)
	first, err := claims.List(ctx, metav1.ListOptions{Limit: 1})
	g.Expect(describeAll(first, err)).To(gomega.ConsistOf("id-a fault"))
	g.Expect(reported.all()).To(gomega.ConsistOf("a"))
	g.Expect(tolerant.FaultOf(&first.Items[0])).To(gomega.MatchError(
		gomega.HavePrefix(`NodeClaim a is undecodable: status.lastPodEventTime: cannot decode "2024-01-01t`)))
	nextPage := metav1.ListOptions{Limit: 1, Continue: first.Continue}
	g.Expect(describeAll(claims.List(ctx, nextPage))).To(gomega.ConsistOf("id-b whole"))

	g.Expect(errorOf(claims.Get(ctx, "a", metav1.GetOptions{}))).To(beAFault())
	g.Expect(claims.Get(ctx, "b", metav1.GetOptions{})).To(gomega.HaveField("Status.ProviderID", "id-b"))

	onlyJSON := rest.CopyConfig(cluster.Config)
	onlyJSON.AcceptContentTypes = runtime.ContentTypeJSON
	onlyJSON = tolerant.Config(onlyJSON, scheme.Scheme, nil)
	g.Expect(errorOf(claimsOf(onlyJSON).Get(ctx, "a", metav1.GetOptions{}))).To(beAFault())

	unaware := claimsOf(tolerant.Config(cluster.Config, runtime.NewScheme(), nil))
	g.Expect(errorOf(unaware.Get(ctx, "a", metav1.GetOptions{}))).NotTo(beAFault(), "its scheme lacks the kind")
}

func TestClientsetWrites(t *testing.T) {
	g := gomega.NewWithT(t)
	ctx := t.Context()
	stored := putClaim(t, "a", goodStatus)
	cfg, _ := tolerantConfig()
	claims := claimsOf(cfg)
	patch := func(body string, subresources ...string) error {
		_, err := claims.Patch(ctx, "a", types.MergePatchType, []byte(body), metav1.PatchOptions{}, subresources...)
		return err
	}
	const label = `{"metadata": {"labels": {"a": "b"}}}`

	err := patch(`{"status": {"capacity": {"cpu": "1e-999999999"}}}`, "status")
	g.Expect(err).To(beAFault(), "the reply would hang the client's decoder")
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("the server accepted the write")))
	g.Expect(patch(label)).To(gomega.MatchError(gomega.ContainSubstring("refusing to write")))

	list, err := claims.List(ctx, metav1.ListOptions{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	partial := &list.Items[0]
	g.Expect(errorOf(claims.Update(ctx, partial, metav1.UpdateOptions{}))).To(beAFault())

	cluster.PatchStatus(t, stored, goodStatus)
	g.Expect(errorOf(claims.UpdateStatus(ctx, partial, metav1.UpdateOptions{}))).To(beAFault(), "it is still partial")
	g.Expect(patch(label)).To(gomega.Succeed(), "a repair counts though this client has not read it")

	cluster.PatchStatus(t, stored, badStatus)
	g.Expect(errorOf(claims.Get(ctx, "a", metav1.GetOptions{}))).To(beAFault())
	g.Expect(claims.Delete(ctx, "a", metav1.DeleteOptions{})).To(gomega.Succeed())
	g.Expect(outcome(patch(label))).To(gomega.Equal("gone"))
}

func TestMarkCannotBeStored(t *testing.T) {
	g := gomega.NewWithT(t)
	ctx := t.Context()
	putClaim(t, "bad", badStatus)
	cfg, _ := tolerantConfig()
	list, err := claimsOf(cfg).List(ctx, metav1.ListOptions{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	partial := &list.Items[0]

	plain := claimsOf(cluster.Config)
	_, err = plain.Update(ctx, partial, metav1.UpdateOptions{})
	g.Expect(err).To(gomega.MatchError(apierrors.IsInvalid, "IsInvalid"))

	putClaim(t, "good", goodStatus)
	annotations, err := json.Marshal(partial.Annotations)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	patch := func(metadata string, subresources ...string) error {
		body := []byte(`{"metadata": {` + metadata + `}}`)
		return errorOf(plain.Patch(ctx, "good", types.MergePatchType, body, metav1.PatchOptions{}, subresources...))
	}
	marked := fmt.Sprintf(`"annotations": %s`, annotations)
	g.Expect(patch(marked)).To(gomega.MatchError(apierrors.IsInvalid, "IsInvalid"))
	g.Expect(patch(marked, "status")).To(gomega.Succeed())
	lookalike := fmt.Sprintf(`"selfLink": %q, "annotations": {"a": %[1]q}`, partial.GetSelfLink())
	g.Expect(patch(lookalike)).To(gomega.Succeed())

	good, err := claimsOf(cfg).Get(ctx, "good", metav1.GetOptions{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(describe(good)).To(gomega.Equal("id-good whole"))
	g.Expect(errorOf(claimsOf(cfg).Update(ctx, good, metav1.UpdateOptions{}))).To(gomega.Succeed())
}

func TestInformerAndLister(t *testing.T) { withAndWithoutStreaming(t, testInformerAndLister) }

func testInformerAndLister(t *testing.T) {
	g := gomega.NewWithT(t)
	good := putClaim(t, "good", goodStatus)
	bad := putClaim(t, "bad", badStatus)
	cfg, reported := tolerantConfig()
	factory := externalversions.NewSharedInformerFactoryWithOptions(versioned.NewForConfigOrDie(cfg), 0,
		externalversions.WithTweakListOptions(func(o *metav1.ListOptions) { o.LabelSelector = "team=a" }))
	informer := factory.Karpenter().V1().NodeClaims().Informer()
	lister := listersv1.NewNodeClaimLister(tolerant.Indexer(informer.GetIndexer()))
	events := &journal{}
	record := func(verb string, object any) { events.add(verb + " " + describe(object.(*karpenterv1.NodeClaim))) }
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { record("add", object) },
		UpdateFunc: func(_, object any) { record("update", object) },
		DeleteFunc: func(object any) { record("delete", object) },
	})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	factory.Start(t.Context().Done())
	t.Cleanup(factory.Shutdown)

	g.Eventually(events.all).Should(gomega.ConsistOf("add id-good whole", "add id-bad fault"))
	g.Expect(reported.all()).To(gomega.ConsistOf("bad"))
	g.Expect(errorOf(lister.Get("bad"))).To(beAFault())
	g.Expect(errorOf(lister.Get("good"))).To(gomega.Succeed())
	g.Expect(lister.List(labels.Everything())).To(gomega.HaveLen(2))

	cluster.PatchStatus(t, bad, "{nodeName: a}")
	cluster.PatchStatus(t, bad, goodStatus)
	cluster.PatchStatus(t, good, hangingStatus)
	g.Expect(cluster.Client.Delete(t.Context(), good)).To(gomega.Succeed())
	g.Eventually(func() []string { return events.all()[2:] }).Should(gomega.Equal([]string{
		"update id-bad fault", "update id-bad whole", "update id-good fault", "delete id-good fault",
	}))
	g.Expect(errorOf(lister.Get("bad"))).To(gomega.Succeed())
	g.Expect(outcome(errorOf(lister.Get("good")))).To(gomega.Equal("gone"))
}
