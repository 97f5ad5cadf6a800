package tolerant_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientfeatures "k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	karpenterv1 "github.com/crdsmith/crdsmith/apis/karpenter/v1"
	"github.com/crdsmith/crdsmith/crds"
	"github.com/crdsmith/crdsmith/generated/clientset/versioned"
	"github.com/crdsmith/crdsmith/generated/clientset/versioned/scheme"
	"github.com/crdsmith/crdsmith/generated/informers/externalversions"
	"github.com/crdsmith/crdsmith/internal/testing/clustertest"
	"github.com/crdsmith/crdsmith/tolerant"
)

var cluster clustertest.Cluster

func TestMain(m *testing.M) { cluster.Main(m, clustertest.Loose(crds.NodePool)) }

const (
	good    = `{weight: 1}`
	poison  = `{disruption: {consolidateAfter: 1hr}}`
	hanging = `{limits: {cpu: "1e-999999999"}}`
)

func pool(name, team, spec string) string {
	return fmt.Sprintf(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %s, labels: {team: %s}}, spec: %s}`, name, team, spec)
}

// watched returns a tolerant configuration, and a function that gives the faults so far.
func watched() (*rest.Config, func() map[string]string) {
	var faults sync.Map
	cfg := tolerant.Config(cluster.Config, scheme.Scheme, func(f tolerant.Fault) { faults.Store(f.Object.Name, f.Error()) })
	return cfg, func() map[string]string {
		all := map[string]string{}
		for name, cause := range faults.Range {
			all[name.(string)] = cause.(string)
		}
		return all
	}
}

func TestListAndGet(t *testing.T) {
	g := NewWithT(t)
	cluster.Put(t, pool("a-poison", "x", poison))
	cluster.Put(t, pool("b-good", "x", good))
	_, err := versioned.NewForConfigOrDie(cluster.Config).KarpenterV1().NodePools().List(t.Context(), metav1.ListOptions{})
	g.Expect(err).To(MatchError(ContainSubstring("1hr")), "the plain client shows the outage")

	cfg, faults := watched()
	pools := versioned.NewForConfigOrDie(cfg).KarpenterV1().NodePools()
	first, err := pools.List(t.Context(), metav1.ListOptions{Limit: 1})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(first.Items).To(BeEmpty())
	g.Expect(faults()).To(ConsistOf(HavePrefix(`NodePool a-poison is undecodable: spec.disruption.consolidateAfter: cannot decode "1hr"`)))
	second, err := pools.List(t.Context(), metav1.ListOptions{Limit: 1, Continue: first.Continue})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(second.Items).To(ConsistOf(HaveField("Name", "b-good")))

	cluster.Put(t, pool("c-hanging", "x", hanging))
	_, err = pools.Get(t.Context(), "c-hanging", metav1.GetOptions{})
	fault, _ := errors.AsType[tolerant.Fault](err)
	g.Expect(fault.Err).To(MatchError(HavePrefix("spec.limits[cpu]")))
	g.Expect(pools.Get(t.Context(), "b-good", metav1.GetOptions{})).To(HaveField("Spec.Weight", HaveValue(BeEquivalentTo(1))))

	unaware := tolerant.Config(cluster.Config, runtime.NewScheme(), nil)
	_, err = versioned.NewForConfigOrDie(unaware).KarpenterV1().NodePools().Get(t.Context(), "a-poison", metav1.GetOptions{})
	g.Expect(errors.As(err, &fault)).To(BeFalse(), "kinds outside the scheme pass untouched")
}

// A reader starts to follow the pools of team x, and returns a function that lists its cache.
type reader func(t *testing.T, cfg *rest.Config) func() ([]*karpenterv1.NodePool, error)

func informer(t *testing.T, cfg *rest.Config) func() ([]*karpenterv1.NodePool, error) {
	factory := externalversions.NewSharedInformerFactoryWithOptions(versioned.NewForConfigOrDie(cfg), 0,
		externalversions.WithTweakListOptions(func(o *metav1.ListOptions) { o.LabelSelector = "team=x" }))
	lister := factory.Karpenter().V1().NodePools().Lister()
	factory.Start(t.Context().Done())
	t.Cleanup(factory.Shutdown)
	return func() ([]*karpenterv1.NodePool, error) { return lister.List(labels.Everything()) }
}

func runtimeCache(t *testing.T, cfg *rest.Config) func() ([]*karpenterv1.NodePool, error) {
	c, err := cache.New(cfg, cache.Options{Scheme: scheme.Scheme, DefaultLabelSelector: labels.SelectorFromSet(labels.Set{"team": "x"})})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	done := make(chan error)
	go func() { done <- c.Start(t.Context()) }()
	t.Cleanup(func() { NewWithT(t).Expect(<-done).To(Succeed()) })
	return func() (pools []*karpenterv1.NodePool, err error) {
		list := &karpenterv1.NodePoolList{}
		err = c.List(t.Context(), list)
		for i := range list.Items {
			pools = append(pools, &list.Items[i])
		}
		return pools, err
	}
}

func TestCachesOutliveBadObjects(t *testing.T) {
	for name, start := range map[string]reader{"client-go": informer, "controller-runtime": runtimeCache} {
		for _, streaming := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/streaming=%t", name, streaming), func(t *testing.T) {
				featuretesting.SetFeatureDuringTest(t, clientfeatures.WatchListClient, streaming)
				outliveBadObjects(t, start)
			})
		}
	}
}

func outliveBadObjects(t *testing.T, start reader) {
	g := NewWithT(t)
	cluster.Put(t, pool("good", "x", good))
	cluster.Put(t, pool("poison", "x", poison))
	cluster.Put(t, pool("unselected", "other", poison))
	stuck := cluster.Put(t, pool("hanging", "x", hanging))
	cfg, faults := watched()
	cached := start(t, cfg)
	named := func(name string) OmegaMatcher { return HaveField("Name", name) }

	g.Eventually(cached).Should(ConsistOf(named("good")))
	g.Expect(faults()).To(And(HaveLen(2), HaveKey("poison"), HaveKey("hanging")))

	cluster.Put(t, pool("late", "x", hanging))
	g.Expect(cluster.Client.Delete(t.Context(), stuck)).To(Succeed())
	cluster.Put(t, pool("poison", "x", good))
	g.Eventually(cached).Should(ConsistOf(named("good"), named("poison")), "a repaired object comes back")
	g.Expect(faults()).To(HaveKey("late"))

	cluster.Put(t, pool("good", "x", poison))
	g.Eventually(cached).Should(ConsistOf(named("poison")), "one that turns bad goes")
	g.Expect(faults()).To(HaveKey("good"))
}
