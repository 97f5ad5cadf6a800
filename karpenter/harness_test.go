package karpenter

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	fakeclient "sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	karpv1alpha1 "sigs.k8s.io/karpenter/pkg/apis/v1alpha1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/fake"
	stockdecorator "sigs.k8s.io/karpenter/pkg/cloudprovider/overlay"
	stockcontroller "sigs.k8s.io/karpenter/pkg/controllers/nodeoverlay"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/test"

	v1 "github.com/crdsmith/crdsmith/apis/karpenter/v1"
	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
)

const fuse = "smarter-devices/fuse"

func init() { log.SetLogger(logr.Discard()) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// recast moves an object between two Go types of one kind.
func recast[T any](from client.Object) *T {
	to := new(T)
	return must(to, json.Unmarshal(must(json.Marshal(from)), to))
}

// cloud is a provider whose types come from a function.
type cloud struct {
	*fake.CloudProvider
	types func(*karpv1.NodePool) ([]*cloudprovider.InstanceType, error)
}

func (c *cloud) GetInstanceTypes(_ context.Context, pool *karpv1.NodePool) ([]*cloudprovider.InstanceType, error) {
	return c.types(pool)
}

// offer returns a provider that gives every pool the very same objects.
func offer(types ...*cloudprovider.InstanceType) *cloud {
	return &cloud{
		fake.NewCloudProvider(), func(*karpv1.NodePool) ([]*cloudprovider.InstanceType, error) { return types, nil },
	}
}

// machine has an on-demand offering at the price, and then a spot one at half of it.
func machine(name string, price float64) *cloudprovider.InstanceType {
	it := &cloudprovider.InstanceType{
		Name: name,
		Requirements: scheduling.NewLabelRequirements(map[string]string{
			corev1.LabelInstanceTypeStable: name, corev1.LabelArchStable: "amd64",
			corev1.LabelOSStable: "linux", corev1.LabelTopologyZone: "a",
		}),
		Capacity: resources("cpu", "4", "memory", "8Gi", "pods", "10"),
		Overhead: &cloudprovider.InstanceTypeOverhead{},
	}
	capacityTypes := []string{karpv1.CapacityTypeOnDemand, karpv1.CapacityTypeSpot}
	it.Requirements.Add(scheduling.NewRequirement(karpv1.CapacityTypeLabelKey, corev1.NodeSelectorOpIn,
		capacityTypes...))
	for i, capacityType := range capacityTypes {
		it.Offerings = append(it.Offerings, &cloudprovider.Offering{
			Requirements: scheduling.NewLabelRequirements(map[string]string{karpv1.CapacityTypeLabelKey: capacityType,
				corev1.LabelTopologyZone: "a"}),
			Price:     price / float64(i+1),
			Available: true,
		})
	}
	return it
}

func resources(pairs ...string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for pair := range slices.Chunk(pairs, 2) {
		list[corev1.ResourceName(pair[0])] = resource.MustParse(pair[1])
	}
	return list
}

func newPool(name string) *karpv1.NodePool {
	return test.NodePool(karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name}})
}

// newOverlay takes an effect, which is a price adjustment or "resource=amount",
// and requirements written as "key Operator value...".
func newOverlay(name string, weight int32, effect string, requirements ...string) *v1alpha1.NodeOverlay {
	o := &v1alpha1.NodeOverlay{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if weight > 0 {
		o.Spec.Weight = &weight
	}
	if resourceName, amount, ok := strings.Cut(effect, "="); ok {
		o.Spec.Capacity = resources(resourceName, amount)
	} else {
		o.Spec.PriceAdjustment = &effect
	}
	o.Spec.Requirements = []v1alpha1.NodeSelectorRequirement{}
	for _, line := range requirements {
		words := strings.Fields(line)
		o.Spec.Requirements = append(o.Spec.Requirements,
			v1alpha1.NodeSelectorRequirement{Key: words[0], Operator: corev1.NodeSelectorOperator(words[1]),
				Values: words[2:]})
	}
	return o
}

// ourScheme is apart from the global one, where Karpenter has put its own types for the same kinds.
func ourScheme() *runtime.Scheme {
	s := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(v1.AddToScheme, v1alpha1.AddToScheme)
	return must(s, builder.AddToScheme(s))
}

// world is what both implementations are given.
type world struct {
	provider cloudprovider.CloudProvider
	pools    []*karpv1.NodePool
	overlays []*v1alpha1.NodeOverlay
}

// side is one implementation's controller and decorator, over an in-memory cluster of its own.
type side struct {
	world
	ctx       context.Context
	client    client.WithWatch
	decorated cloudprovider.CloudProvider
	reconcile func() error
	// empty returns an overlay of the Go type that the cluster holds.
	empty func() client.Object
}

func withGate(on bool) context.Context {
	return options.ToContext(context.Background(),
		test.Options(test.OptionsFields{FeatureGates: test.FeatureGates{NodeOverlay: &on}}))
}

func memoryCluster[P, O any, PP interface {
	*P
	client.Object
}, PO interface {
	*O
	client.Object
}](w world, s *runtime.Scheme) client.WithWatch {
	// The default tracker would spend most of a reconcile on managed fields.
	b := fakeclient.NewClientBuilder().WithScheme(s).WithStatusSubresource(PO(new(O))).
		WithObjectTracker(clienttesting.NewObjectTracker(s, serializer.NewCodecFactory(s).UniversalDecoder()))
	for _, pool := range w.pools {
		b.WithObjects(PP(recast[P](pool)))
	}
	for _, o := range w.overlays {
		b.WithObjects(PO(recast[O](o)))
	}
	return b.Build()
}

func (w world) crdsmith(opts ...Option) *side {
	p := Decorate(w.provider, opts...)
	s := &side{world: w, ctx: withGate(false), client: memoryCluster[v1.NodePool, v1alpha1.NodeOverlay](w, ourScheme()),
		decorated: p}
	s.reconcile = func() error { return p.controller.Sync(s.ctx, s.client) }
	s.empty = func() client.Object { return &v1alpha1.NodeOverlay{} }
	return s
}

func (w world) karpenter() *side {
	s := &side{world: w, ctx: withGate(true),
		client: memoryCluster[karpv1.NodePool, karpv1alpha1.NodeOverlay](w, scheme.Scheme)}
	store := stockcontroller.NewInstanceTypeStore()
	s.decorated = stockdecorator.Decorate(w.provider, s.client, store)
	s.reconcile = func() error {
		cluster := state.NewCluster(clock.RealClock{}, s.client, s.decorated)
		_, err := stockcontroller.NewController(clock.RealClock{}, s.client, w.provider, store, cluster).
			Reconcile(s.ctx, reconcile.Request{})
		return err
	}
	s.empty = func() client.Object { return &karpv1alpha1.NodeOverlay{} }
	return s
}

func (s *side) evaluated(tb testing.TB) *side {
	tb.Helper()
	check(tb, s.reconcile())
	return s
}

func (s *side) read(pool int) []*cloudprovider.InstanceType {
	return must(s.decorated.GetInstanceTypes(s.ctx, s.pools[pool]))
}

func (s *side) status(name string) v1alpha1.NodeOverlayStatus {
	stored := s.empty()
	return recast[v1alpha1.NodeOverlay](must(stored, s.client.Get(s.ctx, client.ObjectKey{Name: name}, stored))).Status
}

// answer is all that a user can observe: each overlay's reason, and each pool's types.
func (s *side) answer() map[string]string {
	lines := map[string]string{}
	for _, o := range s.overlays {
		conditions := s.status(o.Name).Conditions
		if reason := meta.FindStatusCondition(conditions, v1alpha1.ConditionTypeValidationSucceeded).
			Reason; reason != "RuntimeValidation" {
			lines[o.Name] = fmt.Sprint("ready ", meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionTypeReady))
		}
	}
	for i, pool := range s.pools {
		for _, it := range s.read(i) {
			lines[pool.Name+"/"+it.Name] = describe(it)
		}
	}
	return lines
}

// describe lists a type's prices and extended resources. A star marks an overlay flag.
func describe(it *cloudprovider.InstanceType) string {
	star := map[bool]string{true: "*"}
	var words, extended []string
	for _, o := range it.Offerings {
		words = append(words, fmt.Sprint(o.Price)+star[o.IsPriceOverlaid()])
	}
	for name, amount := range it.Capacity {
		if !karpv1.WellKnownResources.Has(name) {
			extended = append(extended, fmt.Sprintf("%s=%d", name, amount.Value()))
		}
	}
	slices.Sort(extended)
	return fmt.Sprint(words, extended) + star[it.IsCapacityOverlayApplied()]
}

func expectType(t *testing.T, it *cloudprovider.InstanceType, want string) {
	t.Helper()
	gomega.NewWithT(t).Expect(describe(it)).To(gomega.Equal(want), it.Name)
}
