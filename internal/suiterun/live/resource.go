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
	crd, err := client.ApiextensionsV1().CustomResourceDefinitions().Get(ctx, resource.GroupResource().String(), metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("finding the CRD of %s: %w", suite.Kind, err)
	}
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextv1.CustomResourceDefinitionVersion) bool { return v.Name == gv.Version && v.Served })
	if i < 0 {
		return nil, fmt.Errorf("CRD %s does not serve %s", crd.Name, gv.Version)
	}
	if !crd.Spec.Versions[i].Storage {
		resource.Group = gv.Version + "." + gv.Group
		alone := &apiextv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{Name: resource.GroupResource().String(), Annotations: crd.Annotations},
			Spec:       crd.Spec,
		}
		alone.Spec.Group, alone.Spec.Versions, alone.Spec.Conversion = resource.Group, crd.Spec.Versions[i:i+1], nil
		alone.Spec.Versions[0].Storage = true
		if _, err := envtest.InstallCRDs(config, envtest.CRDInstallOptions{CRDs: []*apiextv1.CustomResourceDefinition{alone}}); err != nil {
			return nil, fmt.Errorf("installing %s of %s on its own: %w", gv.Version, crd.Name, err)
		}
	}
	return newClient(config, resource, suite.Namespaced)
}
