package diff

import (
	"fmt"
	"reflect"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// reportVersion adds a finding at a version's entry in its CRD, or at a field of that, such as ".served".
func (c *comparison) reportVersion(in *crdfile.Set, kind *model.Kind, field string, f report.Finding) {
	f.Version = kind.Version
	c.reportAt(in, kind.CRD, entryField(kind)+field, f)
}

func entryField(kind *model.Kind) string {
	return fmt.Sprintf("spec.versions[%d]", slices.Index(kind.Resource.Versions, kind))
}

// version compares one version of a kind. is may be nil.
func (c *comparison) version(was, is *model.Kind) error {
	const cause = "removed-version"
	holdsObjects := was.Storage || slices.Contains(was.CRD.Status.StoredVersions, was.Version)
	switch {
	case is == nil && was.Served:
		c.reportVersion(c.before, was, "", report.Finding{
			Cause: cause, Message: "the served version is removed",
			Remedy: fix("keep it until no client asks for it and no object is stored in it"),
		})
	case is == nil && holdsObjects:
		c.reportVersion(c.before, was, "", report.Finding{
			Cause: cause, Message: "the version is removed while objects may be stored in it",
			Remedy: fix("keep it until they are migrated, and status.storedVersions no longer lists it"),
		})
	case is == nil:
		c.reportVersion(c.before, was, "", report.Finding{
			Severity: report.Warning, Cause: cause,
			Message: "the version is removed; it was not served, " +
				"but the files cannot tell whether objects are stored in it",
			Remedy: fix("check that status.storedVersions of the installed CRD does not list it"),
		})
	case was.Served && !is.Served:
		c.reportVersion(c.after, is, ".served", report.Finding{
			Cause: cause, Message: "the version is no longer served",
			Remedy: fix("serve it until no client asks for it"),
		})
	case was.Served:
		c.endpoints(was, is)
	}
	if is == nil {
		return nil
	}
	found, err := c.schemas(was, is)
	if !was.Served && !holdsObjects {
		found = found.AsWarnings() // they bear only on objects from when it was the storage version
	}
	c.findings = append(c.findings, found...)
	return err
}

func storageOf(r *model.Resource) *model.Kind {
	// A CRD without a storage version does not install, so any version will do for it.
	return r.Versions[max(0, slices.IndexFunc(r.Versions, func(k *model.Kind) bool { return k.Storage }))]
}

// webhookOf returns a CRD's conversion webhook, without the certificates that a cluster fills in. It is nil if the
// server converts an object by changing its apiVersion alone.
func webhookOf(of *crd) *apiextv1.WebhookConversion {
	conversion := of.Spec.Conversion
	if conversion == nil || conversion.Strategy != apiextv1.WebhookConverter {
		return nil
	}
	webhook := conversion.Webhook.DeepCopy()
	if webhook == nil {
		return &apiextv1.WebhookConversion{}
	}
	if webhook.ClientConfig != nil {
		webhook.ClientConfig.CABundle = nil
	}
	return webhook
}

// conversion compares how objects get from one version to another.
func (c *comparison) conversion(old, next *model.Resource) {
	was, is := webhookOf(old.CRD), webhookOf(next.CRD)
	if len(next.Versions) == 1 || reflect.DeepEqual(was, is) {
		return
	}
	f := report.Finding{Severity: report.Warning, Cause: "conversion", Remedy: fixByTestingWebhook}
	storage := storageOf(next)
	differs := slices.IndexFunc(next.Versions, func(k *model.Kind) bool { return !sameShape(k.Root, storage.Root) })
	switch {
	case is == nil && differs >= 0:
		f.Severity = report.Error
		f.Message = fmt.Sprintf("the conversion webhook is removed, though %s and the storage version %s have "+
			"different fields: what one of them lacks is lost", next.Versions[differs].Version, storage.Version)
		f.Remedy = fix("keep the webhook for as long as the versions differ")
	case is == nil:
		f.Message = "the conversion webhook is removed; cannot decide whether it changed any value"
		f.Remedy = fix("check that it only copied fields")
	case was == nil:
		f.Message = "a conversion webhook is added; cannot decide what it does to objects"
	default:
		f.Message = "the conversion webhook's settings change; cannot decide whether it converts as before"
	}
	c.reportAt(c.after, next.CRD, "spec.conversion", f)
}

var fixByTestingWebhook = fix("test that the webhook converts each stored object there and back without loss")

// sameShape reports whether two nodes have the same type and keep the same fields, at every depth.
func sameShape(a, b *model.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	sameField := func(x, y *model.Node) bool { return x.Name == y.Name && sameShape(x, y) }
	return typeName(a) == typeName(b) && keeps(a) == keeps(b) &&
		slices.EqualFunc(a.Fields, b.Fields, sameField) && sameShape(a.Elem, b.Elem)
}

// otherVersions follows the stored objects into a new storage version, and into each version that is newly served.
// Without a webhook they arrive there as they are, so that version's schema is one more new schema for them.
func (c *comparison) otherVersions(old, next *model.Resource) error {
	stored := storageOf(old)
	for _, is := range next.Versions {
		was := old.Version(is.Version)
		newlyServed := is.Served && (was == nil || !was.Served)
		if is.Version == stored.Version || !is.Storage && !newlyServed {
			continue
		}
		if webhookOf(next.CRD) == nil {
			if err := c.unconverted(stored, is); err != nil {
				return err
			}
		} else if is.Storage {
			c.reportVersion(c.after, is, ".storage", report.Finding{
				Severity: report.Warning, Cause: "storage-version", Remedy: fixByTestingWebhook,
				Message: fmt.Sprintf("the storage version changes from %s to %s; "+
					"cannot decide whether the webhook converts without loss", stored.Version, is.Version),
			})
		}
	}
	return nil
}

// unconverted compares the old storage version with another version of the new CRD. Every write ends in the storage
// version, while only new clients use any other, so there the findings are warnings.
func (c *comparison) unconverted(stored, is *model.Kind) error {
	found, err := c.schemas(stored, renamed(is, stored.Version))
	role := "the new storage version"
	if !is.Storage {
		found, role = found.AsWarnings(), "the newly served version"
	}
	for _, f := range found {
		if f.Cause == "removed-rule" {
			continue // the old version still has it, or has a finding of its own
		}
		f.Version = is.Version
		f.Message = fmt.Sprintf("from %s to %s %s, without conversion: %s", stored.Version, role, is.Version, f.Message)
		if f.Refusal != "" {
			f.Refusal = "as " + is.Version + ": " + f.Refusal
		}
		if f.Advice == "" {
			f.Remedy = fix("give both versions the same schema, or add a conversion webhook")
		}
		c.findings = append(c.findings, f)
	}
	return err
}

// renamed returns a kind under another version's name, so that it can judge the objects of that version.
func renamed(kind *model.Kind, version string) *model.Kind {
	swapped := kind.CRD.DeepCopy()
	for i := range swapped.Spec.Versions {
		switch entry := &swapped.Spec.Versions[i]; entry.Name {
		case kind.Version:
			entry.Name = version
		case version:
			entry.Name = kind.Version
		}
	}
	return model.FromCRDs(swapped).Resources[0].Version(version)
}
