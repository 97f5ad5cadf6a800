package compat

import (
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/karpenter/pkg/apis"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	karpv1alpha1 "sigs.k8s.io/karpenter/pkg/apis/v1alpha1"
	"sigs.k8s.io/yaml"

	v1 "github.com/crdsmith/crdsmith/apis/karpenter/v1"
	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/crds"
)

// definition is one project's CRD and Go type for a kind.
type definition struct {
	crd   *apiextv1.CustomResourceDefinition
	empty runtime.Object
}

func define(manifest []byte, empty runtime.Object) definition {
	crd := &apiextv1.CustomResourceDefinition{}
	return definition{must(crd, yaml.Unmarshal(manifest, crd)), empty}
}

func (d definition) schema() *apiextv1.JSONSchemaProps {
	return d.crd.Spec.Versions[0].Schema.OpenAPIV3Schema
}

// as115 adds what Karpenter 1.15 changes in a NodePool. That release needs a newer Go, so it cannot be imported.
func as115(pool definition) definition {
	spec := pool.schema().Properties["spec"]
	disruption := spec.Properties["disruption"]
	disruption.Required = nil
	delay := disruption.Properties["consolidateAfter"]
	delay.Default = &apiextv1.JSON{Raw: []byte(`"0s"`)}
	disruption.Properties["consolidateAfter"] = delay
	reason := disruption.Properties["budgets"].Items.Schema.Properties["reasons"].Items.Schema
	reason.Enum = append(reason.Enum, apiextv1.JSON{Raw: []byte(`"Unhealthy"`)})
	spec.Properties["disruption"] = disruption
	return pool
}

var kinds = map[string]struct{ theirs, ours definition }{
	"NodeOverlay": {define(apis.NodeOverlayCRD, &karpv1alpha1.NodeOverlay{}),
		define(crds.NodeOverlay, &v1alpha1.NodeOverlay{})},
	"NodePool":  {as115(define(apis.NodePoolCRD, &karpv1.NodePool{})), define(crds.NodePool, &v1.NodePool{})},
	"NodeClaim": {define(apis.NodeClaimCRD, &karpv1.NodeClaim{}), define(crds.NodeClaim, &v1.NodeClaim{})},
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
