package karpenter

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/crds"
)

// Each test here is a fault that users of Karpenter's overlays met in production.

func onePool(provider cloudprovider.CloudProvider, overlays ...*v1alpha1.NodeOverlay) world {
	return world{provider: provider, pools: []*karpv1.NodePool{newPool("default")}, overlays: overlays}
}

func TestMemoryDoesNotGrowWithPoolsTimesTypes(t *testing.T) {
	g := gomega.NewWithT(t)
	growth := func(types int) int64 {
		provider := newCatalogCloud(syntheticCatalog(types))
		with := func(pools int) int64 {
			s := world{provider, benchPools(pools), benchOverlays(provider, 10)}.crdsmith()
			return retained(s, func() { s.evaluated(t) })
		}
		with(1)                   // fills the libraries' own caches
		return with(44) - with(4) // the pools have four sets of labels
	}
	// The objects of 40 more pools take the same room in both. One pointer for each pool and type would be 316 kB.
	g.Expect(growth(1000) - growth(10)).To(gomega.BeNumerically("<", 100_000))
}

func TestReadsBeforeTheFirstEvaluation(t *testing.T) {
	g := gomega.NewWithT(t)
	w := onePool(offer(machine("small", 2)), newOverlay("a", 0, "+1"))
	expired, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	for ctx, wait := range map[context.Context]time.Duration{t.Context(): time.Millisecond, expired: time.Hour} {
		_, err := w.crdsmith(WithStartupWait(wait)).decorated.GetInstanceTypes(ctx, w.pools[0])
		g.Expect(err).To(gomega.MatchError(cloudprovider.IsUnevaluatedNodePoolError, "unevaluated"))
		g.Expect(err).NotTo(gomega.MatchError(context.DeadlineExceeded))
	}

	s, read := w.crdsmith(WithStartupWait(time.Hour)), make(chan []*cloudprovider.InstanceType)
	go func() { read <- s.read(0) }()
	s.evaluated(t)
	expectType(t, (<-read)[0], "[3* 2*] []")
}

func TestBrokenPoolAffectsOnlyItself(t *testing.T) {
	g := gomega.NewWithT(t)
	provider, broken := offer(), errors.New("no node class")
	var failure error
	provider.types = func(pool *karpv1.NodePool) ([]*cloudprovider.InstanceType, error) {
		switch pool.Name {
		case "flaky":
			return []*cloudprovider.InstanceType{machine("rare", 4)}, failure
		case "foreign":
			return nil, errors.New("not ours")
		default:
			return []*cloudprovider.InstanceType{machine("small", 2)}, nil
		}
	}
	w := world{provider, []*karpv1.NodePool{newPool("good"), newPool("flaky"), newPool("foreign")},
		[]*v1alpha1.NodeOverlay{newOverlay("a", 0, "+1")}}
	w.pools[2].Spec.Template.Spec.NodeClassRef.Kind = "AnotherProvidersClass"
	s := w.crdsmith().evaluated(t)

	failure = broken
	check(t, s.client.Create(s.ctx, newOverlay("b", 10, "+2")))
	g.Expect(s.reconcile()).To(gomega.MatchError(broken))
	expectType(t, s.read(0)[0], "[4* 3*] []")
	g.Expect(s.decorated.GetInstanceTypes(s.ctx, w.pools[1])).Error().To(gomega.MatchError(broken))
	g.Expect(*s.status("b").MatchedNodePools).To(gomega.BeEquivalentTo(2), "the broken one keeps its last good types")
}

func TestFailingStatusWriteStopsNothingElse(t *testing.T) {
	g := gomega.NewWithT(t)
	w := onePool(offer(machine("small", 2)), newOverlay("a", 0, "+1"), newOverlay("b", 0, "+2"),
		newOverlay("c", 0, fuse+"=1"))
	s := w.crdsmith()
	healthy := s.client
	s.client = interceptor.NewClient(healthy, interceptor.Funcs{
		SubResourcePatch: func(ctx context.Context, c client.Client, _ string, o client.Object, p client.Patch,
			_ ...client.SubResourcePatchOption) error {
			if o.GetName() == "a" {
				return errors.New("etcd is slow")
			}
			return c.Status().Patch(ctx, o, p)
		},
	})
	g.Expect(s.reconcile()).To(gomega.MatchError(gomega.ContainSubstring("etcd is slow")))
	g.Expect(meta.IsStatusConditionTrue(s.status("c").Conditions, v1alpha1.ConditionTypeReady)).To(gomega.BeTrue())
	expectType(t, s.read(0)[0], "[4* 3*] [smarter-devices/fuse=1]*")

	// A restart finishes the job.
	restarted := w.crdsmith()
	restarted.client = healthy
	g.Expect(restarted.evaluated(t).answer()).To(gomega.Equal(w.crdsmith().evaluated(t).answer()))
}

func TestHigherWeightWinsCapacity(t *testing.T) {
	s := onePool(offer(machine("small", 2)), newOverlay("z", 1, fuse+"=1"),
		newOverlay("a", 10, fuse+"=10")).crdsmith().evaluated(t)
	expectType(t, s.read(0)[0], "[2 1] [smarter-devices/fuse=10]*")
}

func TestSelectsALabelThatThePoolRequires(t *testing.T) {
	w := onePool(offer(machine("small", 2)), newOverlay("a", 0, "+1", "team In red"))
	w.pools = append(w.pools, newPool("other"))
	w.pools[0].Spec.Template.Spec.Requirements = []karpv1.NodeSelectorRequirementWithMinValues{
		{Key: "team", Operator: corev1.NodeSelectorOpIn, Values: []string{"red"}},
	}
	s := w.crdsmith().evaluated(t)
	expectType(t, s.read(0)[0], "[3* 2*] []")
	expectType(t, s.read(1)[0], "[2 1] []")
}

func TestStatusShowsWhereAnOverlayApplies(t *testing.T) {
	g := gomega.NewWithT(t)
	w := onePool(offer(machine("a", 1), machine("b", 1), machine("c", 1)),
		newOverlay("spot", 0, "+1", "karpenter.sh/capacity-type In spot"), newOverlay("typo", 0, "+1",
			"node.kubernetes.io/instance-type In d"))
	w.pools = append(w.pools, newPool("other"))
	s := w.crdsmith().evaluated(t)
	for name, want := range map[string]string{"spot": "2 3 6 True matches 6 offerings of 3 types in 2 pools",
		"typo": "0 0 0 True matches nothing"} {
		status := s.status(name)
		ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionTypeReady)
		got := fmt.Sprintf("%d %d %d %s %s",
			*status.MatchedNodePools, *status.MatchedInstanceTypes, *status.MatchedOfferings,
			ready.Status, ready.Message)
		g.Expect(got).To(gomega.Equal(want), name)
	}
}

// The adapter names neither DynamicResources nor Overhead, so they stand for the fields that a later Karpenter adds.
func TestCopiesKeepEveryOtherField(t *testing.T) {
	g := gomega.NewWithT(t)
	base := machine("gpu", 2)
	base.DynamicResources.ResourceSliceTemplates = []*cloudprovider.ResourceSliceTemplate{
		{Devices: []cloudprovider.Device{{}}},
	}
	offering := base.Offerings[0]
	offering.ReservationCapacity = 3
	offering.CapacityOverride = resources("cpu", "1")
	offering.OverheadOverride = &cloudprovider.InstanceTypeOverhead{}
	got := onePool(offer(base), newOverlay("a", 0, "+1"),
		newOverlay("b", 0, fuse+"=1")).crdsmith().evaluated(t).read(0)[0]

	overlaid := map[string]bool{"Offerings": true, "Capacity": true, "Price": true}
	for _, pair := range [][2]reflect.Value{
		{reflect.ValueOf(base).Elem(), reflect.ValueOf(got).Elem()},
		{reflect.ValueOf(offering).Elem(), reflect.ValueOf(got.Offerings[0]).Elem()},
	} {
		for field, want := range pair[0].Fields() {
			if !field.IsExported() {
				continue
			}
			g.Expect(want.IsZero()).To(gomega.BeFalse(), "the fixture must set %s", field.Name)
			same := reflect.DeepEqual(want.Interface(), pair[1].FieldByIndex(field.Index).Interface())
			g.Expect(same).To(gomega.Equal(!overlaid[field.Name]), field.Name)
		}
	}
}

func TestCreateSeesWhatTheSchedulerSaw(t *testing.T) {
	types := []*cloudprovider.InstanceType{machine("small", 2), machine("large", 4)}
	w := onePool(offer(types...), newOverlay("a", 0, fuse+"=1", "team In red",
		"node.kubernetes.io/instance-type In large"), newOverlay("b", 0, "+1"))
	w.pools[0].Spec.Template.Labels = map[string]string{"team": "red"}
	s := w.crdsmith().evaluated(t)
	for _, labels := range []map[string]string{{karpv1.NodePoolLabelKey: "default"}, {"team": "red"}} {
		claim := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Labels: labels}}
		// A provider passes its own types, some of them, or types that have been through already.
		for _, given := range [][]*cloudprovider.InstanceType{types, types[1:], s.read(0)} {
			got := must(s.decorated.(*Provider).ApplyToClaim(s.ctx, claim, given))
			expectType(t, got[len(got)-1], "[5* 3*] [smarter-devices/fuse=1]*")
		}
	}
}

func TestPriceFieldsGiveTheirUnit(t *testing.T) {
	g := gomega.NewWithT(t)
	var crd apiextv1.CustomResourceDefinition
	check(t, yaml.Unmarshal(crds.NodeOverlay, &crd))
	for _, name := range []string{"price", "priceAdjustment"} {
		description := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties[name].Description
		g.Expect(description).To(gomega.MatchRegexp("dollars.*hour"), name)
	}
}
