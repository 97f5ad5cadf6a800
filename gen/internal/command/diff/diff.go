// Package diff finds what a change of CRDs breaks for stored objects, manifests and clients.
//
// A constraint that is new is first tried for a proof that the old schema
// implied it, and then for a witness: an object that the apiserver's own
// validation admits under the old CRD and refuses under the new one. With
// neither, it is a warning.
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
)

// Breaking is the rule of every finding. A finding's Cause is the sort of change, such as removed-field or maxLength.
const Breaking = "breaking"

// Compare returns what breaks in going from one set of CRDs to another, errors first.
func Compare(before, after *crdfile.Set) (report.List, error) {
	c := &comparison{before: before, after: after}
	for _, old := range before.CRDs {
		at := slices.IndexFunc(after.CRDs, func(crd *apiextv1.CustomResourceDefinition) bool { return crd.Name == old.Name })
		if at < 0 {
			c.reportCRD(report.Error, before, old, "", "metadata.name", "removed-crd",
				"the CRD "+old.Name+" is removed", "keep it: deleting a CRD deletes all its objects")
			continue
		}
		if err := c.crd(old, after.CRDs[at]); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(c.findings, func(a, b report.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return c.findings, nil
}

type comparison struct {
	before, after *crdfile.Set
	findings      report.List
}

// reportCRD reports a change outside any schema, at a path in the CRD's own manifest.
func (c *comparison) reportCRD(severity report.Severity, in *crdfile.Set, crd *apiextv1.CustomResourceDefinition, version, path, cause, message, fix string) {
	c.findings = append(c.findings, report.Finding{
		Rule: Breaking, Severity: severity, Place: report.Place{Kind: crd.Spec.Names.Kind, Version: version},
		Pos: in.Pos(crd, path), Cause: cause, Message: message, Remedy: report.Remedy{Fix: fix},
	})
}

func (c *comparison) crd(old, next *apiextv1.CustomResourceDefinition) error {
	const immutable = "change it back: the apiserver refuses this update of a CRD"
	if a, b := old.Spec.Scope, next.Spec.Scope; a != b {
		c.reportCRD(report.Error, c.after, next, "", "spec.scope", "scope", fmt.Sprintf("the scope changes from %s to %s", a, b), immutable)
	}
	if a, b := old.Spec.Names.Kind, next.Spec.Names.Kind; a != b {
		c.reportCRD(report.Error, c.after, next, "", "spec.names.kind", "kind", fmt.Sprintf("the kind changes from %s to %s", a, b), immutable)
		return nil
	}
	for _, name := range old.Spec.Names.ShortNames {
		if !slices.Contains(next.Spec.Names.ShortNames, name) {
			c.reportCRD(report.Warning, c.after, next, "", "spec.names.shortNames", "short-name",
				fmt.Sprintf("the short name %q is removed", name), "keep it for the scripts that use it")
		}
	}
	oldKinds, nextKinds := model.FromCRDs(withIdentity(old)).Kinds, model.FromCRDs(withIdentity(next)).Kinds
	for i, was := range old.Spec.Versions {
		at := slices.IndexFunc(next.Spec.Versions, func(v apiextv1.CustomResourceDefinitionVersion) bool { return v.Name == was.Name })
		path := fmt.Sprintf("spec.versions[%d]", at)
		switch {
		case at < 0 && was.Served:
			c.reportCRD(report.Error, c.before, old, was.Name, fmt.Sprintf("spec.versions[%d]", i), "removed-version",
				"the served version is removed", "keep it until no client asks for it and no object is stored in it")
		case at < 0:
			c.reportCRD(report.Warning, c.before, old, was.Name, fmt.Sprintf("spec.versions[%d]", i), "removed-version",
				"the version is removed; it was not served, but the files cannot tell whether objects are stored in it",
				"check that status.storedVersions of the installed CRD does not list it")
		case was.Served && !next.Spec.Versions[at].Served:
			c.reportCRD(report.Error, c.after, next, was.Name, path+".served", "removed-version",
				"the version is no longer served", "serve it until no client asks for it")
		case was.Served || was.Storage:
			c.endpoints(next, was, next.Spec.Versions[at], path)
			if err := c.schemas(oldKinds[i], nextKinds[at]); err != nil {
				return err
			}
		}
	}
	return nil
}

// endpoints compares what a version offers beside its schema.
func (c *comparison) endpoints(crd *apiextv1.CustomResourceDefinition, was, is apiextv1.CustomResourceDefinitionVersion, path string) {
	fail := func(at, cause, message string) {
		c.reportCRD(report.Error, c.after, crd, is.Name, path+"."+at, cause, message, "change it back, or make the change in a new version")
	}
	had, has := ptr.Deref(was.Subresources, apiextv1.CustomResourceSubresources{}), ptr.Deref(is.Subresources, apiextv1.CustomResourceSubresources{})
	switch {
	case had.Status != nil && has.Status == nil:
		fail("subresources", "subresource", "the status subresource is removed, so writes to it fail")
	case had.Status == nil && has.Status != nil && was.Schema.OpenAPIV3Schema.Properties["status"].Type != "":
		fail("subresources", "subresource", "the status subresource is added, so a status in an ordinary write is ignored")
	}
	if had.Scale != nil && has.Scale == nil {
		fail("subresources", "subresource", "the scale subresource is removed")
	}
	for _, field := range was.SelectableFields {
		if !slices.Contains(is.SelectableFields, field) {
			fail("selectableFields", "selectable-field", field.JSONPath+" can no longer be used in a field selector")
		}
	}
}

// withIdentity spells out the fields that every object has, whether or not its schema names them.
func withIdentity(crd *apiextv1.CustomResourceDefinition) *apiextv1.CustomResourceDefinition {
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
	crd = crd.DeepCopy()
	for _, v := range crd.Spec.Versions {
		root := v.Schema.OpenAPIV3Schema
		declare(root, "string", "apiVersion", "kind")
		declare(root, "object", "metadata")
		metadata := root.Properties["metadata"]
		declare(&metadata, "string", "name", "generateName")
		root.Properties["metadata"] = metadata
	}
	return crd
}
