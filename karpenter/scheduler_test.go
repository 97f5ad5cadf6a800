package karpenter

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awslabs/operatorpkg/status"
	"github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	karpv1alpha1 "sigs.k8s.io/karpenter/pkg/apis/v1alpha1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/test"
	testv1alpha1 "sigs.k8s.io/karpenter/pkg/test/v1alpha1"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/crdtest"
)

// replica is one Karpenter process, wired as a provider's author would wire it.
type replica struct {
	provider *Provider
	cluster  *state.Cluster
	manager  manager.Manager
	stop     func()
}

func startReplica(t *testing.T, cfg *rest.Config, provider cloudprovider.CloudProvider, elect bool) *replica {
	ctx, cancel := context.WithCancel(withGate(false))
	mgr := must(manager.New(cfg, manager.Options{
		Metrics:        metricsserver.Options{BindAddress: "0"},
		LeaderElection: elect, LeaderElectionID: "karpenter", LeaderElectionNamespace: "default",
	}))
	r := &replica{provider: Decorate(provider, WithStartupWait(time.Minute), WithInterval(time.Hour)), manager: mgr}
	r.cluster = state.NewCluster(clock.RealClock{}, mgr.GetClient(), r.provider)
	check(t, r.provider.Controller(r.cluster).Register(ctx, mgr))
	done := make(chan error)
	go func() { done <- mgr.Start(ctx) }()
	r.stop = func() { cancel(); check(t, <-done) }
	return r
}

func TestInsideKarpenter(t *testing.T) {
	gomega.SetDefaultEventuallyTimeout(time.Minute)
	server, err := crdtest.Start(filepath.Join("..", "crds"))
	check(t, err)
	t.Cleanup(func() { check(t, server.Stop()) })
	must(envtest.InstallCRDs(server.Config, envtest.CRDInstallOptions{CRDs: testv1alpha1.CRDs}))

	// Karpenter's types and ours, each in its own scheme.
	ctx, theirs, ours := withGate(false), must(client.New(server.Config,
		client.Options{})), must(client.New(server.Config, client.Options{Scheme: ourScheme()}))
	pool := newPool("default")
	check(t, theirs.Create(ctx, pool))
	pool.StatusConditions().SetTrue(karpv1.ConditionTypeValidationSucceeded)
	pool.StatusConditions().SetTrue(karpv1.ConditionTypeNodeClassReady)
	pool.StatusConditions().SetTrue(status.ConditionReady)
	check(t, theirs.Status().Update(ctx, pool))

	var listed atomic.Int32
	listed.Store(2)
	var tier atomic.Pointer[string]
	tier.Store(new("plain"))
	provider := offer()
	provider.types = func(*karpv1.NodePool) ([]*cloudprovider.InstanceType, error) {
		small := machine("small", 2)
		small.Requirements.Add(scheduling.NewRequirement("example.com/tier", corev1.NodeSelectorOpIn, *tier.Load()))
		types := []*cloudprovider.InstanceType{small, machine("large", 4), machine("third", 6), machine("fourth", 8)}
		return types[:listed.Load()], nil
	}
	statusOf := func(name string) v1alpha1.NodeOverlayStatus {
		o := &v1alpha1.NodeOverlay{}
		return must(o, ours.Get(ctx, client.ObjectKey{Name: name}, o)).Status
	}
	apply := func(g *gomega.WithT, o *v1alpha1.NodeOverlay) {
		g.Expect(ours.Create(ctx, o)).To(gomega.Succeed())
		g.Eventually(func() bool {
			return meta.IsStatusConditionTrue(statusOf(o.Name).Conditions, v1alpha1.ConditionTypeReady)
		}).Should(gomega.BeTrue())
	}

	leader := startReplica(t, server.Config, provider, false)
	provisioner := provisioning.NewProvisioner(theirs, events.NewRecorder(&record.FakeRecorder{}), leader.provider,
		leader.cluster, clock.RealClock{}, nil, nil)
	// provision runs Karpenter's scheduler for one pod, and describes the NodeClaims that it stored.
	provision := func(requests corev1.ResourceList) (claims []string) {
		pod := test.UnschedulablePod(
			test.PodOptions{ResourceRequirements: corev1.ResourceRequirements{Requests: requests, Limits: requests}})
		pending := pod.Status
		check(t, theirs.Create(ctx, pod))
		defer func() { check(t, theirs.Delete(ctx, pod)) }()
		pod.Status.Conditions = pending.Conditions
		check(t, theirs.Status().Update(ctx, pod))

		results := must(provisioner.Schedule(ctx))
		if len(results.PodErrors) > 0 {
			return []string{"unschedulable"}
		}
		for i, name := range must(provisioner.CreateNodeClaims(ctx, results.NewNodeClaims)) {
			claim := &karpv1.NodeClaim{}
			check(t, theirs.Get(ctx, client.ObjectKey{Name: name}, claim))
			leader.cluster.DeleteNodeClaim(name)
			var cheapestFirst []string
			for _, it := range results.NewNodeClaims[i].InstanceTypeOptions {
				cheapestFirst = append(cheapestFirst, it.Name)
			}
			claims = append(claims, fmt.Sprintf("%s price=%s capacity=%s", strings.Join(cheapestFirst, ","),
				claim.Annotations[karpv1alpha1.PriceOverlayAppliedAnnotationKey],
				claim.Annotations[karpv1alpha1.CapacityOverlayAppliedAnnotationKey]))
		}
		return claims
	}

	t.Run("a price overlay changes the cheapest type", func(t *testing.T) {
		g := gomega.NewWithT(t)
		g.Expect(provision(resources("cpu", "1"))).To(gomega.ConsistOf("small,large price= capacity="))
		before := leader.cluster.ConsolidationState()
		apply(g, newOverlay("discount", 0, "-75%", "node.kubernetes.io/instance-type In large"))
		g.Expect(provision(resources("cpu", "1"))).To(gomega.ConsistOf("large,small price=true capacity="))
		g.Eventually(leader.cluster.ConsolidationState).Should(gomega.BeTemporally(">", before))
	})

	t.Run("a capacity overlay makes a pod schedulable", func(t *testing.T) {
		g := gomega.NewWithT(t)
		g.Expect(provision(resources(fuse, "1"))).To(gomega.ConsistOf("unschedulable"))
		apply(g, newOverlay("fuse", 0, fuse+"=1", "node.kubernetes.io/instance-type In small"))
		g.Expect(provision(resources(fuse, "1"))).To(gomega.ConsistOf("small price= capacity=true"))
	})

	t.Run("a changed catalog is evaluated again", func(t *testing.T) {
		g := gomega.NewWithT(t)
		apply(g, newOverlay("everything", 0, "example.com/x=1"))
		matched := func() int32 { return *statusOf("everything").MatchedInstanceTypes }
		for _, n := range []int32{3, 2} {
			listed.Store(n)
			must(leader.provider.GetInstanceTypes(ctx, pool))
			g.Eventually(matched).Should(gomega.Equal(n), "after a read")
		}
		listed.Store(4)
		g.Expect(theirs.Create(ctx, test.NodeClass())).To(gomega.Succeed())
		g.Eventually(matched).Should(gomega.BeEquivalentTo(4), "after a change to a node class")
	})

	t.Run("a read that meets a new conflict brings an evaluation", func(t *testing.T) {
		g := gomega.NewWithT(t)
		apply(g, newOverlay("gpu-a", 0, "example.com/gpu=1", "example.com/tier In gpu"))
		apply(g, newOverlay("gpu-b", 0, "example.com/gpu=2"))
		tier.Store(new("gpu"))
		must(leader.provider.GetInstanceTypes(ctx, pool))
		g.Eventually(func() string { return statusOf("gpu-a").Conditions[0].Reason }).Should(gomega.Equal("Conflict"))
	})
	leader.stop()

	t.Run("hooks work on a replica that does not lead", func(t *testing.T) {
		g := gomega.NewWithT(t)
		g.Expect(theirs.Create(ctx, &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "karpenter"},
			Spec: coordinationv1.LeaseSpec{HolderIdentity: new("another"), LeaseDurationSeconds: new(int32(3600)),
				RenewTime: new(metav1.NowMicro())},
		})).To(gomega.Succeed())
		follower := startReplica(t, server.Config, provider, true)
		defer follower.stop()
		g.Expect(ours.Create(ctx, newOverlay("late", 10, "+1"))).To(gomega.Succeed())
		g.Eventually(func() float64 {
			types := must(follower.provider.GetInstanceTypes(ctx, pool))
			return types[slices.IndexFunc(types,
				func(it *cloudprovider.InstanceType) bool { return it.Name == "small" })].Offerings[0].Price
		}).Should(gomega.Equal(3.0))
		g.Expect(follower.manager.Elected()).NotTo(gomega.BeClosed())
		g.Consistently(func() []metav1.Condition { return statusOf("late").Conditions }, 300*time.Millisecond).
			Should(gomega.BeEmpty())
	})
}
