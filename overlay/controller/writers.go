package controller

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdsmith/crdsmith/overlay/glue"
)

// yieldingManager is the field manager of a controller with [Options.Yield],
// by which it knows its own writes, and those of its other replicas.
const yieldingManager = "overlay-controller"

// verdictKey is how managed fields name the condition that holds the verdict.
const verdictKey = `k:{"type":"` + glue.ConditionValidationSucceeded + `"}`

// findOtherWriter returns the field manager of another controller that has written
// its verdict on an overlay, or "". One that only adds conditions of its own is none.
func (h *history) findOtherWriter(stored *unstructured.Unstructured, conditions []metav1.Condition) string {
	if verdictOf(conditions) == nil || stored.GetResourceVersion() == h.before {
		return "" // there is no verdict, or the cache has yet to show our write
	}
	for _, entry := range stored.GetManagedFields() {
		if entry.Manager == yieldingManager {
			continue
		}
		owned, ownsAny := ownedConditions(entry)
		_, ownsVerdict := owned[verdictKey]
		// If the CRD makes the list atomic, whoever changed any of it owns all of it.
		ownsAll := ownsAny && len(owned) == 0
		if ownsVerdict || ownsAll && !h.onlyAddedTo(conditions) {
			return entry.Manager
		}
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

// onlyAddedTo reports whether the conditions are our two, and some more. Until
// we have written any, two that share a message, as ours do, pass for ours.
func (h *history) onlyAddedTo(conditions []metav1.Condition) bool {
	message := verdictOf(conditions).Message
	ready := meta.FindStatusCondition(conditions, glue.ConditionReady)
	likeOurs := ready != nil && message != "" && ready.Message == message
	return len(conditions) > 2 && likeOurs && (h.messages == nil || h.messages.Has(message))
}
