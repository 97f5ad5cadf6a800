// Package install finds out, offline, whether an apiserver would accept each CRD.
package install

import (
	"context"
	"encoding/json"
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
)

// Problem is one reason why a CRD would not install.
type Problem struct {
	Kind *model.Kind
	Node *model.Node
	// Keyword is the schema keyword or the text of the rule at fault, if one is.
	Keyword string
	Pos     token.Position
	Message string
	// Fix is the marker to add, where one is known.
	Fix string
	// Culprit is the unbounded node that Fix is for, if it is for one.
	Culprit *model.Node
	Warning bool
}

// Diagnostic returns p as generate prints it.
func (p Problem) Diagnostic() report.Finding {
	f := report.Finding{Pos: p.Pos, Place: report.Place{Kind: p.Kind.Name, Path: p.Node.Path.String()}, Message: p.Message}
	if p.Warning {
		f.Severity = report.Warning
	}
	return f
}

// Check validates each CRD as the apiserver does, and compiles its rules as release oldest does.
func Check(api *model.API, oldest *version.Version) []Problem {
	found := make([][]Problem, len(api.CRDs))
	var wg sync.WaitGroup
	for i, crd := range api.CRDs {
		kinds := slices.DeleteFunc(slices.Clone(api.Kinds), func(k *model.Kind) bool { return k.CRD != crd })
		if len(kinds) > 0 {
			wg.Go(func() { found[i] = checkCRD(kinds, oldest) })
		}
	}
	wg.Wait()
	return slices.Concat(found...)
}

func problemAt(kind *model.Kind, node *model.Node, keyword, format string, args ...any) Problem {
	return Problem{Kind: kind, Node: node, Keyword: keyword, Pos: node.PosOf(keyword), Message: fmt.Sprintf(format, args...)}
}

func checkCRD(kinds []*model.Kind, oldest *version.Version) []Problem {
	var problems []Problem
	for _, kind := range kinds {
		problems = append(problems, checkRules(kind, oldest)...)
	}
	// The pass above explains a broken or costly rule better than the server does.
	explained := slices.Clone(problems)
	for _, err := range validate(kinds[0].CRD) {
		p := locate(kinds, err)
		if !slices.ContainsFunc(explained, func(e Problem) bool {
			return e.Node == p.Node && e.Keyword == p.Keyword || e.Fix != "" && strings.Contains(err.Detail, "cost total")
		}) {
			problems = append(problems, p)
		}
	}
	// kubectl apply keeps a copy of the object in an annotation.
	if data, _ := json.Marshal(kinds[0].CRD); len(data) > apivalidation.TotalAnnotationSizeLimitB {
		p := problemAt(kinds[0], kinds[0].Root, "", "the CRD takes %d KiB, and client-side kubectl apply fails above 256 KiB; "+
			"use kubectl apply --server-side, or set crd.maxDescLen in crdsmith.yaml", len(data)>>10)
		p.Warning = true
		problems = append(problems, p)
	}
	return problems
}

func validate(crd *apiextv1.CustomResourceDefinition) field.ErrorList {
	crd = crd.DeepCopy()
	crd.Status = apiextv1.CustomResourceDefinitionStatus{}
	apiextv1.SetObjectDefaults_CustomResourceDefinition(crd)
	var internal apiextensions.CustomResourceDefinition
	if err := apiextv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(crd, &internal, nil); err != nil {
		return field.ErrorList{field.InternalError(field.NewPath("spec"), err)}
	}
	ctx := context.Background()
	errs := validation.ValidateCustomResourceDefinition(ctx, &internal)
	if len(errs) == 0 || slices.ContainsFunc(errs, func(e *field.Error) bool { return strings.Contains(e.Field, ".default") }) {
		return errs
	}
	// The server looks at defaults only once the rest is in order; one run should report both.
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

var (
	versionStep = regexp.MustCompile(`^spec\.versions\[(\d+)\]`)
	schemaStep  = regexp.MustCompile(`^\.(?:properties\[([^\]]*)\]|items|additionalProperties)`)
	keywordStep = regexp.MustCompile(`^\.([\w-]+)(?:\[(\d+)\])?`)
	columnStep  = regexp.MustCompile(`additionalPrinterColumns\[(\d+)\]`)
)

// locate follows the path of a validation error to a node and a marker.
func locate(kinds []*model.Kind, err *field.Error) Problem {
	kind := kinds[0]
	if m := versionStep.FindStringSubmatch(err.Field); m != nil {
		i, _ := strconv.Atoi(m[1])
		kind = kinds[i]
	}
	node := kind.Root
	_, rest, inSchema := strings.Cut(err.Field, "openAPIV3Schema")
	if !inSchema {
		p := problemAt(kind, node, "", "%s", err.Error())
		if m := columnStep.FindStringSubmatch(err.Field); m != nil {
			i, _ := strconv.Atoi(m[1])
			for _, column := range model.Markers[crdmarkers.PrintColumn](node) {
				if i--; i == -1 {
					p.Pos = column.Pos
				}
			}
		}
		return p
	}
	for m := schemaStep.FindStringSubmatch(rest); m != nil; m = schemaStep.FindStringSubmatch(rest) {
		child := node.Elem
		if m[1] != "" {
			child = node.Child(m[1])
		}
		if child == nil {
			break
		}
		node, rest = child, rest[len(m[0]):]
	}
	m := keywordStep.FindStringSubmatch(rest)
	if m == nil {
		return problemAt(kind, node, "", "%s", err.ErrorBody())
	}
	if i, convErr := strconv.Atoi(m[2]); convErr == nil && m[1] == "x-kubernetes-validations" && i < len(node.AllRules()) {
		return problemAt(kind, node, node.AllRules()[i].Rule, "%s: %s", strings.TrimPrefix(rest[len(m[0]):], "."), err.Detail)
	}
	if m[1] == "type" && isRecursive(node) {
		p := problemAt(kind, node, "", "%s contains itself, which a CRD's schema cannot express", types.TypeString(node.Go.Base(), (*types.Package).Name))
		p.Fix = "+kubebuilder:validation:Schemaless and +kubebuilder:pruning:PreserveUnknownFields on this field, or a type for each level"
		p.Message += "; use " + p.Fix
		return p
	}
	return problemAt(kind, node, m[1], "%s: %s", rest[1:], err.ErrorBody())
}

// isRecursive reports whether a node above n has the same Go type. controller-tools leaves the schema of such a node empty.
func isRecursive(n *model.Node) bool {
	for above := n.Parent; above != nil && n.Go != nil; above = above.Parent {
		if above.Go != nil && types.Identical(above.Go.Base(), n.Go.Base()) {
			return true
		}
	}
	return false
}
