package controller_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay/reconciler"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/controller"
)

func TestUndecodableObjectsStallNothing(t *testing.T) {
	g := gomega.NewWithT(t)
	putPool(t, "good", "")
	poison := putPool(t, "poison", `disruption: {consolidateAfter: 1hr}`)
	cluster.PatchStatus(t, putPool(t, "bad-status", ""), `{resources: {cpu: "1e1.5"}}`)
	hanging := putOverlay(t, "hanging", `capacity: {example.com/x: "1e-999999999"}`)
	a := putOverlay(t, "a", `price: "2"`)
	cluster.PatchStatus(t, a,
		`{matchedOfferings: 2147483648, conditions: [{type: Ready, lastTransitionTime: "2024-01-01t00:00:00z"}]}`)
	r := start(t, setup{Options: controller.Options{Source: twoTypes}})

	g.Expect(r.price(t, "good")()).To(gomega.Equal("2 by a"))
	g.Eventually(statusOf(t, "a")).Should(accepted("2/2/8"), "a bad status is repaired, and hides no spec")
	g.Eventually(statusOf(t, "hanging")).
		Should(gomega.HavePrefix("False RuntimeValidation : spec.capacity[example.com/x]: cannot decode"))
	g.Eventually(cluster.Events(t, hanging)).
		Should(gomega.ConsistOf(gomega.HavePrefix("Undecodable: NodeOverlay hanging is undecodable: spec.capacity")))
	g.Eventually(cluster.Events(t, poison)).Should(gomega.ConsistOf(
		gomega.HavePrefix(
			`Undecodable: NodePool poison is undecodable: spec.disruption.consolidateAfter: cannot decode "1hr"`)))

	putPool(t, "poison", `disruption: {consolidateAfter: 1h}`)
	g.Eventually(statusOf(t, "a")).Should(accepted("3/2/12"))

	settled(t, &r.evaluations)
	cluster.PatchStatus(t, poison, `{resources: {cpu: many}}`)
	g.Eventually(cluster.Events(t, poison)).
		Should(gomega.ContainElement(gomega.ContainSubstring("status.resources[cpu]")))

	good := putPool(t, "good", `limits: {cpu: "2E6024865272343"}`)
	putOverlay(t, "hanging", `capacity: {example.com/x: 1}`)
	g.Eventually(cluster.Events(t, good)).Should(gomega.ConsistOf(gomega.HavePrefix("Undecodable: ")))
	g.Eventually(statusOf(t, "hanging")).Should(accepted("3/2/12"), "a pool that turns bad keeps its last good types")
}

func TestBrokenPoolAffectsOnlyItself(t *testing.T) {
	g := gomega.NewWithT(t)
	var broken atomic.Bool
	var hangs atomic.Int32
	release := make(chan struct{})
	source := func(ctx context.Context, pool controller.Pool) ([]*overlay.Type, error) {
		switch {
		case pool.Name == "hangs":
			hangs.Add(1)
			<-release
		case pool.Name == "fails" && broken.Load():
			return nil, errors.New("no node class")
		case pool.Name == "panics" && broken.Load():
			panic("boom")
		}
		return twoTypes(ctx, pool)
	}
	putPool(t, "good", "")
	fails, panics, slow := putPool(t, "fails", ""), putPool(t, "panics", ""), putPool(t, "hangs", "")
	putOverlay(t, "a", `price: "2"`)
	broken.Store(true)
	r := start(t, setup{Options: controller.Options{Source: source}})
	g.Eventually(statusOf(t, "a")).Should(accepted("1/2/4"))
	g.Eventually(cluster.Events(t, fails)).
		Should(gomega.ConsistOf("ListingFailed: listing the types of NodePool fails: no node class"))
	g.Eventually(cluster.Events(t, panics)).Should(gomega.ConsistOf(gomega.HaveSuffix("panic: boom")))
	g.Eventually(cluster.Events(t, slow)).Should(gomega.ConsistOf(gomega.HaveSuffix("has not answered yet")))

	broken.Store(false)
	g.Eventually(statusOf(t, "a")).Should(accepted("3/2/12"), "failed listings are retried unasked")
	g.Expect(hangs.Load()).To(gomega.BeEquivalentTo(1), "calls do not pile up behind one that hangs")
	close(release)
	g.Eventually(statusOf(t, "a")).Should(accepted("4/2/16"), "a late answer counts")

	broken.Store(true)
	putOverlay(t, "a", `price: "3"`)
	g.Eventually(statusOf(t, "a")).Should(accepted("4/2/16"), "a failing pool keeps its last good types")
	g.Expect(r.price(t, "fails")()).To(gomega.Equal("3 by a"))
}

func TestRestartBesideASlowProviderKeepsStatus(t *testing.T) {
	g := gomega.NewWithT(t)
	putPool(t, "one", "")
	putOverlay(t, "b", `price: "2"`)
	a := putOverlay(t, "a", `price: "1"`)
	before := start(t, setup{Options: controller.Options{Source: twoTypes}})
	g.Eventually(statusOf(t, "a")).Should(inConflictWith("b"))
	g.Eventually(cluster.Events(t, a)).Should(gomega.HaveLen(1))
	before.stop()

	putOverlay(t, "b", `price: "3"`)
	answer := make(chan struct{})
	start(t, setup{Options: controller.Options{Source: func(ctx context.Context, pool controller.Pool) ([]*overlay.Type,
		error) {
		<-answer
		return twoTypes(ctx, pool)
	}}})
	g.Eventually(statusOf(t, "b")).Should(accepted("0/0/0"), "an edited overlay does not wait")
	g.Consistently(statusOf(t, "a"), quiet).Should(inConflictWith("b"))

	close(answer)
	g.Eventually(statusOf(t, "a")).Should(gomega.ContainSubstring("b sets price to 3"))
	g.Expect(cluster.Events(t, a)()).To(gomega.ConsistOf(gomega.HavePrefix("Conflict: ")))
}

func TestSyncCarriesOnAndReturnsWhatFailed(t *testing.T) {
	g := gomega.NewWithT(t)
	putPool(t, "good", "")
	putPool(t, "fails", "")
	putOverlay(t, "a", `price: "2"`)
	c := reconciler.New(
		controller.Options{Source: func(ctx context.Context, pool controller.Pool) ([]*overlay.Type, error) {
			if pool.Object.GetName() == "fails" {
				return nil, errors.New("no node class")
			}
			return twoTypes(ctx, pool)
		}})
	g.Expect(c.Sync(t.Context(), cluster.Client)).
		To(gomega.MatchError("listing the types of NodePool fails: no node class"))
	g.Expect(statusOf(t, "a")()).To(accepted("1/2/4"))
}

func TestARefusedOverlayStaysRefusedAcrossARestart(t *testing.T) {
	g := gomega.NewWithT(t)
	putPool(t, "quick", "")
	putPool(t, "slow", "")
	putOverlay(t, "a", `price: "0.001"`)
	putOverlay(t, "b", where("karpenter.sh/nodepool", "slow")+`price: "2"`)
	before := start(t, setup{Options: controller.Options{Source: twoTypes}})
	g.Eventually(statusOf(t, "a")).Should(inConflictWith("b"))
	before.stop()

	var mended atomic.Bool
	source := func(ctx context.Context, pool controller.Pool) ([]*overlay.Type, error) {
		if pool.Name == "slow" && !mended.Load() {
			return nil, errDown
		}
		return twoTypes(ctx, pool)
	}
	r := start(t, setup{Options: controller.Options{Source: source}})
	g.Consistently(r.price(t, "quick"), quiet).Should(gomega.Equal("1 by "))
	g.Eventually(statusOf(t, "a")).
		Should(gomega.And(inConflictWith("b"), gomega.HaveSuffix("until every pool has listed its types")))

	putOverlay(t, "b", where("size", "huge")+`price: "2"`)
	mended.Store(true)
	g.Eventually(r.price(t, "quick")).
		Should(gomega.Equal("0.001 by a"), "every pool has answered, and they meet in none")
}
