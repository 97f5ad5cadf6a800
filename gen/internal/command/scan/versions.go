package scan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// upgrade is the step from a cluster's CRD to the new one. It knows which versions an object passes through.
type upgrade struct {
	next *model.Resource
	// installed is nil if it could not be read.
	installed *apiextv1.CustomResourceDefinition
}

// usesWebhook reports whether a webhook will convert between the versions. A generated CRD often says nothing of
// conversion, and gets its webhook from a patch, so one that is installed is taken to stay.
func (u upgrade) usesWebhook() bool {
	return hasWebhook(u.next.CRD) || u.installed != nil && hasWebhook(u.installed)
}

func hasWebhook(crd *apiextv1.CustomResourceDefinition) bool {
	conversion := crd.Spec.Conversion
	return conversion != nil && conversion.Strategy == apiextv1.WebhookConverter
}

// storage returns the versions of the new CRD in which the objects are stored now, and will be after their next write.
// Without a webhook, both schemas prune every object, whichever version a client asks for. Either may be nil.
func (u upgrade) storage() (now, next *model.Kind) {
	if u.usesWebhook() {
		return nil, nil
	}
	return u.next.Version(u.storedIn()), u.next.Version(storageVersion(u.next.CRD))
}

// storedIn returns the version in which the objects are taken to be stored now.
func (u upgrade) storedIn() string {
	return cmp.Or(storageVersion(u.installed), storageVersion(u.next.CRD))
}

// schemas returns the root of every version, installed or new.
func (u upgrade) schemas() (roots []*model.Node) {
	versions := u.next.Versions
	if u.installed != nil {
		versions = slices.Concat(versions, model.FromCRDs(u.installed).Kinds)
	}
	for _, version := range versions {
		roots = append(roots, version.Root)
	}
	return roots
}

func storageVersion(crd *apiextv1.CustomResourceDefinition) string {
	if crd == nil {
		return ""
	}
	for _, version := range crd.Spec.Versions {
		if version.Storage {
			return version.Name
		}
	}
	return ""
}

// sources returns the versions in which to try to list the objects of one. After that version itself comes the
// cluster's storage version, since any other may hide some fields.
func (u upgrade) sources(wanted string) []string {
	crd := u.installed
	if crd == nil {
		crd = u.next.CRD
	}
	names := []string{wanted}
	for _, version := range crd.Spec.Versions {
		switch {
		case version.Name == wanted:
		case version.Storage:
			names = slices.Insert(names, 1, version.Name)
		default:
			names = append(names, version.Name)
		}
	}
	return names
}

// convert returns an object that was listed in one version as the server will show it in another.
func (u upgrade) convert(object request.Object, from string, to *model.Kind) (request.Object, error) {
	if from == to.Version {
		return object, nil
	}
	if u.usesWebhook() {
		return nil, fmt.Errorf("the cluster does not serve it yet, and only the webhook can convert from %s", from)
	}
	converted := maps.Clone(object)
	converted["apiVersion"] = to.APIVersion()
	return converted, nil
}
