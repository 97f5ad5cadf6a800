package controller

import (
	"context"
	"fmt"
	"math"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/crdsmith/crdsmith/overlay"
)

// The reasons of Events. An overlay that is refused also gets one with the
// reason of its condition.
const (
	reasonConflictResolved = "ConflictResolved"
	reasonUndecodable      = "Undecodable"
	reasonListingFailed    = "ListingFailed"
	reasonStatusLeftAlone  = "StatusLeftAlone"
)

const maxEventMessage = 1024

// newRecorder is the manager's recorder without its filters, which merge an
// object's tenth Event with later ones and drop most after the 25th. Ours mark
// changes of state, so the last one must not be missing.
func newRecorder(mgr manager.Manager, component string) (record.EventRecorder, error) {
	core, err := typedcorev1.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	const unlimited = math.MaxInt32
	unfiltered := record.CorrelatorOptions{BurstSize: unlimited, MaxEvents: unlimited}
	broadcaster := record.NewBroadcaster(record.WithCorrelatorOptions(unfiltered))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: core.Events("")})
	err = mgr.Add(onStop(broadcaster.Shutdown))
	return broadcaster.NewRecorder(mgr.GetScheme(), corev1.EventSource{Component: component}), err
}

// onStop is called when its manager stops, whether or not that has led.
type onStop func()

func (f onStop) Start(ctx context.Context) error {
	<-ctx.Done()
	f()
	return nil
}

func (onStop) NeedLeaderElection() bool { return false }

// recall reads from an overlay's status what an earlier leader has said, so
// that a restart repeats no Event and misses none. Only the first call does so.
func (h *history) recall(conditions []metav1.Condition) {
	if h.recalled {
		return
	}
	h.recalled = true
	c := verdictOf(conditions)
	if c == nil {
		return
	}
	switch c.Reason {
	case overlay.Conflict.Reason():
		h.state = overlay.Conflict
	case overlay.Invalid.Reason():
		h.state = overlay.Invalid
		h.fault = c.Message
	}
}

// announce emits an Event for each thing that has become true of an object.
func (r *reporter) announce(ctx context.Context, past *history, v verdict, otherWriter string) {
	kind, name := v.object.GetKind(), v.object.GetName()
	emit := func(eventType, reason, message string) {
		log.FromContext(ctx).Info(message, "reason", reason, kind, name)
		if r.recorder != nil {
			r.recorder.Event(v.object, eventType, reason, fmt.Sprintf("%.*s", maxEventMessage, message))
		}
	}
	fault, listing := errorText(v.fault), errorText(v.listing)
	if fault != "" && fault != past.fault {
		emit(corev1.EventTypeWarning, reasonUndecodable, fmt.Sprintf("%s %s is undecodable: %s", kind, name, fault))
	}
	// A provider's errors may differ at each try, so only the first is announced.
	if listing != "" && past.listing == "" {
		emit(corev1.EventTypeWarning, reasonListingFailed, listing)
	}
	if otherWriter != "" && otherWriter != past.otherWriter {
		emit(corev1.EventTypeWarning, reasonStatusLeftAlone, fmt.Sprintf(
			"%q writes the status of %s %s, so this controller does not; if that writer is gone, remove the status",
			otherWriter, kind, name))
	}
	past.fault, past.listing, past.otherWriter = fault, listing, otherWriter

	if v.result == nil || v.result.State == past.state {
		return
	}
	if past.state == overlay.Conflict {
		emit(corev1.EventTypeNormal, reasonConflictResolved, "no longer in conflict: "+v.result.Message())
	}
	past.state = v.result.State
	if past.state == overlay.Conflict || past.state == overlay.Invalid && v.fault == nil {
		emit(corev1.EventTypeWarning, past.state.Reason(), v.result.Message())
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
