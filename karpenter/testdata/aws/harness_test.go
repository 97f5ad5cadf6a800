// Package overlaytest runs in a copy of AWS's provider that has the adapter
// wired in. All of AWS is that provider's fakes, and the apiserver is on loopback.
package overlaytest

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/awslabs/operatorpkg/object"
	"github.com/awslabs/operatorpkg/status"
	"github.com/go-logr/logr"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/metrics"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	coreoptions "sigs.k8s.io/karpenter/pkg/operator/options"
	coretest "sigs.k8s.io/karpenter/pkg/test"

	"github.com/aws/karpenter-provider-aws/pkg/apis"
	"github.com/aws/karpenter-provider-aws/pkg/cloudprovider"
	"github.com/aws/karpenter-provider-aws/pkg/operator/options"
	"github.com/aws/karpenter-provider-aws/pkg/test"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/karpenter"
)

// unpriced is a type that EC2 offers and no price list has.
const unpriced = "z9.large"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// provider is AWS's provider with the adapter, one node class and one pool of on-demand nodes.
type provider struct {
	*karpenter.Provider
	ctx         context.Context
	client      client.Client
	aws         *test.Environment
	pool        *karpv1.NodePool
	cluster     *state.Cluster
	provisioner *provisioning.Provisioner
}

func start(t *testing.T) *provider {
	g := gomega.NewWithT(t)
	log.SetLogger(logr.Discard())
	gomega.SetDefaultEventuallyTimeout(2 * time.Minute)
	gomega.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	server := must(crdtest.Start())
	t.Cleanup(func() { g.Expect(server.Stop()).To(gomega.Succeed()) })
	must(envtest.InstallCRDs(server.Config, envtest.CRDInstallOptions{CRDs: apis.CRDs, MaxTime: time.Minute}))

	p := &provider{client: must(client.New(server.Config, client.Options{}))}
	p.ctx = options.ToContext(coreoptions.ToContext(t.Context(), coretest.Options()), test.Options())
	g.Expect(coreoptions.FromContext(p.ctx).FeatureGates.NodeOverlay).To(gomega.BeFalse())
	p.aws = test.NewEnvironment(p.ctx, &coretest.Environment{
		Client: p.client, KubernetesInterface: must(kubernetes.NewForConfig(server.Config)),
	})
	p.offerTypes(t)
	p.createPool(t)

	// As in the edited main.
	recorder := events.NewRecorder(&record.FakeRecorder{})
	plain := cloudprovider.New(p.aws.InstanceTypesProvider, p.aws.InstanceProvider, recorder, p.client,
		p.aws.AMIProvider, p.aws.SecurityGroupProvider, p.aws.CapacityReservationProvider,
		p.aws.PlacementGroupProvider, p.aws.InstanceTypeStore, new("bundle"))
	p.Provider = karpenter.Decorate(metrics.Decorate(plain), karpenter.WithStartupWait(2*time.Minute))
	plain.SetOverlays(p.Provider)
	p.cluster = state.NewCluster(clock.RealClock{}, p.client, p.Provider)
	p.provisioner = provisioning.NewProvisioner(p.client, recorder, p.Provider, p.cluster, clock.RealClock{}, nil, nil)

	mgr := must(manager.New(server.Config, manager.Options{
		Metrics:     metricsserver.Options{BindAddress: "0"},
		BaseContext: func() context.Context { return context.WithoutCancel(p.ctx) },
	}))
	g.Expect(p.Controller(p.cluster).Register(p.ctx, mgr)).To(gomega.Succeed())
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(p.ctx) }()
	t.Cleanup(func() { g.Expect(<-stopped).To(gomega.Succeed()) })
	return p
}

// offerTypes has the fake EC2 offer, in three zones, the types in the gzipped file that
// EC2_INSTANCE_TYPES names or else its own few, and a twin of m5.large without a price.
func (p *provider) offerTypes(t *testing.T) {
	g := gomega.NewWithT(t)
	described := *must(p.aws.EC2API.DescribeInstanceTypes(p.ctx, nil))
	if path := os.Getenv("EC2_INSTANCE_TYPES"); path != "" {
		file := must(os.Open(path))
		defer file.Close()
		described = ec2.DescribeInstanceTypesOutput{}
		g.Expect(json.NewDecoder(must(gzip.NewReader(file))).Decode(&described)).To(gomega.Succeed())
	}
	isM5 := func(info ec2types.InstanceTypeInfo) bool { return info.InstanceType == "m5.large" }
	twin := described.InstanceTypes[slices.IndexFunc(described.InstanceTypes, isM5)]
	twin.InstanceType = unpriced
	described.InstanceTypes = append(slices.Clip(described.InstanceTypes), twin)
	t.Logf("EC2 offers %d types", len(described.InstanceTypes))

	var offered ec2.DescribeInstanceTypeOfferingsOutput
	for _, info := range described.InstanceTypes {
		for _, zone := range []string{"test-zone-1a", "test-zone-1b", "test-zone-1c"} {
			offering := ec2types.InstanceTypeOffering{InstanceType: info.InstanceType, Location: &zone}
			offered.InstanceTypeOfferings = append(offered.InstanceTypeOfferings, offering)
		}
	}
	p.aws.EC2API.DescribeInstanceTypesOutput.Set(&described)
	p.aws.EC2API.DescribeInstanceTypeOfferingsOutput.Set(&offered)
	g.Expect(p.aws.InstanceTypesProvider.UpdateInstanceTypes(p.ctx)).To(gomega.Succeed())
	g.Expect(p.aws.InstanceTypesProvider.UpdateInstanceTypeOfferings(p.ctx)).To(gomega.Succeed())
}

func (p *provider) createPool(t *testing.T) {
	g := gomega.NewWithT(t)
	class := test.EC2NodeClass()
	resolved := class.Status
	g.Expect(p.client.Create(p.ctx, class)).To(gomega.Succeed())
	class.Status = resolved
	class.StatusConditions().SetTrue(status.ConditionReady)
	g.Expect(p.client.Status().Update(p.ctx, class)).To(gomega.Succeed())
	must(p.aws.SubnetProvider.List(p.ctx, class)) // as the node class's controller would

	p.pool = coretest.NodePool(karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "default"}})
	kind := object.GVK(class)
	p.pool.Spec.Template.Spec.NodeClassRef = &karpv1.NodeClassReference{
		Group: kind.Group, Kind: kind.Kind, Name: class.Name,
	}
	p.pool.Spec.Template.Spec.Requirements = []karpv1.NodeSelectorRequirementWithMinValues{
		{Key: karpv1.CapacityTypeLabelKey, Operator: corev1.NodeSelectorOpIn, Values: []string{"on-demand"}},
	}
	g.Expect(p.client.Create(p.ctx, p.pool)).To(gomega.Succeed())
	p.pool.StatusConditions().SetTrue(karpv1.ConditionTypeValidationSucceeded)
	p.pool.StatusConditions().SetTrue(karpv1.ConditionTypeNodeClassReady)
	p.pool.StatusConditions().SetTrue(status.ConditionReady)
	g.Expect(p.client.Status().Update(p.ctx, p.pool)).To(gomega.Succeed())
}
