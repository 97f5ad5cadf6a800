package controller_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crdsmith/crdsmith/overlay"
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

// karpentersVerdict is what Karpenter writes on an overlay that it accepts.
const karpentersVerdict = `{conditions: [
  {type: ValidationSucceeded, status: "True", reason: Theirs, message: "", observedGeneration: 1},
  {type: Ready, status: "True", reason: Ready, message: "", observedGeneration: 1}]}`

func expectLeftAlone(t *testing.T, object *unstructured.Unstructured, r *replica, want string) {
	t.Helper()
	g := gomega.NewWithT(t)
	g.Eventually(cluster.Events(t, object)).Should(gomega.ContainElement(gomega.HavePrefix("StatusLeftAlone: ")))
	settled(t, &r.writes)
	g.Expect(statusOf(t, object.GetName())()).To(gomega.Equal(want))
}

func TestYieldsToAVerdictThatCrossesItsOwn(t *testing.T) {
	for _, when := range []string{"before", "after"} {
		t.Run(when, func(t *testing.T) {
			object := putOverlay(t, "crossed-"+when, `price: "1"`)
			theyWrite := sync.OnceFunc(func() { cluster.PatchStatus(t, object.DeepCopy(), karpentersVerdict) })
			r := start(t, setup{
				Options: controller.Options{Yield: true},
				onStatusWrite: func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
					if when == "before" {
						theyWrite()
					}
					defer theyWrite()
					return next.RoundTrip(req)
				},
			})
			expectLeftAlone(t, object, r, "True Theirs : ")
		})
	}
}

func TestYieldsWithoutManagedFields(t *testing.T) {
	g := gomega.NewWithT(t)
	object := putOverlay(t, "cleared", `price: "1"`)
	reset := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"managedFields": [{}]}}`))
	g.Expect(cluster.Client.Patch(t.Context(), object, reset)).To(gomega.Succeed())
	r := start(t, setup{Options: controller.Options{Yield: true}})
	g.Eventually(statusOf(t, "cleared")).Should(accepted(""))

	putOverlay(t, "rival", `price: "2"`)
	g.Eventually(statusOf(t, "cleared")).Should(inConflictWith("rival"), "it knows its own verdict")
	cluster.PatchStatus(t, object, karpentersVerdict)
	g.Expect(object.GetManagedFields()).To(gomega.BeEmpty())
	expectLeftAlone(t, object, r, "True Theirs : ")
}

// The adapter words its verdict as this controller does, and a third condition takes the list from both.
func TestYieldsAtTheStartBesideAFurtherCondition(t *testing.T) {
	const status = `{conditions: [{type: Audited, status: "True"},
  {type: ValidationSucceeded, status: "True", reason: ValidationSucceeded, message: %[1]q, observedGeneration: 1},
  {type: Ready, status: "True", reason: Ready, message: %[1]q, observedGeneration: 1}]}`
	theirs, ours := putOverlay(t, "adapters", `weight: 1, price: "1"`), putOverlay(t, "ours", `price: "1"`)
	cluster.PatchStatus(t, theirs, fmt.Sprintf(status, "matches nothing"))
	cluster.PatchStatus(t, ours, fmt.Sprintf(status, overlay.Result{}.Message()))
	r := start(t, setup{Options: controller.Options{Yield: true}})
	expectLeftAlone(t, theirs, r, "True ValidationSucceeded : matches nothing")

	putOverlay(t, "rival", `price: "2"`)
	gomega.NewWithT(t).Eventually(statusOf(t, "ours")).Should(inConflictWith("rival"))
}
