package admit

import (
	"context"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

// Read prunes and defaults a stored object, as the server does when it reads one. It validates nothing.
func (v *Validator) Read(stored request.Object) request.Reply {
	return v.reply(stored, v.decodeStored(stored))
}

// Locate resolves a field of an object, as the server writes it.
func (v *Validator) Locate(field string, object request.Object) location.Location {
	return locate(field, object, v.structural)
}

// StoredRules runs the CEL rules of a version on stored objects, without ratcheting.
type StoredRules struct {
	validator *Validator
	rules     *cel.Validator
}

// StoredRules compiles the rules of v.
func (v *Validator) StoredRules() *StoredRules {
	return &StoredRules{v, cel.NewValidator(v.structural, true, celconfig.PerCallLimit)}
}

// Broken returns what the rules say to an update, or a status write, that sends the stored object back as it is.
// They run even if a keyword refuses the object, as they do on a server once ratcheting has excused the keyword.
func (r *StoredRules) Broken(stored request.Object, status bool) []refusal.Cause {
	if r.rules == nil {
		return nil
	}
	old := r.validator.decodeStored(stored)
	b := old
	if !status {
		b = r.validator.decode(stored)
	}
	b.errs, _ = r.rules.Validate(context.Background(), nil, r.validator.structural, b.Object, old.Object,
		celconfig.RuntimeCELCostBudget)
	return r.validator.reply(stored, b).Causes
}

// statusErrors returns what a status write meets if nothing is ratcheted: the keywords of the status, and all rules.
func (r *StoredRules) statusErrors(object, old request.Object) field.ErrorList {
	v := r.validator
	if status, present := object["status"]; present && v.statusKeywords != nil {
		if errs := validation.ValidateCustomResource(field.NewPath("status"), status, v.statusKeywords); len(errs) > 0 {
			return errs
		}
	}
	errs, _ := r.rules.Validate(context.Background(), nil, v.structural, object, old, celconfig.RuntimeCELCostBudget)
	return errs
}
