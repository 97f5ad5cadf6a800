// Package diff finds what a change of CRDs breaks for stored objects, manifests and clients.
//
// It walks both sets of CRDs side by side, and words what differs. Whether a new constraint
// refuses anything that was admitted is for package narrowing to say: a proof that it does not
// gives no finding, a witness gives an error, and with neither there is a warning.
//
// Silence is opt-in. unaccounted.go lists the keys of a CRD that the rest of the package accounts for, and a change
// of any other key is a warning too.
package diff

import (
	"cmp"
	"fmt"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// Breaking is the rule of Compare's findings. Their Cause is the sort of change, such as removed-field or maxLength.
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
	return errorsFirst(c.findings), nil
}

func errorsFirst(findings report.List) report.List {
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return findings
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
	f.Group = of.Spec.Group
	f.Kind = of.Spec.Names.Kind
	f.Pos = in.Pos(of, field)
	c.findings = append(c.findings, f)
}

func (c *comparison) resource(old, next *crd) error {
	c.names(old, next)
	if old.Spec.Names.Kind != next.Spec.Names.Kind {
		return nil
	}
	c.unaccounted(old, next)
	resources := model.FromCRDs(speltOut(old), speltOut(next)).Resources
	was, is := resources[0], resources[1]
	for _, version := range was.Versions {
		if err := c.version(version, is.Version(version.Version)); err != nil {
			return err
		}
	}
	c.conversion(was, is)
	return c.otherVersions(was, is)
}

// names compares the scope, and the names by which clients ask for a resource.
func (c *comparison) names(old, next *crd) {
	changed := func(field, cause, what, was, is string, f report.Finding) {
		if was != is {
			f.Cause, f.Message = cause, fmt.Sprintf("the %s changes from %s to %s", what, was, is)
			c.reportAt(c.after, next, field, f)
		}
	}
	immutable := report.Finding{Remedy: fix("change it back: the apiserver refuses this update of a CRD")}
	forScripts := report.Finding{Severity: report.Warning, Remedy: fix("keep it for the scripts that use it")}
	removed := func(field, cause, what string, was, is []string) {
		for _, name := range was {
			if !slices.Contains(is, name) {
				f := forScripts
				f.Cause, f.Message = cause, fmt.Sprintf("the %s %q is removed", what, name)
				c.reportAt(c.after, next, field, f)
			}
		}
	}
	was, is := old.Spec.Names, next.Spec.Names
	changed("spec.scope", "scope", "scope", string(old.Spec.Scope), string(next.Spec.Scope), immutable)
	changed("spec.group", "kind", "group", old.Spec.Group, next.Spec.Group, immutable)
	changed("spec.names.plural", "kind", "plural", was.Plural, is.Plural, immutable)
	changed("spec.names.kind", "kind", "kind", was.Kind, is.Kind, immutable)
	if was.Kind != is.Kind {
		return
	}
	changed("spec.names.listKind", "kind", "list kind", was.ListKind, is.ListKind,
		report.Finding{Remedy: fix("change it back: typed clients decode a list by its kind")})
	changed("spec.names.singular", "short-name", "singular", was.Singular, is.Singular, forScripts)
	removed("spec.names.shortNames", "short-name", "short name", was.ShortNames, is.ShortNames)
	removed("spec.names.categories", "category", "category", was.Categories, is.Categories)
}
