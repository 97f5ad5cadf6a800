package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/glue"
	"github.com/crdsmith/crdsmith/tolerant"
)

// reporter turns the latest verdicts into status and Events.
type reporter struct {
	kind           schema.GroupVersionKind
	counts         CountFields
	observe, yield bool
	recorder       record.EventRecorder
	latest         atomic.Pointer[verdicts]

	mu        sync.Mutex
	histories map[target]*history
}

// history is what has been reported about one object, so that nothing is reported twice.
type history struct {
	uid types.UID

	mu             sync.Mutex
	recalled       bool
	state          overlay.State
	fault, listing string
	otherWriter    string

	// conditions are those of the object at the resource version decodedAt.
	conditions []metav1.Condition
	decodedAt  string

	// written is the content of the last status write, which took the object
	// from one resource version to the other.
	written       string
	before, after string
	// messages has those that our verdict in the stored status may have: one
	// after a write, and more while it is unknown whether a write went through.
	messages sets.Set[string]
}

func newReporter(kind schema.GroupVersionKind, counts CountFields, options Options) *reporter {
	r := &reporter{
		kind: kind, counts: counts, observe: options.Observe, yield: options.Yield, recorder: options.Recorder,
		histories: map[target]*history{},
	}
	r.latest.Store(&verdicts{})
	return r
}

// reconcile reports on an object as the cache now has it.
func (r *reporter) reconcile(
	ctx context.Context, cache client.Reader, writer client.SubResourceWriter, t target,
) error {
	v, ok := (*r.latest.Load())[t]
	if !ok {
		return nil
	}
	stored := v.object
	if v.result != nil {
		stored = newObject(r.kind)
		if err := cache.Get(ctx, client.ObjectKey{Name: t.name}, stored); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	return r.report(ctx, writer, t, stored)
}

// report announces the latest verdict on an object, and writes it to an overlay's status.
func (r *reporter) report(
	ctx context.Context, writer client.SubResourceWriter, t target, stored *unstructured.Unstructured,
) error {
	v, ok := (*r.latest.Load())[t]
	if !ok || v.object.GetUID() != stored.GetUID() || v.object.GetGeneration() != stored.GetGeneration() {
		return nil // the object has moved on, so another evaluation is on its way
	}
	writes := v.result != nil && !r.observe
	past := r.historyOf(t, stored.GetUID())
	past.mu.Lock()
	defer past.mu.Unlock()
	var conditions []metav1.Condition
	if writes {
		conditions = past.conditionsOf(stored)
	}
	var other string
	if r.yield {
		other = past.findOtherWriter(stored, conditions, v.result)
	}
	if other != "" {
		writes = false
		conditions = nil // another's verdict is not ours to continue or to end
	}
	past.recall(conditions)
	// An earlier leader knew every pool. Overwriting its word would end each
	// conflict at a restart, and begin it again when a slow provider answers.
	if v.early && past.written == "" && describes(conditions, stored.GetGeneration()) {
		return nil
	}
	// Events go first, since the next leader takes a stored status for announced.
	r.announce(ctx, past, v, other)
	if !writes {
		return nil
	}
	return r.write(ctx, writer, past, stored, conditions, *v.result)
}

// update takes a new evaluation's verdicts, and forgets the objects that are gone.
func (r *reporter) update(latest verdicts) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest.Store(&latest)
	for t := range r.histories {
		if _, ok := latest[t]; !ok {
			delete(r.histories, t)
		}
	}
}

func (r *reporter) historyOf(t target, uid types.UID) *history {
	r.mu.Lock()
	defer r.mu.Unlock()
	if past := r.histories[t]; past == nil || past.uid != uid {
		r.histories[t] = &history{uid: uid}
	}
	return r.histories[t]
}

// conditionsOf decodes each version of a status once, since every evaluation reports on every overlay.
func (h *history) conditionsOf(stored *unstructured.Unstructured) []metav1.Condition {
	if h.decodedAt != stored.GetResourceVersion() {
		h.conditions = storedConditions(stored)
		h.decodedAt = stored.GetResourceVersion()
	}
	return slices.Clone(h.conditions)
}

// storedConditions returns nil for conditions that do not decode, so that the next write repairs them.
func storedConditions(stored *unstructured.Unstructured) []metav1.Condition {
	raw, _ := stored.Object["status"].(map[string]any)
	status, err := tolerant.Decode[struct {
		Conditions []metav1.Condition `json:"conditions"`
	}](&unstructured.Unstructured{Object: raw})
	if err != nil {
		return nil
	}
	return status.Conditions
}

// verdictOf returns the condition that holds the verdict, or nil.
func verdictOf(conditions []metav1.Condition) *metav1.Condition {
	return meta.FindStatusCondition(conditions, glue.ConditionValidationSucceeded)
}

// describes reports whether conditions hold a verdict on this generation.
func describes(conditions []metav1.Condition, generation int64) bool {
	c := verdictOf(conditions)
	return c != nil && c.ObservedGeneration == generation
}

// write patches the status, if it does not say so already.
func (r *reporter) write(ctx context.Context, writer client.SubResourceWriter, past *history,
	stored *unstructured.Unstructured, conditions []metav1.Condition, result overlay.Result,
) error {
	differs := glue.SetConditions(&conditions, stored.GetGeneration(), result)
	status := map[string]any{"conditions": conditions}
	counts := glue.CountsOf(result)
	for name, want := range map[string]*int32{
		r.counts.Pools: counts.Pools, r.counts.Types: counts.Types, r.counts.Offerings: counts.Offerings,
	} {
		if name == "" {
			continue
		}
		status[name] = want
		have, found, _ := unstructured.NestedFieldNoCopy(stored.Object, "status", name)
		differs = differs || found != (want != nil) || found && have != int64(*want)
	}
	// A difference can outlast our write: the cache may lag, and a CRD that
	// lacks the counts prunes them. Writing again would change nothing.
	version := stored.GetResourceVersion()
	content := fmt.Sprint(result.State, result.Message(), result.Matched)
	if !differs || content == past.written && (version == past.before || version == past.after) {
		return nil
	}

	// The version guards the conditions of others, since a merge patch replaces the list.
	metadata := map[string]string{"resourceVersion": version}
	patch, err := json.Marshal(map[string]any{"metadata": metadata, "status": status})
	if err != nil {
		return err
	}
	message := verdictOf(conditions).Message
	past.messages = past.messages.Union(sets.New(message))
	reply := newObject(r.kind)
	reply.SetName(stored.GetName())
	var options []client.SubResourcePatchOption
	if r.yield {
		options = append(options, client.FieldOwner(yieldingManager))
	}
	if err := writer.Patch(ctx, reply, client.RawPatch(types.MergePatchType, patch), options...); err != nil {
		return fmt.Errorf("writing the status of %s %s: %w", r.kind.Kind, stored.GetName(), err)
	}
	past.written = content
	past.messages = sets.New(message)
	past.before, past.after = version, reply.GetResourceVersion()
	return nil
}
