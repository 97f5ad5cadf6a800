// Package widget makes CRDs and objects of the kind Widget from a line of YAML, for tests.
// It panics on YAML that does not parse.
package widget

import (
	"maps"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Manifest returns the CRD of example.com/v1 Widget, which is namespaced and has a status subresource.
func Manifest(schema string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [
    {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: ` + schema + `}}]}}`
}

// CRD is Manifest, parsed.
func CRD(schema string) *apiextv1.CustomResourceDefinition {
	crd := &apiextv1.CustomResourceDefinition{}
	parse(Manifest(schema), crd)
	return crd
}

// Spec is CRD for a Widget that has only a spec, of the given schema.
func Spec(schema string) *apiextv1.CustomResourceDefinition {
	return CRD("{type: object, properties: {spec: " + schema + "}}")
}

// Object returns a Widget called example in the default namespace, with more top-level fields such as "spec: {a: 1}".
func Object(fields string) map[string]any {
	var object, more map[string]any
	parse("{apiVersion: example.com/v1, kind: Widget, metadata: {name: example, namespace: default}}", &object)
	parse("{"+fields+"}", &more)
	maps.Copy(object, more)
	return object
}

// Value returns YAML as raw JSON, with whole numbers as int64.
func Value(text string) any {
	var value any
	parse(text, &value)
	return value
}

func parse[T any](text string, into *T) {
	if err := yaml.UnmarshalStrict([]byte(text), into); err != nil {
		panic(err)
	}
}
