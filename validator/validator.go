// Package validator defaults and validates custom resources in process, with the apiserver's own code.
//
//	v, err := validator.New(crds.FS, validator.Options{Scheme: scheme})
//	...
//	err = v.ValidateCreate(pool) // apierrors.IsInvalid(err) if a server would refuse it
//
// Package crdfake has whole clients that behave like the server.
package validator

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/manifest/crdset"
)

// ErrNoCRD is wrapped by the error for an object whose kind none of the CRDs defines.
var ErrNoCRD = admit.ErrNoCRD

// Options are all optional.
type Options struct {
	// Scheme names the kind of a typed object whose apiVersion and kind are empty.
	Scheme runtime.ObjectTyper
	// KubernetesVersion is the release to judge as, such as 1.33. The default is the newest.
	KubernetesVersion string
}

// Validator judges typed and unstructured objects by some CRDs. It is safe for concurrent use.
type Validator struct {
	kinds  *admit.Set
	scheme runtime.ObjectTyper
}

// New reads the CRDs in and below a folder: the FS of a generated embed package, or an os.DirFS.
func New(crds fs.FS, opts Options) (*Validator, error) {
	set, err := crdset.ReadFS(crds)
	if err != nil {
		return nil, err
	}
	chosen := release.Newest
	if opts.KubernetesVersion != "" {
		chosen, err = release.Parse(opts.KubernetesVersion)
		if err != nil {
			return nil, fmt.Errorf("KubernetesVersion: %w", err)
		}
	}
	return &Validator{kinds: admit.NewSet(set.CRDs, chosen), scheme: opts.Scheme}, nil
}

// Default gives object its defaults, and drops the fields that its schema lacks. It validates nothing.
func (v *Validator) Default(object runtime.Object) error {
	kind, sent, err := v.prepare(object)
	if err != nil {
		return err
	}
	reply := kind.Read(sent.Object)
	if !reply.Admitted() {
		return invalid(sent, reply)
	}
	// A server takes the namespace from the request, which is the caller's to make.
	defaulted := &unstructured.Unstructured{Object: reply.Stored}
	defaulted.SetNamespace(sent.GetNamespace())
	if u, ok := object.(runtime.Unstructured); ok {
		u.SetUnstructuredContent(defaulted.Object)
		return nil
	}
	data, err := defaulted.MarshalJSON()
	if err != nil {
		return err
	}
	// Decoding into object itself would keep what was pruned, and could leave it half-written.
	target := reflect.ValueOf(object).Elem()
	fresh := reflect.New(target.Type())
	if err := utiljson.Unmarshal(data, fresh.Interface()); err != nil {
		return fmt.Errorf("decoding %s with its defaults: %w", sent.GetKind(), err)
	}
	before := object.GetObjectKind().GroupVersionKind()
	target.Set(fresh.Elem())
	object.GetObjectKind().SetGroupVersionKind(before)
	return nil
}

// ValidateCreate returns the error with which a server would refuse to create object, or nil.
func (v *Validator) ValidateCreate(object runtime.Object) error {
	kind, sent, err := v.prepare(object)
	if err != nil {
		return err
	}
	return invalid(sent, kind.Store(sent.Object, false))
}

// ValidateUpdate returns the error with which a server would refuse object in place of old, or nil.
// Transition rules run, and a fault that old has too is ratcheted as on a server.
func (v *Validator) ValidateUpdate(old, object runtime.Object) error {
	return v.validateUpdate(old, object, false)
}

// ValidateStatusUpdate is ValidateUpdate for a write to the status subresource.
func (v *Validator) ValidateStatusUpdate(old, object runtime.Object) error {
	return v.validateUpdate(old, object, true)
}

func (v *Validator) validateUpdate(old, object runtime.Object, status bool) error {
	kind, sent, err := v.prepare(object)
	if err != nil {
		return err
	}
	oldKind, stored, err := v.prepare(old)
	switch {
	case err != nil:
		return err
	case oldKind != kind:
		return fmt.Errorf("the old object is a %s, and the new one a %s",
			label(stored.GroupVersionKind()), label(sent.GroupVersionKind()))
	case status && !kind.HasStatus():
		return fmt.Errorf("%s has no status subresource", label(sent.GroupVersionKind()))
	}
	return invalid(sent, kind.Replace(stored.Object, sent.Object, status))
}

// prepare returns the validator for an object, and the object as a client would send it.
func (v *Validator) prepare(object runtime.Object) (*admit.Validator, *unstructured.Unstructured, error) {
	gvk, err := v.kindOf(object)
	if err != nil {
		return nil, nil, err
	}
	kind, err := v.kinds.For(gvk)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", label(gvk), err)
	}
	data, err := json.Marshal(object)
	if err != nil {
		return nil, nil, err
	}
	sent := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(data, &sent.Object); err != nil {
		return nil, nil, err
	}
	sent.SetGroupVersionKind(gvk)
	return kind, sent, nil
}

func (v *Validator) kindOf(object runtime.Object) (schema.GroupVersionKind, error) {
	gvk := object.GetObjectKind().GroupVersionKind()
	if gvk.Kind != "" && gvk.Version != "" {
		return gvk, nil
	}
	if v.scheme == nil {
		return gvk, errors.New("the object has no apiVersion or kind: set them, or give Options.Scheme")
	}
	kinds, _, err := v.scheme.ObjectKinds(object)
	if err != nil {
		return gvk, err
	}
	return kinds[0], nil
}

func label(gvk schema.GroupVersionKind) string { return gvk.GroupVersion().String() + " " + gvk.Kind }

// invalid returns the server's error for a reply, or nil if that admits the object.
func invalid(sent *unstructured.Unstructured, reply request.Reply) error {
	if reply.Admitted() {
		return nil
	}
	var errs field.ErrorList
	for _, cause := range reply.Causes {
		errs = append(errs, cause.AsError())
	}
	return apierrors.NewInvalid(sent.GroupVersionKind().GroupKind(), sent.GetName(), errs)
}
