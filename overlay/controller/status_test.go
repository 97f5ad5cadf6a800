package controller_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/crdsmith/crdsmith/crds"
	"github.com/crdsmith/crdsmith/internal/testing/clustertest"
	"github.com/crdsmith/crdsmith/overlay/controller"
)

func TestConflictStartsAndEnds(t *testing.T) {
	g := gomega.NewWithT(t)
	putPool(t, "one", "")
	putPool(t, "two", "")
	a := putOverlay(t, "a", where("size", "small")+`price: "2"`)
	r := start(t, setup{Options: controller.Options{Source: twoTypes}})
	g.Eventually(statusOf(t, "a")).Should(accepted("2/1/4"))

	b := putOverlay(t, "b", where("zone", "a")+`priceAdjustment: "-50%"`)
	g.Eventually(statusOf(t, "a")).
		Should(gomega.And(inConflictWith("b"), gomega.HaveSuffix("for small (zone=a) in pool one")))
	g.Eventually(statusOf(t, "b")).Should(accepted("2/2/4"))
	g.Expect(r.price(t, "one")()).To(gomega.Equal("0.5 by b"))

	putOverlay(t, "b", where("size", "large")+`priceAdjustment: "-50%"`)
	g.Eventually(statusOf(t, "a")).Should(accepted("2/1/4"), "the rival was edited")
	g.Expect(r.price(t, "one")()).To(gomega.Equal("2 by a"))

	putOverlay(t, "b", `price: "3"`)
	g.Eventually(statusOf(t, "a")).Should(inConflictWith("b"))
	g.Expect(cluster.Client.Delete(t.Context(), b)).To(gomega.Succeed())
	g.Eventually(statusOf(t, "a")).Should(accepted("2/1/4"), "the rival was deleted")

	began, ended := gomega.HavePrefix("Conflict: conflicts with b"), gomega.HavePrefix("ConflictResolved: ")
	g.Eventually(cluster.Events(t, a)).Should(gomega.ConsistOf(began, ended, began, ended))
	g.Expect(cluster.Events(t, b)()).To(gomega.BeEmpty())
}

func TestWithoutCatalog(t *testing.T) {
	g := gomega.NewWithT(t)
	putOverlay(t, "a", where("size", "small")+`capacity: {example.com/x: 1}`)
	putOverlay(t, "b", where("size", "large")+`capacity: {example.com/x: 2}`)
	putOverlay(t, "c", where("size", "large")+`capacity: {example.com/x: 3, example.com/y: 1Gi}`)
	d := putOverlay(t, "d", `capacity: {example.com/y: "1073741824"}`)
	cluster.PatchStatus(t, d, `{matchedOfferings: 7}`)
	start(t, setup{})
	g.Eventually(statusOf(t, "b")).Should(inConflictWith("c"))
	for _, name := range []string{"a", "c", "d"} {
		g.Eventually(statusOf(t, name)).Should(accepted(""), name)
	}
}

func TestWithoutCatalogUsesThePools(t *testing.T) {
	g := gomega.NewWithT(t)
	putPool(t, "one", `template: {metadata: {labels: {team: web}}}`)
	putOverlay(t, "a", where("karpenter.sh/nodepool", "one")+`price: "1"`)
	putOverlay(t, "b", where("team", "data")+`price: "2"`)
	start(t, setup{})
	g.Eventually(statusOf(t, "a")).Should(accepted(""))
	putPool(t, "one", `template: {metadata: {labels: {team: data}}}`)
	g.Eventually(statusOf(t, "a")).
		Should(gomega.And(inConflictWith("b"), gomega.HaveSuffix("no catalog was consulted")))
}

func TestStacks(t *testing.T) {
	g := gomega.NewWithT(t)
	const stack = "resolutionPolicy: Stack, "
	putPool(t, "one", "")
	putOverlay(t, "discount", `priceAdjustment: "-50%"`)
	putOverlay(t, "fee", stack+`weight: 5, priceAdjustment: "+1.5"`)
	putOverlay(t, "tax", stack+`priceAdjustment: "+50%"`)
	putOverlay(t, "levy", stack+`priceAdjustment: "+1"`)
	r := start(t, setup{Options: controller.Options{Source: twoTypes}})
	g.Expect(r.price(t, "one")()).To(gomega.Equal("3 by discount,fee,tax"))
	g.Eventually(statusOf(t, "levy")).
		Should(gomega.And(inConflictWith("tax"), gomega.ContainSubstring("so their order matters")))
}

// client-go's own filter lets 25 Events of an object through.
func TestEveryChangeOfAConflictHasAnEvent(t *testing.T) {
	g := gomega.NewWithT(t)
	a := putOverlay(t, "a", `price: "0"`)
	start(t, setup{})
	for changes := 1; changes <= 55; changes++ {
		putOverlay(t, "b", fmt.Sprintf(`price: "%d"`, changes%2*changes))
		g.Eventually(cluster.Events(t, a)).Should(gomega.HaveLen(changes))
	}
}

func TestStoredButInvalid(t *testing.T) {
	causes := map[string][2]string{
		"both":     {`price: "1", priceAdjustment: "+1"`, "spec.priceAdjustment: cannot be set together with price"},
		"nines":    {`price: "` + strings.Repeat("9", 310) + `"`, "spec.price: amount 9"},
		"percent":  {`priceAdjustment: "10%"`, "spec.priceAdjustment: "},
		"negative": {`capacity: {example.com/x: -1}`, "spec.capacity[example.com/x]: the amount must not be negative"},
		"key":      {`capacity: {"not a name": 1}`, "not a qualified name"},
		"cpu":      {`capacity: {cpu: 1}`, "capacity[cpu] cannot be set"},
		"weight":   {`weight: -3, price: "1"`, "spec.weight: -3 is not between 1 and 10000"},
		"operator": {`requirements: [{key: a, operator: Near}]`, "Near"},
		"policy":   {`priceAdjustment: "+1", resolutionPolicy: stack`, `"stack" is not one of Override, Stack`},
		"unsigned": {`priceAdjustment: "1", resolutionPolicy: Stack`, "only a priceAdjustment with a sign can stack"},
		"no-price": {`resolutionPolicy: Stack`, "spec.resolutionPolicy: the overlay has no price to stack"},
		"typo":     {where("karpenter.sh/capacity-type", "sopt") + `price: "1"`, "on-demand, reserved, spot"},
	}
	g := gomega.NewWithT(t)
	putPool(t, "one", "")
	putOverlay(t, "a-good", `price: "5"`)
	putOverlay(t, "nowhere", where("size", "huge")+`price: "6"`)
	for name, c := range causes {
		putOverlay(t, name, c[0])
	}
	r := start(t, setup{Options: controller.Options{Source: twoTypes}})
	for name, c := range causes {
		g.Eventually(statusOf(t, name)).
			Should(gomega.And(gomega.HavePrefix("False RuntimeValidation :"), gomega.ContainSubstring(c[1])), name)
	}
	g.Eventually(statusOf(t, "nowhere")).Should(gomega.And(accepted("0/0/0"), gomega.HaveSuffix("matches nothing")))
	g.Expect(r.price(t, "one")()).To(gomega.Equal("5 by a-good"), "an invalid overlay claims nothing")
}

func TestWritesNothingAtRest(t *testing.T) {
	g := gomega.NewWithT(t)
	putPool(t, "one", "")
	a := putOverlay(t, "a", `price: "1"`)
	putOverlay(t, "b", `price: "2"`)
	putOverlay(t, "c", `price: "x"`)
	putOverlay(t, "d", `weight: heavy`)
	options := controller.Options{Source: twoTypes, Interval: 20 * time.Millisecond}
	r := start(t, setup{Options: options})
	g.Eventually(cluster.Events(t, a)).Should(gomega.HaveLen(1))
	expectRest(t, r, settled(t, &r.writes))

	r.stop()
	expectRest(t, start(t, setup{Options: options}), 0)
}

// expectRest checks that ten more evaluations bring no further write.
func expectRest(t *testing.T, r *replica, writes int32) {
	t.Helper()
	g := gomega.NewWithT(t)
	g.Eventually(r.evaluations.Load).Should(gomega.BeNumerically(">", r.evaluations.Load()+10))
	g.Expect(r.writes.Load()).To(gomega.Equal(writes))
}

// Karpenter's own CRD has no counts, so what is stored never equals what was written.
func TestRestsWhenTheCRDPrunesCounts(t *testing.T) {
	g := gomega.NewWithT(t)
	install := func(crd *apiextv1.CustomResourceDefinition, pruned bool) {
		_, err := envtest.InstallCRDs(cluster.Config,
			envtest.CRDInstallOptions{CRDs: []*apiextv1.CustomResourceDefinition{crd}})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		probe := putOverlay(t, "a", `requirements: [], price: "1"`)
		g.Eventually(func() bool {
			cluster.PatchStatus(t, probe, `{matchedOfferings: 1}`)
			status, _ := probe.Object["status"].(map[string]any)
			return status["matchedOfferings"] == nil
		}).Should(gomega.Equal(pruned))
	}
	countless := clustertest.CRD(crds.NodeOverlay)
	for _, name := range []string{"matchedNodePools", "matchedInstanceTypes", "matchedOfferings"} {
		delete(countless.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"].Properties, name)
	}
	install(countless, true)
	defer install(clustertest.Loose(crds.NodeOverlay), false)

	putPool(t, "one", "")
	r := start(t, setup{Options: controller.Options{Source: twoTypes, Interval: 20 * time.Millisecond}})
	defer r.stop()
	g.Eventually(statusOf(t, "a")).Should(gomega.And(accepted(""), gomega.ContainSubstring("matches 4 offerings")))
	expectRest(t, r, settled(t, &r.writes))
}

func TestRestoresStatusAndKeepsOtherConditions(t *testing.T) {
	g := gomega.NewWithT(t)
	a := putOverlay(t, "a", `price: "1"`)
	start(t, setup{})
	g.Eventually(statusOf(t, "a")).Should(accepted(""))
	cluster.PatchStatus(t, a,
		`{conditions: [{type: Audited, status: "True", reason: Seen, lastTransitionTime: "2024-01-01T00:00:00Z"}]}`)
	g.Eventually(statusOf(t, "a")).Should(accepted(""))
	status, _, err := storedStatus(t.Context(), "a")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(status.Conditions).
		To(gomega.And(gomega.HaveLen(3), gomega.ContainElement(gomega.HaveField("Type", "Audited"))))
}

func TestObserveWritesOnlyEvents(t *testing.T) {
	g := gomega.NewWithT(t)
	a := putOverlay(t, "a", `price: "1"`)
	b := putOverlay(t, "b", `price: "2"`)
	cluster.PatchStatus(t, b, `{conditions: [{type: ValidationSucceeded, status: "False", reason: Conflict}]}`)
	r := start(t, setup{Options: controller.Options{Observe: true}})
	g.Eventually(cluster.Events(t, a)).Should(gomega.ConsistOf(gomega.HavePrefix("Conflict: ")))
	putOverlay(t, "b", `price: "1.0"`)
	g.Eventually(cluster.Events(t, a)).Should(gomega.ContainElement(gomega.HavePrefix("ConflictResolved: ")))
	g.Expect(settled(t, &r.writes)).To(gomega.BeEquivalentTo(2), "another writer's verdict on b is not ours to end")
	g.Expect(statusOf(t, "a")()).To(gomega.Equal("none"))
}
