package controller

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/glue"
)

// yieldingManager is the field manager of a controller with [Options.Yield],
// by which it knows its own writes, and those of its other replicas.
const yieldingManager = "overlay-controller"

// verdictKey is how managed fields name the condition that holds the verdict.
const verdictKey = `k:{"type":"` + glue.ConditionValidationSucceeded + `"}`

// unknownWriter stands for the writer of a verdict that no field manager owns.
const unknownWriter = "unknown"

// findOtherWriter returns the field manager of another controller that has written its verdict on an
// overlay, or "". One that only adds conditions of its own is none. result is our verdict at this moment.
//
// Where the managed fields do not tell, a verdict is ours only if it is in our words.
func (h *history) findOtherWriter(
	stored *unstructured.Unstructured, conditions []metav1.Condition, result *overlay.Result,
) string {
	if verdictOf(conditions) == nil || stored.GetResourceVersion() == h.before {
		return "" // there is no verdict, or the cache has yet to show our write
	}
	if h.messages == nil && result != nil {
		// After a restart, what we would write now stands for what we wrote.
		var ours []metav1.Condition
		glue.SetConditions(&ours, stored.GetGeneration(), *result)
		h.messages = sets.New(verdictOf(ours).Message)
	}
	owned := false
	for _, entry := range stored.GetManagedFields() {
		keys, ownsAny := ownedConditions(entry)
		_, ownsVerdict := keys[verdictKey]
		// If the CRD makes the list atomic, whoever changed any of it owns all of it.
		ownsAll := ownsAny && len(keys) == 0
		onlyAdded := len(conditions) > 2 && h.inOurWords(conditions)
		if entry.Manager != yieldingManager && (ownsVerdict || ownsAll && !onlyAdded) {
			return entry.Manager
		}
		owned = owned || ownsVerdict || ownsAll
	}
	// Once an object's managed fields have been cleared, the apiserver records no later patch.
	if !owned && !h.inOurWords(conditions) {
		return unknownWriter
	}
	return ""
}

// ownedConditions returns the entries of status.conditions that a manager owns, by key.
func ownedConditions(entry metav1.ManagedFieldsEntry) (owned map[string]json.RawMessage, ownsAny bool) {
	var fields struct {
		Status struct {
			Conditions map[string]json.RawMessage `json:"f:conditions"`
		} `json:"f:status"`
	}
	if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
		return nil, false
	}
	return fields.Status.Conditions, fields.Status.Conditions != nil
}

// inOurWords reports whether both our conditions are there, with a message that we have written.
func (h *history) inOurWords(conditions []metav1.Condition) bool {
	message := verdictOf(conditions).Message
	ready := meta.FindStatusCondition(conditions, glue.ConditionReady)
	return ready != nil && ready.Message == message && h.messages.Has(message)
}
