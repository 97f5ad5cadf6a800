package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/glue"
)

// The reasons of Events. An overlay that is refused also gets one with the
// reason of its condition.
const (
	ReasonConflictResolved = "ConflictResolved"
	ReasonUndecodable      = "Undecodable"
	ReasonListingFailed    = "ListingFailed"
)

const maxEventMessage = 1024

// recall reads from an overlay's status what an earlier leader has said, so
// that a restart repeats no Event and misses none.
func recall(uid types.UID, conditions []metav1.Condition) *told {
	said := &told{uid: uid}
	if c := meta.FindStatusCondition(conditions, glue.ConditionValidationSucceeded); c != nil {
		switch c.Reason {
		case overlay.Conflict.Reason():
			said.state = overlay.Conflict
		case overlay.Invalid.Reason():
			said.state, said.fault = overlay.Invalid, c.Message
		}
	}
	return said
}

// announce emits an Event for each thing that has become true of an object.
func (r *reporter) announce(ctx context.Context, said *told, v verdict) {
	kind, name := v.object.GetKind(), v.object.GetName()
	emit := func(eventType, reason, message string) {
		log.FromContext(ctx).Info(message, "reason", reason, kind, name)
		if r.recorder != nil {
			r.recorder.Event(v.object, eventType, reason, fmt.Sprintf("%.*s", maxEventMessage, message))
		}
	}
	fault, listing := errorText(v.fault), errorText(v.listing)
	if fault != "" && fault != said.fault {
		emit(corev1.EventTypeWarning, ReasonUndecodable, fmt.Sprintf("%s %s is undecodable: %s", kind, name, fault))
	}
	// A provider's errors may differ at each try, so only the first is told.
	if listing != "" && said.listing == "" {
		emit(corev1.EventTypeWarning, ReasonListingFailed, listing)
	}
	said.fault, said.listing = fault, listing

	if v.result == nil || v.result.State == said.state {
		return
	}
	if said.state == overlay.Conflict {
		emit(corev1.EventTypeNormal, ReasonConflictResolved, "no longer in conflict: "+v.result.Message())
	}
	said.state = v.result.State
	if said.state == overlay.Conflict || said.state == overlay.Invalid && v.fault == nil {
		emit(corev1.EventTypeWarning, said.state.Reason(), v.result.Message())
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
