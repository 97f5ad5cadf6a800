package controller_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/crds"
	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay/reconciler"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/testing/clustertest"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/controller"
	"github.com/crdsmith/crdsmith/tolerant"
)

var cluster clustertest.Cluster

// The CRDs admit anything, so that tests can store what ours refuse.
func TestMain(m *testing.M) {
	cluster.Main(m, clustertest.Loose(crds.NodeOverlay), clustertest.Loose(crds.NodePool))
}

// quiet is how long a test watches for something that must not happen.
const quiet = "700ms"

func putOverlay(t *testing.T, name, spec string) *unstructured.Unstructured {
	t.Helper()
	return cluster.Put(t, fmt.Sprintf(
		`{apiVersion: karpenter.sh/v1alpha1, kind: NodeOverlay, metadata: {name: %s}, spec: {%s}}`, name, spec))
}

func putPool(t *testing.T, name, spec string) *unstructured.Unstructured {
	t.Helper()
	return cluster.Put(t,
		fmt.Sprintf(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %s}, spec: {%s}}`, name, spec))
}

// where is the start of a spec that selects one value of one label.
func where(key, value string) string {
	return fmt.Sprintf(`requirements: [{key: %s, operator: In, values: [%s]}], `, key, value)
}

// machine returns a type with an offering in each of the zones a and b.
func machine(size string) *overlay.Type {
	zone := func(z string) overlay.Labels { return overlay.LabelsOf(map[string]string{"zone": z}) }
	return &overlay.Type{Name: size, Labels: overlay.LabelsOf(map[string]string{"size": size}),
		Offerings: []overlay.Labels{zone("a"), zone("b")}}
}

var small, large = machine("small"), machine("large")

func twoTypes(context.Context, controller.Pool) ([]*overlay.Type, error) {
	return []*overlay.Type{small, large}, nil
}

// replica is a manager with the generated controller in it.
type replica struct {
	*reconciler.Controller
	hooks               nodeoverlay.Hooks
	stop                func()
	writes, evaluations atomic.Int32
}

type setup struct {
	controller.Options
	lease string
	// onStatusWrite stands between the controller and the apiserver.
	onStatusWrite func(req *http.Request, next http.RoundTripper) (*http.Response, error)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func start(t *testing.T, s setup) *replica {
	t.Helper()
	g, r := gomega.NewWithT(t), &replica{}
	cfg := rest.CopyConfig(cluster.Config)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			if req.Method != http.MethodGet && !strings.Contains(req.URL.Path, "/leases") {
				r.writes.Add(1)
			}
			if s.onStatusWrite != nil && strings.HasSuffix(req.URL.Path, "/status") {
				return s.onStatusWrite(req, next)
			}
			return next.RoundTrip(req)
		})
	})
	mgr, err := manager.New(cfg, manager.Options{
		Metrics:        metricsserver.Options{BindAddress: "0"},
		LeaderElection: s.lease != "", LeaderElectionID: s.lease,
		LeaderElectionNamespace: "default", LeaderElectionReleaseOnCancel: true,
	})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	s.Rules, s.OnEvaluate = karpenterrules.Default(), func(*overlay.Snapshot) { r.evaluations.Add(1) }
	r.Controller = reconciler.New(s.Options)
	r.hooks = nodeoverlay.NewHooks(r.Controller)
	g.Expect(r.SetupWithManager(mgr)).To(gomega.Succeed())

	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- mgr.Start(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		g.Expect(<-done).To(gomega.Succeed())
	})
	t.Cleanup(r.stop)
	g.Eventually(r.Ready).Should(gomega.Succeed())
	return r
}

// price returns a function that gives what the hooks make of a small offering at 1.
func (r *replica) price(t *testing.T, pool string) func() (string, error) {
	return func() (string, error) {
		price, winner, err := r.hooks.Price(t.Context(), overlay.Pool{Name: pool}, small, 0, 1)
		return fmt.Sprint(price, " by ", winner), err
	}
}

// settled waits until a counter has stood still for a while, and returns it.
func settled(t *testing.T, counter *atomic.Int32) int32 {
	t.Helper()
	last := int32(-1)
	gomega.NewWithT(t).Eventually(func() bool {
		before := last
		last = counter.Load()
		return last == before
	}).WithPolling(300 * time.Millisecond).Should(gomega.BeTrue())
	return last
}

func storedStatus(ctx context.Context, name string) (status v1alpha1.NodeOverlayStatus, generation int64, err error) {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind("NodeOverlay"))
	if err := cluster.Client.Get(ctx, client.ObjectKey{Name: name}, u); err != nil {
		return status, 0, err
	}
	delete(u.Object, "spec") // it may not decode
	o, err := tolerant.Decode[v1alpha1.NodeOverlay](u)
	if err != nil {
		return status, 0, err
	}
	return o.Status, o.Generation, nil
}

// describe words a status as "Ready Reason pools/types/offerings: message", if it is of that generation.
func describe(status v1alpha1.NodeOverlayStatus, generation int64) string {
	valid := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionTypeValidationSucceeded)
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionTypeReady)
	if valid == nil || ready == nil || valid.Status != ready.Status || valid.ObservedGeneration != generation ||
		ready.ObservedGeneration != generation {
		return "none"
	}
	var counts []string
	for _, n := range []*int32{status.MatchedNodePools, status.MatchedInstanceTypes, status.MatchedOfferings} {
		if n != nil {
			counts = append(counts, fmt.Sprint(*n))
		}
	}
	return fmt.Sprintf("%s %s %s: %s", ready.Status, valid.Reason, strings.Join(counts, "/"), valid.Message)
}

func statusOf(t *testing.T, name string) func() (string, error) {
	return func() (string, error) {
		status, generation, err := storedStatus(t.Context(), name)
		return describe(status, generation), err
	}
}

func accepted(counts string) gomega.OmegaMatcher {
	return gomega.HavePrefix("True ValidationSucceeded " + counts + ":")
}

func inConflictWith(rival string) gomega.OmegaMatcher {
	return gomega.MatchRegexp(`^False Conflict .*conflicts with ` + rival + ` `)
}
