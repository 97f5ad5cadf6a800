// A provider in miniature: Karpenter's fake one, with overlays.
package main

import (
	"context"
	"fmt"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/fake"

	"github.com/crdsmith/crdsmith/karpenter"
)

func main() {
	overlays := karpenter.Decorate(fake.NewCloudProvider(), karpenter.WithStartupWait(1))
	var provider cloudprovider.CloudProvider = overlays
	_, err := provider.GetInstanceTypes(context.Background(), &karpv1.NodePool{})
	fmt.Println("waits for the controller:", cloudprovider.IsUnevaluatedNodePoolError(err))
}
