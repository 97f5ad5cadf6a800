package crdfake

import (
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
	webhook "sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"github.com/crdsmith/crdsmith/internal/apiserver/inprocess"
)

// goTypes returns an empty object of a kind, or fails if the fake has no Go type for it.
type goTypes func(schema.GroupVersionKind) (runtime.Object, error)

// conversionOf returns controller-runtime's webhook for the kinds whose Go types convert. Their CRDs seldom say so,
// since the webhook is patched in at deployment, and without it a write in another version would lose fields.
func conversionOf(crds []*apiextv1.CustomResourceDefinition, newObject goTypes) inprocess.Conversion {
	scheme := runtime.NewScheme()
	kinds := map[schema.GroupKind]bool{}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
			object, err := newObject(kind)
			if err != nil {
				continue
			}
			switch object.(type) {
			case conversion.Hub, conversion.Convertible:
				scheme.AddKnownTypeWithName(kind, object)
				kinds[kind.GroupKind()] = true
			}
		}
	}
	return inprocess.Conversion{Handler: webhook.NewWebhookHandler(scheme, webhook.NewRegistry()), Kinds: kinds}
}
