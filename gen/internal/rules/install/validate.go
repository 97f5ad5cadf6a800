package install

import (
	"context"
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
)

// tryToValidate is validate for a CRD on which the server's code may panic. A real server drops such a request.
func tryToValidate(crd *apiextv1.CustomResourceDefinition) (refusals field.ErrorList, panicked bool) {
	defer func() { panicked = recover() != nil }()
	return validate(crd), false
}

// validate returns the server's reasons to refuse a CRD.
func validate(crd *apiextv1.CustomResourceDefinition) field.ErrorList {
	crd = crd.DeepCopy()
	crd.Status = apiextv1.CustomResourceDefinitionStatus{}
	apiextv1.SetObjectDefaults_CustomResourceDefinition(crd)
	var internal apiextensions.CustomResourceDefinition
	err := apiextv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(crd, &internal, nil)
	if err != nil {
		return field.ErrorList{field.InternalError(field.NewPath("spec"), err)}
	}
	ctx := context.Background()
	errs := validation.ValidateCustomResourceDefinition(ctx, &internal)
	isInDefault := func(e *field.Error) bool { return strings.Contains(e.Field, ".default") }
	if len(errs) == 0 || slices.ContainsFunc(errs, isInDefault) {
		return errs
	}
	// The server looks at defaults only once the rest is in order, but one run should report both.
	for i, v := range crd.Spec.Versions {
		if v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
			continue
		}
		if s, err := admit.Structural(v.Schema.OpenAPIV3Schema); err == nil {
			path := field.NewPath("spec", "versions").Index(i).Child("schema", "openAPIV3Schema")
			inDefaults, _ := defaulting.ValidateDefaults(ctx, path, s, true, true)
			errs = append(errs, inDefaults...)
		}
	}
	return errs
}

// Parts of the field that the server names in an error.
var (
	listIndex    = regexp.MustCompile(`\[\d+\]`)
	keywordField = regexp.MustCompile(`^[\w-]+`)
	ruleField    = regexp.MustCompile(`^x-kubernetes-validations\[(\d+)\]\.?(.*)`)
	listedField  = regexp.MustCompile(`(additionalPrinterColumns|selectableFields)\[(\d+)\]`)
)

// explain traces an error to its marker. The error is at rest in the schema of n, or outside any
// schema if n is nil.
func explain(v *rules.Version, n *model.Node, rest string, err *field.Error) problem {
	if n == nil {
		return explainOutsideSchema(v, err)
	}
	if m := ruleField.FindStringSubmatch(rest); m != nil {
		if i, _ := strconv.Atoi(m[1]); i < len(n.AllRules()) {
			setting := model.Setting{Rule: n.AllRules()[i].Rule}
			return problem{node: n, setting: setting, message: m[2] + ": " + err.Detail}
		}
	}
	keyword := keywordField.FindString(rest)
	if keyword == "" {
		return problem{node: n, message: err.ErrorBody()}
	}
	if keyword == "type" && isRecursive(n) {
		const use = "use +kubebuilder:validation:Schemaless and +kubebuilder:pruning:PreserveUnknownFields " +
			"on this field, or a type for each level"
		name := types.TypeString(n.Go.Base(), (*types.Package).Name)
		message := fmt.Sprintf("%s contains itself, which a CRD's schema cannot express; %s", name, use)
		return problem{node: n, message: message, remedy: report.Remedy{Fix: use}}
	}
	p := problem{node: n, setting: model.Setting{Keyword: keyword}, message: rest + ": " + err.ErrorBody()}
	if inner := defaultedWithin(n, rest); inner != nil && err.Type == field.ErrorTypeRequired {
		const why = "; the server validates this default before it adds that of %s, so make %[1]s optional"
		p.message += fmt.Sprintf(why, inner.Name)
		p.remedy = v.Site(inner).Markers("+optional")
	}
	if keyword == "default" && len(n.Schema.Enum) > 0 {
		p.remedy = v.Site(n).Replace(p.setting, "+kubebuilder:default="+string(n.Schema.Enum[0].Raw))
	}
	if keyword == "uniqueItems" {
		p.remedy = asSet(v, n, p.setting)
	}
	return p
}

// asSet returns the remedy for uniqueItems, which no server takes.
func asSet(v *rules.Version, n *model.Node, unique model.Setting) report.Remedy {
	site := v.Site(n)
	switch listType := ptr.Deref(n.Schema.XListType, "atomic"); {
	case listType != "atomic":
		return report.Remedy{Fix: "delete the marker: the items of a " + listType + " list are unique already"}
	case n.Elem == nil || !n.Elem.IsLeaf() || n.Elem.Schema.Type == "object":
		return report.Remedy{Fix: "use +listType=map and +listMapKey in its place"}
	}
	return site.Removing(site.Replace(unique, "+listType=set"), "x-kubernetes-list-type")
}

// defaultedWithin returns the field that a place such as default.rules[0].level names in the default of n, if that
// field has a default of its own.
func defaultedWithin(n *model.Node, place string) *model.Node {
	below, inDefault := strings.CutPrefix(place, "default")
	below = strings.TrimPrefix(listIndex.ReplaceAllString(below, model.Each), ".")
	if inner := n.Find(model.ParsePath(below)); inDefault && inner != nil && inner != n && inner.Schema.Default != nil {
		return inner
	}
	return nil
}

func explainOutsideSchema(v *rules.Version, err *field.Error) problem {
	p := problem{node: v.Root, message: err.Error()}
	if strings.Contains(err.Field, apiextv1.KubeAPIApprovedAnnotation) {
		const annotation = apiextv1.KubeAPIApprovedAnnotation + "=unapproved, or the URL of the approval"
		p.remedy = v.Site(v.Root).Markers(`+kubebuilder:metadata:annotations="` + annotation + `"`)
	}
	if m := listedField.FindStringSubmatch(err.Field); m != nil {
		i, _ := strconv.Atoi(m[2])
		if m[1] == "selectableFields" {
			p.pos = model.MarkerPos[crdmarkers.SelectableField](v.Kind, i)
		} else {
			p.pos = model.MarkerPos[crdmarkers.PrintColumn](v.Kind, i)
		}
	}
	if strings.Contains(err.Field, "subresources.scale") {
		p.pos = model.MarkerPos[crdmarkers.SubresourceScale](v.Kind, 0)
	}
	return p
}

// isRecursive reports whether a node above n has the same Go type. controller-tools leaves the
// schema of such a node empty.
func isRecursive(n *model.Node) bool {
	for above := n.Parent; above != nil && n.Go != nil; above = above.Parent {
		if above.Go != nil && types.Identical(above.Go.Base(), n.Go.Base()) {
			return true
		}
	}
	return false
}
