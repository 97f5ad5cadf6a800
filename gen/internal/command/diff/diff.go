// Package diff finds what a change of CRDs breaks for stored objects, manifests and clients.
//
// It walks both sets of CRDs side by side, and words what differs. Whether a new constraint
// refuses anything that was admitted is for package narrowing to say: a proof that it does not
// gives no finding, a witness gives an error, and with neither there is a warning.
package diff

import (
	"cmp"
	"fmt"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// Breaking is the rule of every finding. A finding's Cause is the sort of change, such as removed-field or maxLength.
const Breaking = "breaking"

type crd = apiextv1.CustomResourceDefinition

// Compare returns what breaks in going from one set of CRDs to another, on any release from oldest on.
// Errors come first.
func Compare(before, after *crdfile.Set, oldest release.Release) (report.List, error) {
	c := &comparison{before: before, after: after, oldest: oldest}
	for _, old := range before.CRDs {
		i := slices.IndexFunc(after.CRDs, func(next *crd) bool { return next.Name == old.Name })
		if i < 0 {
			c.reportAt(before, old, "metadata.name", report.Finding{
				Cause: "removed-crd", Message: "the CRD " + old.Name + " is removed",
				Remedy: fix("keep it: deleting a CRD deletes all its objects"),
			})
			continue
		}
		if err := c.resource(old, after.CRDs[i]); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(c.findings, func(a, b report.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return c.findings, nil
}

type comparison struct {
	before, after *crdfile.Set
	oldest        release.Release
	findings      report.List
}

func fix(sentence string) report.Remedy { return report.Remedy{Fix: sentence} }

var (
	fixByNewVersion = fix("change it back, or make the change in a new version")
	fixByScan       = report.Remedy{
		Fix:    "run `crdsmith scan` and repair the stored objects that break it, before installing the CRD",
		Advice: "A stricter CRD does not clean what is stored: `crdsmith scan` finds the objects to repair.",
	}
)

// reportAt adds a finding outside any schema, at a field of the CRD's own manifest.
func (c *comparison) reportAt(in *crdfile.Set, of *crd, field string, f report.Finding) {
	f.Rule = Breaking
	f.Kind = of.Spec.Names.Kind
	f.Pos = in.Pos(of, field)
	c.findings = append(c.findings, f)
}

func (c *comparison) resource(old, next *crd) error {
	immutable := func(field, name, was, is string) {
		c.reportAt(c.after, next, field, report.Finding{
			Cause: name, Message: fmt.Sprintf("the %s changes from %s to %s", name, was, is),
			Remedy: fix("change it back: the apiserver refuses this update of a CRD"),
		})
	}
	if was, is := old.Spec.Scope, next.Spec.Scope; was != is {
		immutable("spec.scope", "scope", string(was), string(is))
	}
	if was, is := old.Spec.Names.Kind, next.Spec.Names.Kind; was != is {
		immutable("spec.names.kind", "kind", was, is)
		return nil
	}
	for _, name := range old.Spec.Names.ShortNames {
		if !slices.Contains(next.Spec.Names.ShortNames, name) {
			c.reportAt(c.after, next, "spec.names.shortNames", report.Finding{
				Severity: report.Warning, Cause: "short-name",
				Message: fmt.Sprintf("the short name %q is removed", name),
				Remedy:  fix("keep it for the scripts that use it"),
			})
		}
	}
	resources := model.FromCRDs(withIdentity(old), withIdentity(next)).Resources
	for _, was := range resources[0].Versions {
		if err := c.version(was, resources[1].Version(was.Version)); err != nil {
			return err
		}
	}
	return nil
}

// reportVersion adds a finding at a version's entry in its CRD, or at a field of that, such as ".served".
func (c *comparison) reportVersion(in *crdfile.Set, kind *model.Kind, field string, f report.Finding) {
	f.Version = kind.Version
	entry := fmt.Sprintf("spec.versions[%d]", slices.Index(kind.Resource.Versions, kind))
	c.reportAt(in, kind.CRD, entry+field, f)
}

// version compares one version of a kind. is may be nil.
func (c *comparison) version(was, is *model.Kind) error {
	const cause = "removed-version"
	switch {
	case is == nil && was.Served:
		c.reportVersion(c.before, was, "", report.Finding{
			Cause: cause, Message: "the served version is removed",
			Remedy: fix("keep it until no client asks for it and no object is stored in it"),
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
	case was.Served || was.Storage:
		c.endpoints(was, is)
		return c.schemas(was, is)
	}
	return nil
}

// endpoints compares what a version offers beside its schema.
func (c *comparison) endpoints(was, is *model.Kind) {
	breaks := func(field, cause, message string) {
		c.reportVersion(c.after, is, field, report.Finding{Cause: cause, Message: message, Remedy: fixByNewVersion})
	}
	subresource := func(message string) { breaks(".subresources", "subresource", message) }
	switch status := was.Root.Child("status"); {
	case was.HasStatus && !is.HasStatus:
		subresource("the status subresource is removed, so writes to it fail")
	case !was.HasStatus && is.HasStatus && status != nil && status.Schema.Type != "":
		subresource("the status subresource is added, so a status in an ordinary write is ignored")
	}
	if hasScale(was) && !hasScale(is) {
		subresource("the scale subresource is removed")
	}
	for _, field := range was.Entry.SelectableFields {
		if !slices.Contains(is.Entry.SelectableFields, field) {
			breaks(".selectableFields", "selectable-field", field.JSONPath+" can no longer be used in a field selector")
		}
	}
}

func hasScale(kind *model.Kind) bool {
	return ptr.Deref(kind.Entry.Subresources, apiextv1.CustomResourceSubresources{}).Scale != nil
}

// withIdentity spells out the fields that every object has, whether or not its schema names them.
func withIdentity(original *crd) *crd {
	declare := func(s *apiextv1.JSONSchemaProps, typ string, names ...string) {
		if s.Properties == nil {
			s.Properties = map[string]apiextv1.JSONSchemaProps{}
		}
		for _, name := range names {
			if _, ok := s.Properties[name]; !ok {
				s.Properties[name] = apiextv1.JSONSchemaProps{Type: typ}
			}
		}
	}
	full := original.DeepCopy()
	for _, v := range full.Spec.Versions {
		root := v.Schema.OpenAPIV3Schema
		declare(root, "string", "apiVersion", "kind")
		declare(root, "object", "metadata")
		metadata := root.Properties["metadata"]
		declare(&metadata, "string", "name", "generateName")
		root.Properties["metadata"] = metadata
	}
	return full
}
