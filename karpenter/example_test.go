package karpenter_test

import (
	kwok "sigs.k8s.io/karpenter/kwok/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator"

	"github.com/crdsmith/crdsmith/karpenter"
)

// The main function of a provider, here Karpenter's simulated one.
func Example() {
	ctx, op := operator.NewOperator()
	types, err := kwok.ConstructInstanceTypes(ctx)
	if err != nil {
		panic(err)
	}
	provider := kwok.NewCloudProvider(ctx, op.GetClient(), types)

	cloudProvider := karpenter.Decorate(provider)
	cluster := state.NewCluster(op.Clock, op.GetClient(), cloudProvider)
	op.WithControllers(ctx, cloudProvider.Controller(cluster))
	op.WithControllers(ctx, controllers.NewControllers(
		ctx, op.Manager, op.Clock, op.GetClient(), op.EventRecorder,
		cloudProvider, provider, cluster, op.InstanceTypeStore,
	)...).Start(ctx)
}
