package controller

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/crdsmith/crdsmith/overlay"
)

var (
	evaluationSeconds = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "crdsmith_overlay_evaluation_duration_seconds",
		Help:    "Time taken by one evaluation of all overlays, the provider's listings included.",
		Buckets: prometheus.ExponentialBuckets(0.001, 2, 14),
	}, []string{"kind"})
	overlaysByState = prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "crdsmith_overlay_overlays",
		Help: "Overlays by state: accepted, invalid or conflict.",
	}, []string{"kind", "state"})
	undecodableObjects = prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "crdsmith_overlay_undecodable_objects",
		Help: "Stored overlays and pools that their Go type cannot decode.",
	}, []string{"kind"})
	failingPools = prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "crdsmith_overlay_failing_pools",
		Help: "Pools whose latest listing of types failed or is overdue.",
	}, []string{"kind"})

	registerMetrics = sync.OnceFunc(func() {
		metrics.Registry.MustRegister(evaluationSeconds, overlaysByState, undecodableObjects, failingPools)
	})
)

func (c *Controller[E]) measure(all verdicts, took time.Duration) {
	overlayKind, poolKind := c.overlays.kind.Kind, c.pools.kind.Kind
	states := map[overlay.State]float64{overlay.Accepted: 0, overlay.Invalid: 0, overlay.Conflict: 0}
	undecodable := map[string]float64{overlayKind: 0, poolKind: 0}
	var failing float64
	for t, v := range all {
		if v.result != nil {
			states[v.result.State]++
		}
		if v.fault != nil {
			undecodable[t.kind]++
		}
		if v.listing != nil {
			failing++
		}
	}
	evaluationSeconds.WithLabelValues(overlayKind).Observe(took.Seconds())
	for state, n := range states {
		overlaysByState.WithLabelValues(overlayKind, state.String()).Set(n)
	}
	for kind, n := range undecodable {
		undecodableObjects.WithLabelValues(kind).Set(n)
	}
	failingPools.WithLabelValues(poolKind).Set(failing)
}
