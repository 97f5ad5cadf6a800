package controller_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay/reconciler"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/controller"
	"github.com/crdsmith/crdsmith/overlay/glue"
)

func TestFollowsPoolsAndCatalog(t *testing.T) {
	g := gomega.NewWithT(t)
	var offered atomic.Int32
	offered.Store(1)
	source := func(context.Context, controller.Pool) ([]*overlay.Type, error) {
		return []*overlay.Type{small, large, machine("huge")}[:offered.Load()], nil
	}
	putOverlay(t, "a", where("team", "ml")+`price: "2"`)
	r := start(t, setup{Options: controller.Options{Source: source, Watches: []client.Object{&corev1.ConfigMap{}}}})
	g.Eventually(statusOf(t, "a")).Should(accepted("0/0/0"))

	one := putPool(t, "one", `template: {metadata: {labels: {team: ml}}}`)
	putPool(t, "two", "")
	g.Eventually(statusOf(t, "a")).Should(accepted("1/1/2"))
	putPool(t, "two", `template: {spec: {requirements: [{key: team, operator: In, values: [ml]}]}}`)
	g.Eventually(statusOf(t, "a")).Should(accepted("2/1/4"))
	g.Expect(cluster.Client.Delete(t.Context(), one)).To(gomega.Succeed())
	g.Eventually(statusOf(t, "a")).Should(accepted("1/1/2"))

	offered.Store(2)
	r.Invalidate()
	g.Eventually(statusOf(t, "a")).Should(accepted("1/2/4"))
	offered.Store(3)
	cluster.Put(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: class, namespace: default}}`)
	g.Eventually(statusOf(t, "a")).Should(accepted("1/3/6"))
}

func TestBurstIsCoalesced(t *testing.T) {
	g := gomega.NewWithT(t)
	// The source holds an evaluation open, so the count does not depend on the machine's speed.
	gate := make(chan struct{}, 1)
	source := func(ctx context.Context, pool controller.Pool) ([]*overlay.Type, error) {
		gate <- struct{}{}
		<-gate
		return twoTypes(ctx, pool)
	}
	putPool(t, "one", "")
	r := start(t, setup{Options: controller.Options{Source: source}})
	before := settled(t, &r.evaluations)
	gate <- struct{}{}
	for weight := 1; weight <= 30; weight++ {
		putOverlay(t, fmt.Sprint("w", weight), fmt.Sprintf(`weight: %d, price: "%[1]d"`, weight))
	}
	<-gate
	g.Eventually(r.price(t, "one")).Should(gomega.Equal("30 by w30"))
	g.Expect(settled(t, &r.evaluations) - before).To(gomega.BeNumerically("<=", 10))
}

func TestOnChangeOnlyWhenTheOverlaysInForceChange(t *testing.T) {
	g := gomega.NewWithT(t)
	var changes atomic.Int32
	putOverlay(t, "b", `price: "2"`)
	r := start(t, setup{Options: controller.Options{OnChange: func() { changes.Add(1) }}})
	g.Eventually(changes.Load).Should(gomega.BeEquivalentTo(1))

	r.Invalidate()
	putPool(t, "one", "")
	putOverlay(t, "a", `price: "1"`)
	g.Eventually(statusOf(t, "a")).Should(inConflictWith("b"))
	g.Expect(changes.Load()).To(gomega.BeEquivalentTo(1))

	putOverlay(t, "b", `price: "3"`)
	g.Eventually(changes.Load).Should(gomega.BeEquivalentTo(2))
	g.Expect(r.price(t, "one")()).To(gomega.Equal("3 by b"))
}

func TestHooksWorkOnAReplicaThatDoesNotLead(t *testing.T) {
	g := gomega.NewWithT(t)
	putOverlay(t, "b", `price: "2"`)
	leader := start(t, setup{lease: "overlays"})
	g.Eventually(statusOf(t, "b")).Should(accepted(""))

	follower := start(t, setup{lease: "overlays"})
	a := putOverlay(t, "a", `price: "1"`)
	putOverlay(t, "b", `price: "3"`)
	g.Eventually(follower.price(t, "one")).Should(gomega.Equal("3 by b"))
	g.Eventually(cluster.Events(t, a)).Should(gomega.HaveLen(1))
	g.Consistently(follower.writes.Load, quiet).Should(gomega.BeZero())

	leader.stop()
	putOverlay(t, "b", `price: "1"`)
	g.Eventually(statusOf(t, "a")).Should(accepted(""))
	g.Eventually(cluster.Events(t, a)).
		Should(gomega.ConsistOf(gomega.HavePrefix("Conflict: "), gomega.HavePrefix("ConflictResolved: ")))
}

func TestHooksWaitForTheFirstEvaluation(t *testing.T) {
	g := gomega.NewWithT(t)
	_, err := reconciler.New(controller.Options{Wait: time.Millisecond}).Current(t.Context())
	g.Expect(err).To(gomega.BeIdenticalTo(glue.ErrUnevaluated))

	c := reconciler.New(controller.Options{Wait: time.Hour})
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	_, err = c.Current(expired)
	g.Expect(err).
		To(gomega.BeIdenticalTo(glue.ErrUnevaluated), "DeadlineExceeded would make a scheduler give up on every pool")

	waited := make(chan error, 1)
	go func() {
		_, err := c.Current(t.Context())
		waited <- err
	}()
	g.Consistently(waited).ShouldNot(gomega.Receive())
	g.Expect(c.Sync(t.Context(), cluster.Client)).To(gomega.Succeed())
	g.Eventually(waited).Should(gomega.Receive(gomega.BeNil()))
}

// Under the race detector this also covers the swap of snapshots.
func TestReadersSeeWholeSnapshots(t *testing.T) {
	g := gomega.NewWithT(t)
	putPool(t, "one", "")
	putOverlay(t, "w1", `weight: 1, price: "1"`)
	r := start(t, setup{Options: controller.Options{Source: twoTypes, Interval: time.Millisecond}})
	const last = 10
	var readers sync.WaitGroup
	defer readers.Wait()
	for range 4 {
		readers.Go(func() {
			g.Eventually(func() float64 {
				price, winner, err := r.hooks.Price(t.Context(), overlay.Pool{Name: "one"}, small, 0, 0)
				if err != nil || winner != fmt.Sprint("w", price) {
					t.Errorf("price %v by %q, error %v: the value and its winner must come from one evaluation", price,
						winner, err)
				}
				return price
			}).WithPolling(time.Millisecond).Should(gomega.BeEquivalentTo(last))
		})
	}
	for weight := 2; weight <= last; weight++ {
		name := fmt.Sprint("w", weight)
		putOverlay(t, name, fmt.Sprintf(`weight: %d, price: "%[1]d"`, weight))
		g.Eventually(statusOf(t, name)).Should(accepted("1/2/4"))
	}
}
