package glue

import (
	"fmt"
	"math"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/overlay"
)

// The conditions of an overlay. Both are true exactly when it is accepted.
const (
	ConditionValidationSucceeded = "ValidationSucceeded"
	ConditionReady               = "Ready"
)

// maxMessage, in characters, keeps a message within what a condition may hold.
const maxMessage = 4096

// SetConditions records a verdict on the given generation of an overlay, and
// reports whether that changed anything. Other conditions are left alone.
func SetConditions(conditions *[]metav1.Condition, generation int64, result overlay.Result) bool {
	validation := metav1.Condition{
		Type:               ConditionValidationSucceeded,
		Status:             metav1.ConditionFalse,
		Reason:             result.State.Reason(),
		Message:            fmt.Sprintf("%.*s", maxMessage, result.Message()),
		ObservedGeneration: generation,
	}
	ready := validation
	ready.Type = ConditionReady
	if result.State == overlay.Accepted {
		validation.Status, ready.Status, ready.Reason = metav1.ConditionTrue, metav1.ConditionTrue, ConditionReady
	}
	changed := meta.SetStatusCondition(conditions, validation)
	return meta.SetStatusCondition(conditions, ready) || changed
}

// Counts is what an overlay matches, as status holds it. All are nil for an
// invalid overlay, and without a catalog.
type Counts struct {
	Pools, Types, Offerings *int32
}

// CountsOf returns the counts of a verdict.
func CountsOf(result overlay.Result) Counts {
	m := result.Matched
	if m == nil {
		return Counts{}
	}
	count := func(n int) *int32 { return new(int32(min(n, math.MaxInt32))) }
	return Counts{Pools: count(m.Pools), Types: count(m.Types), Offerings: count(m.Offerings)}
}
