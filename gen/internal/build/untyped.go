package build

import (
	"strings"

	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// adviseTypes adds the remedy to each error of a marker that controller-tools cannot apply, because it does not look
// up the schema of a struct, such as metav1.Duration, before it applies the markers of a field.
func adviseTypes(problems report.List, api *model.API) report.List {
	for i, f := range problems {
		if !load.LacksType(f) {
			continue
		}
		if marker := typeMarker(api, f); marker != "" {
			problems[i].Message += "; controller-gen has to be told the field's type: add " + marker
			problems[i].Remedy = report.Remedy{Fix: "// " + marker, At: f.Pos}
		}
	}
	return problems
}

// typeMarker returns the marker that gives the type which the marker of a finding needs, or "".
func typeMarker(api *model.API, f report.Finding) string {
	for _, kind := range api.Kinds {
		for n := range kind.Root.All() {
			m, found := n.MarkerAt(f.Pos)
			if !found {
				continue
			}
			prefix, schema := "+kubebuilder:validation:", n.Schema
			if n.Elem != nil && strings.HasPrefix(m.Name, crdmarkers.ValidationItemsPrefix) {
				prefix, schema = prefix+"items:", n.Elem.Schema
			}
			switch {
			case schema.XIntOrString:
				return prefix + "XIntOrString"
			case schema.Type != "":
				return prefix + "Type=" + schema.Type
			}
		}
	}
	return ""
}
