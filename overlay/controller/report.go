package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/glue"
	"github.com/crdsmith/crdsmith/tolerant"
)

// reporter turns the latest verdicts into status and Events.
type reporter struct {
	kind     schema.GroupVersionKind
	counts   CountFields
	observe  bool
	recorder record.EventRecorder
	latest   atomic.Pointer[verdicts]

	mu   sync.Mutex
	told map[target]*told
}

// told is what has been said about one object.
type told struct {
	uid types.UID

	mu             sync.Mutex
	state          overlay.State
	fault, listing string

	// written is the content of the last status write, which took the object
	// from one resource version to the other.
	written       string
	before, after string
}

func newReporter(kind schema.GroupVersionKind, counts CountFields, options Options) *reporter {
	r := &reporter{kind: kind, counts: counts, observe: options.Observe, recorder: options.Recorder, told: map[target]*told{}}
	r.latest.Store(&verdicts{})
	return r
}

// reconcile reports on an object as the cache now has it.
func (r *reporter) reconcile(ctx context.Context, cache client.Reader, writer client.SubResourceWriter, t target) error {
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

func (r *reporter) report(ctx context.Context, writer client.SubResourceWriter, t target, stored *unstructured.Unstructured) error {
	v, ok := (*r.latest.Load())[t]
	if !ok || v.object.GetUID() != stored.GetUID() || v.object.GetGeneration() != stored.GetGeneration() {
		return nil // the object has moved on, so another evaluation is on its way
	}
	writes := v.result != nil && !r.observe
	var conditions []metav1.Condition
	if writes {
		conditions = storedConditions(stored)
	}
	said := r.toldOf(t, stored.GetUID(), conditions)
	said.mu.Lock()
	defer said.mu.Unlock()
	// An earlier leader knew every pool. Overwriting its word would end each
	// conflict at a restart, and begin it again when a slow provider answers.
	if v.early && said.written == "" && describes(conditions, stored.GetGeneration()) {
		return nil
	}
	// Events go first: after a crash in between, one is repeated and none is lost.
	r.announce(ctx, said, v)
	if !writes {
		return nil
	}
	return r.write(ctx, writer, said, stored, conditions, *v.result)
}

// update takes a new evaluation's verdicts, and forgets the objects that are gone.
func (r *reporter) update(latest verdicts) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest.Store(&latest)
	for t := range r.told {
		if _, ok := latest[t]; !ok {
			delete(r.told, t)
		}
	}
}

func (r *reporter) toldOf(t target, uid types.UID, conditions []metav1.Condition) *told {
	r.mu.Lock()
	defer r.mu.Unlock()
	if said := r.told[t]; said == nil || said.uid != uid {
		r.told[t] = recall(uid, conditions)
	}
	return r.told[t]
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

// describes reports whether conditions hold a verdict on this generation.
func describes(conditions []metav1.Condition, generation int64) bool {
	c := meta.FindStatusCondition(conditions, glue.ConditionValidationSucceeded)
	return c != nil && c.ObservedGeneration == generation
}

// write patches the status, if it does not say so already.
func (r *reporter) write(ctx context.Context, writer client.SubResourceWriter, said *told,
	stored *unstructured.Unstructured, conditions []metav1.Condition, result overlay.Result,
) error {
	differs := glue.SetConditions(&conditions, stored.GetGeneration(), result)
	status := map[string]any{"conditions": conditions}
	counts := glue.CountsOf(result)
	for name, want := range map[string]*int32{r.counts.Pools: counts.Pools, r.counts.Types: counts.Types, r.counts.Offerings: counts.Offerings} {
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
	if !differs || content == said.written && (version == said.before || version == said.after) {
		return nil
	}

	// The version guards the conditions of others, since a merge patch replaces the list.
	patch, err := json.Marshal(map[string]any{"metadata": map[string]string{"resourceVersion": version}, "status": status})
	if err != nil {
		return err
	}
	reply := newObject(r.kind)
	reply.SetName(stored.GetName())
	if err := writer.Patch(ctx, reply, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("writing the status of %s %s: %w", r.kind.Kind, stored.GetName(), err)
	}
	said.written, said.before, said.after = content, version, reply.GetResourceVersion()
	return nil
}
