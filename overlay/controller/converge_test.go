package controller_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/controller"
	"github.com/crdsmith/crdsmith/tolerant"
)

// scenario is a set of random overlays in one pool, dense enough to conflict.
type scenario struct {
	t       *testing.T
	rand    *rand.Rand
	objects [20]*v1alpha1.NodeOverlay
}

// shuffle gives every overlay a new spec.
func (s *scenario) shuffle() {
	pick := func(choices ...string) string { return choices[s.rand.IntN(len(choices))] }
	for i := range s.objects {
		spec := pick("", where("size", "small"), where("size", "large"), where("zone", "a"), where("zone", "z")) +
			pick("", "weight: 1, ") +
			pick(`price: "2"`, `price: "3"`, `priceAdjustment: "-10%"`, `price: "x"`, `capacity: {x: 1}`,
				`capacity: {x: 2}`)
		var err error
		s.objects[i], err = tolerant.Decode[v1alpha1.NodeOverlay](putOverlay(s.t, fmt.Sprint("o", i), spec))
		gomega.NewWithT(s.t).Expect(err).NotTo(gomega.HaveOccurred())
	}
}

// undisturbed evaluates the overlays with no cluster and no history.
func (s *scenario) undisturbed() (statuses []string, price string) {
	pool := overlay.Pool{Name: "one", Types: []*overlay.Type{small, large}}
	snapshot := nodeoverlay.Evaluate(overlay.Input{Rules: karpenterrules.Default(), Pools: []overlay.Pool{pool}},
		s.objects[:])
	statuses = make([]string, len(s.objects))
	for _, result := range snapshot.Results() {
		o := s.objects[result.Index].DeepCopy()
		nodeoverlay.SetStatus(o, result)
		statuses[result.Index] = describe(o.Status, o.Generation)
	}
	price, err := (&replica{hooks: nodeoverlay.NewHooks(snapshot)}).price(s.t, "one")()
	gomega.NewWithT(s.t).Expect(err).NotTo(gomega.HaveOccurred())
	return statuses, price
}

func (s *scenario) stored(g gomega.Gomega) (statuses []string) {
	for _, o := range s.objects {
		status, err := statusOf(s.t, o.Name)()
		g.Expect(err).NotTo(gomega.HaveOccurred())
		statuses = append(statuses, status)
	}
	return statuses
}

var errDown = errors.New("the connection broke")

func TestRestartInMidEvaluationConverges(t *testing.T) {
	g := gomega.NewWithT(t)
	putPool(t, "one", "")
	options := controller.Options{Source: twoTypes}
	s := &scenario{t: t, rand: rand.New(rand.NewPCG(1, 1))}
	for _, survive := range []int32{0, 1, 3, 6} {
		s.shuffle()
		var writes atomic.Int32
		dying := start(t, setup{Options: options,
			onStatusWrite: func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
				if writes.Add(1) > survive {
					<-req.Context().Done()
					return nil, errDown
				}
				return next.RoundTrip(req)
			}})
		g.Eventually(writes.Load).Should(gomega.BeNumerically(">", survive))
		dying.stop()
		want, price := s.undisturbed()
		g.Expect(want).To(gomega.ContainElement(gomega.HavePrefix("False Conflict")), "the scenario is too tame")
		g.Expect(s.stored(g)).NotTo(gomega.Equal(want), "the controller stopped too late to prove anything")

		r := start(t, setup{Options: options})
		g.Eventually(s.stored).Should(gomega.Equal(want))
		g.Expect(r.price(t, "one")()).To(gomega.Equal(price))
		r.stop()
	}
}

func TestFailingStatusWritesConverge(t *testing.T) {
	g := gomega.NewWithT(t)
	putPool(t, "one", "")
	s := &scenario{t: t, rand: rand.New(rand.NewPCG(2, 2))}
	s.shuffle()
	var writes atomic.Int32
	var healed atomic.Bool
	r := start(t, setup{
		Options: controller.Options{Source: twoTypes},
		onStatusWrite: func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
			n := writes.Add(1)
			if n%5 == 0 || !healed.Load() && strings.HasSuffix(req.URL.Path, "/o0/status") {
				return nil, errDown
			}
			resp, err := next.RoundTrip(req)
			if n%5 == 1 && err == nil { // stored, but the reply is lost
				return nil, errors.Join(errDown, resp.Body.Close())
			}
			return resp, err
		},
	})
	s.shuffle()
	want, price := s.undisturbed()
	g.Eventually(s.stored).
		Should(gomega.Equal(append([]string{"none"}, want[1:]...)), "one overlay's failing writes stop no other")
	g.Eventually(r.price(t, "one")).Should(gomega.Equal(price))

	healed.Store(true)
	g.Eventually(s.stored).Should(gomega.Equal(want))
}
