package admit

import (
	"context"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// Send judges a write. It fails if the old object is refused.
func (v *Validator) Send(w request.Write) (request.Reply, error) {
	return w.SendTo(request.Server{
		Create: func(object request.Object) (request.Reply, error) { return v.Store(object, false), nil },
		Replace: func(stored, object request.Object, status bool) (request.Reply, error) {
			return v.Replace(stored, object, status), nil
		},
	})
}

// Store judges a new object. With the status subresource on, a create drops the status: set status to follow
// it with a status write.
func (v *Validator) Store(object request.Object, status bool) request.Reply {
	if !status {
		return v.reply(object, v.judgeCreate(object))
	}
	created := v.createForStatus(object)
	if !created.Admitted() {
		return created
	}
	return v.Replace(created.Stored, object, true)
}

// Replace judges object, or only its status, as the successor of a stored object, which need not be valid.
func (v *Validator) Replace(stored, object request.Object, status bool) request.Reply {
	return v.reply(object, v.judgeUpdate(stored, object, status))
}

// body is the object of a request on its way through the server's code.
type body struct {
	*unstructured.Unstructured
	errs field.ErrorList
	// unknown has the pruned fields, as the server writes them.
	unknown []string
}

func (v *Validator) judgeCreate(object request.Object) body {
	b := v.decode(object)
	if len(b.errs) > 0 {
		return b
	}
	if b.GetName() == "" && b.GetGenerateName() != "" {
		b.SetName(v.create.GenerateName(b.GetGenerateName()))
	}
	ctx := context.Background()
	v.create.PrepareForCreate(ctx, b.Unstructured)
	b.errs = v.runWideRules(v.create.Validate(ctx, b.Unstructured), b.Object, nil)
	return b
}

func (v *Validator) judgeUpdate(stored, object request.Object, status bool) body {
	old := v.decodeStored(stored)
	if len(old.errs) > 0 {
		return old
	}
	b := v.decode(object)
	if len(b.errs) > 0 {
		return b
	}
	// Storage, not validation, is what fills in and compares these.
	if old.GetResourceVersion() == "" {
		old.SetResourceVersion("1")
	}
	b.SetResourceVersion(old.GetResourceVersion())
	b.SetGeneration(old.GetGeneration())
	b.SetUID(old.GetUID())
	b.SetCreationTimestamp(old.GetCreationTimestamp())
	// An object that is being deleted stays so, whatever the update says.
	if old.GetDeletionTimestamp() != nil {
		b.SetDeletionTimestamp(old.GetDeletionTimestamp())
	}
	if b.GetDeletionGracePeriodSeconds() == nil {
		b.SetDeletionGracePeriodSeconds(old.GetDeletionGracePeriodSeconds())
	}

	strategy := v.update
	if status {
		strategy = v.status
	}
	ctx := context.Background()
	strategy.PrepareForUpdate(ctx, b.Unstructured, old.Unstructured)
	b.errs = v.runWideRules(strategy.ValidateUpdate(ctx, b.Unstructured, old.Unstructured), b.Object, old.Object)
	if status && v.unratcheted != nil && len(b.errs) == 0 {
		b.errs = v.unratcheted.statusErrors(b.Object, old.Object)
	}
	return b
}

// decode does to a copy of object what the apiserver's codec does to a request.
func (v *Validator) decode(object request.Object) body {
	b := v.prune(object)
	if len(b.errs) == 0 {
		defaulting.Default(b.Object, v.defaults)
	}
	return b
}

// decodeStored does to a copy of a stored object what the server does on the way from etcd.
func (v *Validator) decodeStored(stored request.Object) body {
	if v.converted {
		return v.prune(stored)
	}
	return v.decode(stored)
}

// prune is decode without the defaults.
func (v *Validator) prune(object request.Object) body {
	b := body{Unstructured: &unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}}
	coercion := objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true}
	badMetadata, unknownMetadata := objectmeta.CoerceWithOptions(nil, b.Object, v.embedding, true, coercion)
	if badMetadata != nil {
		b.errs = field.ErrorList{badMetadata}
		return b
	}
	tracking := structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	pruned := pruning.PruneWithOptions(b.Object, v.structural, true, tracking)
	b.unknown = append(unknownMetadata, pruned...)
	defaulting.PruneNonNullableNullsWithoutDefaults(b.Object, v.structural)
	if !v.namespaced {
		b.SetNamespace("")
	} else if b.GetNamespace() == "" {
		b.SetNamespace(metav1.NamespaceDefault)
	}
	return b
}

// reply turns what became of the object that was sent into the server's answer.
func (v *Validator) reply(sent request.Object, b body) request.Reply {
	var r request.Reply
	if v.strict && len(b.unknown) > 0 {
		// A real server stops at these, before the schema sees the object.
		for _, unknown := range b.unknown {
			r.Causes = append(r.Causes, refusal.UnknownField(unknown))
		}
		return r
	}
	for _, unknown := range b.unknown {
		r.Unknown = append(r.Unknown, locate(unknown, sent, v.structural))
	}
	for _, cause := range refusal.FromErrors(b.errs) {
		cause.Location = locate(cause.Field, b.Object, v.structural)
		r.Causes = append(r.Causes, cause)
	}
	if r.Admitted() || !v.strict {
		r.Stored = b.Object
	}
	return r
}
