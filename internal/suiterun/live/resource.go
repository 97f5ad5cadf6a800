package live

import (
	"context"
	"fmt"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/crdsmith/crdsmith/crdtest/table"
)

// For returns a client for a suite's kind, whose CRD must be installed.
//
// A version that is not the stored one would be pruned by the other's schema on
// its way to etcd. It gets a copy of the CRD to itself, in a group of its own.
func For(ctx context.Context, config *rest.Config, suite *table.Suite) (*Client, error) {
	gv, err := schema.ParseGroupVersion(suite.APIVersion)
	if err != nil {
		return nil, err
	}
	resource := gv.WithResource(suite.Plural)
	client, err := clientset.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	name := resource.GroupResource().String()
	crd, err := client.ApiextensionsV1().CustomResourceDefinitions().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("finding the CRD of %s: %w", suite.Kind, err)
	}
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextv1.CustomResourceDefinitionVersion) bool {
		return v.Name == gv.Version && v.Served
	})
	if i < 0 {
		return nil, fmt.Errorf("CRD %s does not serve %s", crd.Name, gv.Version)
	}
	if version := crd.Spec.Versions[i]; !version.Storage {
		alone := onItsOwn(crd, version)
		options := envtest.CRDInstallOptions{CRDs: []*apiextv1.CustomResourceDefinition{alone}}
		if _, err := envtest.InstallCRDs(config, options); err != nil {
			return nil, fmt.Errorf("installing %s of %s on its own: %w", gv.Version, crd.Name, err)
		}
		resource.Group = alone.Spec.Group
	}
	c, err := NewClient(config, resource, suite.Namespaced)
	if err != nil {
		return nil, err
	}
	c.CRD = crd
	return c, nil
}

// onItsOwn returns a CRD that stores one version of crd, in a group such as v1alpha1.example.com.
func onItsOwn(
	crd *apiextv1.CustomResourceDefinition, version apiextv1.CustomResourceDefinitionVersion,
) *apiextv1.CustomResourceDefinition {
	version.Storage = true
	spec := crd.Spec
	spec.Group = version.Name + "." + spec.Group
	spec.Versions = []apiextv1.CustomResourceDefinitionVersion{version}
	spec.Conversion = nil
	return &apiextv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: spec.Names.Plural + "." + spec.Group, Annotations: crd.Annotations},
		Spec:       spec,
	}
}
