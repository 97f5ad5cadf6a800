package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// checkContradictions reports each marker for the whole CRD that undoes another. On one type the last
// wins. Between versions, the winner differs from run to run.
func checkContradictions(v *rules.Version) {
	if v.File() != "" {
		return
	}
	for i, m := range v.Markers {
		for _, earlier := range v.Markers[:i] {
			if lost := undone(earlier, m); lost != "" {
				reportUndone(v, m, "undoes the "+lost+" of an earlier one", "put all the arguments in one")
			}
		}
		for _, kind := range v.Resource.Versions {
			for _, other := range kind.Markers {
				if lost := undone(other, m); lost != "" && kind != v.Kind {
					harm := fmt.Sprintf("may undo the %s of version %s, since all versions share one CRD",
						lost, kind.Version)
					reportUndone(v, m, harm, "give each version the same")
				}
			}
		}
	}
}

func reportUndone(v *rules.Version, m model.Marker, harm, way string) {
	p := problem{node: v.Root, pos: m.Pos}
	p.remedy.Fix = way + " +" + m.Name
	p.message = fmt.Sprintf("this +%s %s; %s", m.Name, harm, p.remedy.Fix)
	p.report(v)
}

// undone returns the argument of first that is lost if controller-tools applies second after it, or "".
func undone(first, second model.Marker) string {
	switch later := second.Value.(type) {
	case crdmarkers.Resource:
		earlier, _ := first.Value.(crdmarkers.Resource)
		return undoneResource(earlier, later)
	case crdmarkers.Metadata:
		earlier, _ := first.Value.(crdmarkers.Metadata)
		return cmp.Or(undonePair(earlier.Annotations, later.Annotations), undonePair(earlier.Labels, later.Labels))
	}
	return ""
}

// undoneResource is undone for +kubebuilder:resource, which sets the scope, the short names and the
// categories even where it does not mention them.
func undoneResource(earlier, later crdmarkers.Resource) string {
	lacksOne := func(have, wanted []string) bool {
		return slices.ContainsFunc(wanted, func(s string) bool { return !slices.Contains(have, s) })
	}
	switch {
	case earlier.Scope != "" && earlier.Scope != cmp.Or(later.Scope, "Namespaced"):
		return "scope=" + earlier.Scope
	case earlier.Path != "" && earlier.Path != cmp.Or(later.Path, earlier.Path):
		return "path=" + earlier.Path
	case earlier.Singular != "" && earlier.Singular != cmp.Or(later.Singular, earlier.Singular):
		return "singular=" + earlier.Singular
	case lacksOne(later.ShortName, earlier.ShortName):
		return "shortName=" + strings.Join(earlier.ShortName, ";")
	case lacksOne(later.Categories, earlier.Categories):
		return "categories=" + strings.Join(earlier.Categories, ";")
	}
	return ""
}

// undonePair is undone for lists of key=value.
func undonePair(earlier, later []string) string {
	for _, pair := range earlier {
		key, _, _ := strings.Cut(pair, "=")
		overrides := func(other string) bool { return other != pair && strings.HasPrefix(other, key+"=") }
		if slices.ContainsFunc(later, overrides) {
			return pair
		}
	}
	return ""
}
