package admit

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// The reasons why a Set has no validator for a kind.
var (
	ErrNoCRD     = errors.New("no CRD defines this kind")
	ErrNotServed = errors.New("the CRD does not serve this version")
)

// Set has a validator for each served version of some CRDs, and compiles it on first use.
// It is safe for concurrent use.
type Set struct {
	crds       map[schema.GroupKind]*apiextv1.CustomResourceDefinition
	validators map[schema.GroupVersionKind]func() (*Validator, error)
}

// NewSet returns the validators of one release for some CRDs. Unlike those from New, they ratchet
// status writes only if the release does.
func NewSet(crds []*apiextv1.CustomResourceDefinition, r release.Release) *Set {
	s := &Set{
		crds:       map[schema.GroupKind]*apiextv1.CustomResourceDefinition{},
		validators: map[schema.GroupVersionKind]func() (*Validator, error){},
	}
	for _, crd := range crds {
		kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
		s.crds[kind] = crd
		for _, version := range servedVersions(crd) {
			s.validators[kind.WithVersion(version)] = sync.OnceValues(func() (*Validator, error) {
				v, err := New(crd, version, r)
				if err == nil && !r.Has(release.StatusRatcheting) {
					v.unratcheted = v.StoredRules()
				}
				return v, err
			})
		}
	}
	return s
}

// CRD returns the definition of a kind, or nil.
func (s *Set) CRD(kind schema.GroupKind) *apiextv1.CustomResourceDefinition { return s.crds[kind] }

// For returns the validator of a kind.
func (s *Set) For(kind schema.GroupVersionKind) (*Validator, error) {
	if validator, served := s.validators[kind]; served {
		return validator()
	}
	crd := s.CRD(kind.GroupKind())
	if crd == nil {
		return nil, ErrNoCRD
	}
	return nil, fmt.Errorf("%w, only %s", ErrNotServed, strings.Join(servedVersions(crd), ", "))
}

func servedVersions(crd *apiextv1.CustomResourceDefinition) (names []string) {
	for _, version := range crd.Spec.Versions {
		if version.Served {
			names = append(names, version.Name)
		}
	}
	return names
}

// NeedsWebhook reports whether only a webhook can convert between the versions of a CRD.
func NeedsWebhook(crd *apiextv1.CustomResourceDefinition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextv1.WebhookConverter
}
