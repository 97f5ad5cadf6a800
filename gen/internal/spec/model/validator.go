package model

import (
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// Validator returns the offline apiserver for the kind, whose CRD must not change afterwards. All callers share one,
// since the compiled rules of a large kind take more memory than all else that is known of it.
func (k *Kind) Validator(r release.Release) (*admit.Validator, error) {
	return k.validators.Get(r, func() (*admit.Validator, error) { return admit.New(k.CRD, k.Version, r) })
}
