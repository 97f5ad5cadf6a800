package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// name is one of those that a CRD claims in its group.
type name struct {
	text, role string
	// argument is that of +kubebuilder:resource that sets it. Kinds have none, and a name space of their own.
	argument string
}

func (a name) clashesWith(b name) bool {
	return a.text == b.text && (a.argument == "") == (b.argument == "")
}

func namesOf(r *model.Resource) []name {
	declared := r.CRD.Spec.Names
	names := []name{
		{declared.Plural, "plural", "path"},
		{cmp.Or(declared.Singular, strings.ToLower(declared.Kind)), "singular", "singular"},
		{declared.Kind, "kind", ""},
		{cmp.Or(declared.ListKind, declared.Kind+"List"), "list kind", ""},
	}
	for _, short := range declared.ShortNames {
		names = append(names, name{short, "short name", "shortName"})
	}
	return names
}

// checkNames reports the names that another CRD of the group has too. A server takes both CRDs, and
// then never serves the second.
func checkNames(pass *rules.Pass) {
	v, own := pass.Versions[0], slices.Index(pass.Group, pass.Resource)
	for i, other := range pass.Group {
		hasGoType := slices.ContainsFunc(other.Versions, func(k *model.Kind) bool { return k.Package != nil })
		if i == own || i > own && hasGoType {
			continue // A clash is reported once, at the later CRD.
		}
		taken := namesOf(other)
		for _, n := range namesOf(pass.Resource) {
			j := slices.IndexFunc(taken, n.clashesWith)
			if j < 0 {
				continue
			}
			p := problem{node: v.Root, pos: model.MarkerPos[crdmarkers.Resource](v.Kind, 0)}
			p.remedy.Fix = "rename one of the kinds"
			if n.argument != "" {
				p.remedy.Fix = "give one of them another with +kubebuilder:resource:" + n.argument + "=..."
			}
			p.message = fmt.Sprintf("the %s %q is also the %s of %s, so a server serves only one of the two; %s",
				n.role, n.text, taken[j].role, other.CRD.Spec.Names.Kind, p.remedy.Fix)
			p.report(v)
		}
	}
}

// checkRegistration reports a Go package that sends its clients to another group or version than the CRD's.
func checkRegistration(v *rules.Version) (problems []problem) {
	for _, r := range v.Package.Registrations {
		group, version := cmp.Or(r.Group, v.Group), cmp.Or(r.Version, v.Version)
		if group == v.Group && version == v.Version {
			continue
		}
		problems = append(problems, problem{
			node: v.Root, pos: r.Pos,
			message: fmt.Sprintf("%s is %s/%s, but the CRD is for %s, so Go clients find no such resource",
				r.Name, group, version, v.APIVersion()),
			remedy: report.Remedy{Fix: "make " + r.Name + " agree with +groupName, and with the package's name " +
				"or +versionName"},
		})
	}
	return problems
}
