package editorschema

import (
	"encoding/json"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

// These are the shapes that our own kinds lack, so that kubeconform does not meet them in the suite.
// kube-openapi's validator reads the keywords that they need.
func TestUnknownFieldsNullsAndDefaultsAsTheServerTakesThem(t *testing.T) {
	const (
		item  = "{type: object, properties: {a: {type: string}}}"
		keeps = "x-kubernetes-preserve-unknown-fields: true"
	)
	for field, values := range map[string][]string{
		"{type: array, items: " + item + "}":                           {"[{a: null}]", "[{b: 1}]"},
		"{type: array, " + keeps + ", items: " + item + "}":            {"[{b: 1}]", "[{a: 1}]"},
		"{type: object, " + keeps + ", properties: {o: " + item + "}}": {"{b: 1}", "{o: {b: 1}}"},
		"{type: object, additionalProperties: {type: string}}":         {"{a: null}", "{a: 1}"},
		"{type: object, required: [a, b], properties: {a: {type: string, default: x}, b: {type: string}}}": {
			"{a: null, b: x}", "{a: x}",
		},
		"{type: object, x-kubernetes-embedded-resource: true, properties: {kind: {type: string, default: Pod}}}": {
			"{apiVersion: v1}", "{kind: Pod}",
		},
	} {
		g := gomega.NewWithT(t)
		crd := widget.Spec(field)
		server, err := admit.New(crd, "v1", release.Newest)
		g.Expect(err).To(gomega.Succeed())
		var written spec.Schema
		ofSpec := ofNode(model.FromCRDs(crd).Kinds[0].Root.Child("spec"))
		g.Expect(json.Unmarshal([]byte(report.Spell(ofSpec)), &written)).To(gomega.Succeed())
		for i, value := range values {
			admitted := server.Strict().Store(widget.Object("spec: "+value), false).Admitted()
			g.Expect(admitted).To(gomega.Equal(i == 0), "the server, on %s for %s", value, field)
			err := validate.AgainstSchema(&written, widget.Value(value), strfmt.Default)
			g.Expect(err == nil).To(gomega.Equal(admitted), "%s for %s: %v", value, field, err)
		}
	}
}
