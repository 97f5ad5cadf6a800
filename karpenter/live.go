package karpenter

import (
	"math"

	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/crdsmith/crdsmith/overlay"
)

// liveLabels lets the engine read a provider's requirements in place.
// Karpenter has replaced any alias when it made them.
type liveLabels scheduling.Requirements

func (labels liveLabels) Label(key string) overlay.LiveLabel {
	if r := labels[key]; r != nil {
		return liveLabel{r}
	}
	return nil
}

type liveLabel struct{ *scheduling.Requirement }

func (l liveLabel) Len() int {
	if isOpen(l.Requirement) {
		return -1
	}
	return l.Requirement.Len()
}

func (l liveLabel) Open() []overlay.Requirement { return openOf(l.Requirement) }

// isOpen reports whether r allows values that it does not list. Karpenter counts those down from MaxInt64.
func isOpen(r *scheduling.Requirement) bool { return r.Len() > math.MaxInt32 }
