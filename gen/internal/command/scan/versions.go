package scan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// upgrade is the step from a cluster's CRD to the new one. It knows which versions an object passes through.
type upgrade struct {
	next *model.Resource
	// installed is nil if it could not be read.
	installed *apiextv1.CustomResourceDefinition
	// code is the project's conversion, or nil.
	code *converter.Converter
}

// usesWebhook reports whether a webhook will convert between the versions. A generated CRD often says nothing of
// conversion, and gets its webhook from a patch, so one that is installed is taken to stay. For the same reason,
// a project's conversion is taken to be served, unless the cluster has several versions without it already.
func (u upgrade) usesWebhook() bool {
	doesWithout := u.installed != nil && len(u.installed.Spec.Versions) > 1
	return hasWebhook(u.next.CRD) || u.installed != nil && hasWebhook(u.installed) || u.code != nil && !doesWithout
}

func hasWebhook(crd *apiextv1.CustomResourceDefinition) bool {
	conversion := crd.Spec.Conversion
	return conversion != nil && conversion.Strategy == apiextv1.WebhookConverter
}

// storage returns the versions of the new CRD in which the objects are stored now, and will be after their next write.
// Without a webhook, both schemas prune every object, whichever version a client asks for. Each is nil if it is the
// judged version, or has no say.
func (u upgrade) storage(judged *model.Kind) (now, next *model.Kind) {
	other := func(version string) *model.Kind {
		if u.usesWebhook() || version == judged.Version {
			return nil
		}
		return u.next.Version(version)
	}
	return other(u.storedIn()), other(storageVersion(u.next.CRD))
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

// sources returns the versions in which to try to list the objects of one. Only the cluster's storage version shows
// every field, so it comes first, unless a webhook may have to convert from it.
func (u upgrade) sources(wanted string) []string {
	crd := cmp.Or(u.installed, u.next.CRD)
	names := []string{wanted, storageVersion(crd)}
	if u.installed != nil && !u.usesWebhook() {
		slices.Reverse(names)
	}
	for _, version := range crd.Spec.Versions {
		if !slices.Contains(names, version.Name) {
			names = append(names, version.Name)
		}
	}
	return slices.Compact(names)
}

// partialView returns the installed form of a version through which clients see only a part of each stored object,
// and will go on doing so. What it hides already is no loss of the upgrade's. For any other version it returns nil.
func (u upgrade) partialView(kind *model.Kind) *model.Kind {
	if u.installed == nil || u.installed.Spec.PreserveUnknownFields || kind.Storage || kind.Version == u.storedIn() {
		return nil
	}
	view := model.FromCRDs(u.installed).Resources[0].Version(kind.Version)
	if view == nil || !view.Served {
		return nil
	}
	return view
}

// convert returns an object that was listed in one version as the server will show it in another.
func (u upgrade) convert(object request.Object, from string, to *model.Kind) (request.Object, error) {
	if from == to.Version {
		return object, nil
	}
	if u.usesWebhook() {
		return u.convertByCode(object, from, to)
	}
	converted := maps.Clone(object)
	converted["apiVersion"] = to.APIVersion()
	return converted, nil
}

// errReportedByMigration stands for an object that does not convert, and gets its finding from a migration.
var errReportedByMigration = errors.New("the object does not convert")

func (u upgrade) convertByCode(object request.Object, from string, to *model.Kind) (request.Object, error) {
	source := u.next.Version(from)
	if u.code == nil || u.code.Unusable != "" || source == nil || source.Package == nil || to.Package == nil {
		return nil, fmt.Errorf("the cluster does not serve it yet, and only the webhook can convert from %s", from)
	}
	converted, failure := u.code.Route(source, to).Convert(object)
	switch {
	case failure == nil:
		return converted, nil
	case slices.Contains(u.migrations(), [2]string{from, to.Version}):
		return nil, errReportedByMigration
	}
	// The failure's own words may quote a password.
	return nil, fmt.Errorf("the cluster does not serve it yet, and an object does not convert from %s", from)
}
