package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/version"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Migration says whether the objects that are stored in one version can be stored in another.
type Migration struct {
	Group   string `json:"group"`
	Kind    string `json:"kind"`
	From    string `json:"from"`
	To      string `json:"to"`
	Objects int    `json:"objects"`
	// Unsafe counts the objects that have a finding.
	Unsafe int `json:"unsafe"`
	// Namespace is set if the objects of other namespaces were not looked at.
	Namespace string `json:"namespace,omitempty"`
	Safe      bool   `json:"safe"`
}

func (m Migration) String() string {
	what := fmt.Sprintf("%s: migrating the storage from %s to %s", m.Kind, m.From, m.To)
	if m.Namespace != "" {
		what += " in the namespace " + m.Namespace
	}
	if m.Safe {
		return fmt.Sprintf("%s is safe for %s", what, text.Count(m.Objects, "object"))
	}
	return fmt.Sprintf("%s is not safe for %d of %s", what, m.Unsafe, text.Count(m.Objects, "object"))
}

// migrations returns the steps from each version in which objects may be stored to the new storage version. If
// there is none, it returns those to the newer versions, which may come to be stored.
func (u upgrade) migrations() (steps [][2]string) {
	storage := storageVersion(u.next.CRD)
	stored := []string{u.storedIn()}
	if u.installed != nil {
		stored = append(stored, u.installed.Status.StoredVersions...)
	}
	slices.Sort(stored)
	for _, from := range slices.Compact(stored) {
		if from != storage {
			steps = append(steps, [2]string{from, storage})
		}
	}
	if len(steps) > 0 {
		return steps
	}
	for _, to := range u.next.Versions {
		if to.Served && version.CompareKubeAwareVersionStrings(to.Version, storage) > 0 {
			steps = append(steps, [2]string{storage, to.Version})
		}
	}
	// Without the installed CRD, any older version may still be the stored one.
	for _, from := range u.next.Versions {
		if u.installed == nil && version.CompareKubeAwareVersionStrings(from.Version, storage) < 0 {
			steps = append(steps, [2]string{from.Version, storage})
		}
	}
	return steps
}

// scanMigrations runs the project's own conversion on the stored objects of a CRD. It needs no webhook to be up.
func (s *scanner) scanMigrations(ctx context.Context, next *model.Resource, code *converter.Converter) error {
	crd := next.CRD.Spec
	installed, err := s.cluster.installed(ctx, next.CRD.Name)
	if err != nil {
		reason := fmt.Sprintf("the migration: %v", err)
		unchecked := Unchecked{crd.Group, crd.Names.Kind, storageVersion(next.CRD), reason}
		s.report.Unchecked = append(s.report.Unchecked, unchecked)
		return ctx.Err()
	}
	u := upgrade{next, installed, code}
	if !u.usesWebhook() {
		return nil
	}
	for _, step := range u.migrations() {
		m := Migration{Group: crd.Group, Kind: crd.Names.Kind, From: step[0], To: step[1]}
		findings, err := s.scanMigration(ctx, u, &m)
		s.report.Findings = append(s.report.Findings, findings...)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case u.installed == nil && apierrors.IsNotFound(err):
		case err != nil:
			reason := fmt.Sprintf("the migration to %s: %v", m.To, err)
			s.report.Unchecked = append(s.report.Unchecked, Unchecked{m.Group, m.Kind, m.From, reason})
		default:
			m.Safe = m.Unsafe == 0
			s.report.Migrations = append(s.report.Migrations, m)
		}
	}
	return nil
}

func (s *scanner) scanMigration(ctx context.Context, u upgrade, m *Migration) (all []Finding, _ error) {
	from, to := u.next.Version(m.From), u.next.Version(m.To)
	switch {
	case u.code.Unusable != "":
		return nil, errors.New("the conversion cannot be run: " + u.code.Unusable)
	case from == nil || from.Package == nil || to.Package == nil:
		return nil, errors.New("the packages lack a Go type for one of the two versions")
	}
	if from.Namespaced {
		m.Namespace = s.opts.Namespace
	}
	k := &kindScan{opts: s.opts, kind: from, upgrade: u, source: m.From, secrets: secrets{u.schemas()}}
	for objects, err := range k.pages(ctx, s.cluster) {
		if err != nil {
			return all, err
		}
		for i := range objects {
			found := k.migrate(u.code.Route(from, to), &objects[i])
			if err := cmp.Or(ctx.Err(), u.code.Err()); err != nil {
				return all, err
			}
			all = append(all, found...)
			m.Objects++
			m.Unsafe += min(len(found), 1)
		}
		s.opts.Progress(fmt.Sprintf("%s %s to %s: %d objects", m.Kind, m.From, m.To, m.Objects))
	}
	return all, nil
}

// migrate returns what is wrong with one object on a route. Another spelling of the same value is not.
func (k *kindScan) migrate(route converter.Route, u *unstructured.Unstructured) (findings []Finding) {
	u.SetManagedFields(nil)
	add := func(property string, at location.Location, message, detail string) {
		// A conversion may move a password to any field, and quote it in any error.
		if k.secrets.within(nil) {
			detail = "the detail " + withheld
		}
		f := Finding{
			Rule: Conversion, Property: property, ToVersion: route.To.Version, Severity: report.Error,
			Message: message + ": " + detail, at: at,
		}
		k.identify(&f, u)
		findings = append(findings, f)
	}
	trip, root, to := route.Try(u.Object), route.From.Root, route.To.Version
	if failure := trip.Failure; failure != nil {
		message := fmt.Sprintf("the conversion from %s to %s fails", failure.From.Version, failure.To.Version)
		add(converter.Converts, nil, message, text.Clip(failure.Error, 500))
	}
	for _, cause := range trip.Refused {
		add(converter.Admitted, root.Described(cause.Location), to+" refuses the result", cause.Brief())
	}
	for _, at := range trip.Pruned {
		add(converter.Admitted, root.Described(at), to+" prunes a field of the result", at.String())
	}
	for _, d := range trip.Differences {
		if !d.Respelt {
			add(converter.Lossless, d.At, "it changes on the way to "+to+" and back", d.String())
		}
	}
	return findings
}
