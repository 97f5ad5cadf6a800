package controller_test

import (
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crdsmith/crdsmith/overlay/controller"
)

// The list of conditions is atomic here. cmd/overlay-controller has the test for a list with keys.
func TestYieldsToAnotherControllersVerdict(t *testing.T) {
	g := gomega.NewWithT(t)
	theirs, ours := putOverlay(t, "theirs", `price: "1"`), putOverlay(t, "ours", `weight: 1, price: "1"`)
	cluster.PatchStatus(t, theirs, `{conditions: [
  {type: ValidationSucceeded, status: "False", reason: Conflict, message: theirs, observedGeneration: 1},
  {type: Ready, status: "False", reason: Unhealthy, observedGeneration: 1}]}`)
	yielding := start(t, setup{Options: controller.Options{Yield: true}})
	g.Eventually(statusOf(t, "ours")).Should(accepted(""))
	g.Eventually(cluster.Events(t, theirs)).Should(gomega.ConsistOf(gomega.HavePrefix("StatusLeftAlone: ")))

	const audit = `[{"op": "add", "path": "/status/conditions/-", "value": {"type": "Audited", "status": "True"}}]`
	g.Expect(cluster.Client.Status().Patch(t.Context(), ours, client.RawPatch(types.JSONPatchType, []byte(audit)))).
		To(gomega.Succeed())
	putOverlay(t, "ours", `weight: 2, price: "1"`)
	g.Eventually(statusOf(t, "ours")).Should(accepted(""), "a further condition is no verdict")
	g.Expect(statusOf(t, "theirs")()).To(gomega.Equal("False Conflict : theirs"))

	// Without Yield a controller takes over, and one with it then leaves that alone too.
	start(t, setup{Options: controller.Options{Source: twoTypes}})
	g.Eventually(statusOf(t, "theirs")).Should(accepted("0/0/0"))
	g.Eventually(cluster.Events(t, ours)).Should(gomega.ContainElement(gomega.HavePrefix("StatusLeftAlone: ")))
	settled(t, &yielding.writes)
	g.Expect(statusOf(t, "ours")()).To(accepted("0/0/0"))
}
