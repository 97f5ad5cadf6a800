// Package karpenter runs crdsmith's overlay controller and hooks inside a
// Karpenter provider, in place of Karpenter's own:
//
//	overlays := karpenter.Decorate(provider)
//	cluster := state.NewCluster(op.Clock, op.GetClient(), overlays)
//	op.WithControllers(ctx, overlays.Controller(cluster))
//
// Karpenter's NodeOverlay feature gate must be off.
package karpenter

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/awslabs/operatorpkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	nodepoolutils "sigs.k8s.io/karpenter/pkg/utils/nodepool"

	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay"
	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay/reconciler"
	"github.com/crdsmith/crdsmith/overlay"
	overlaycontroller "github.com/crdsmith/crdsmith/overlay/controller"
	"github.com/crdsmith/crdsmith/tolerant"
)

// Provider is a CloudProvider whose instance types have the NodeOverlays applied.
type Provider struct {
	// CloudProvider is the provider that was decorated. Its types have no overlays.
	cloudprovider.CloudProvider

	controller *overlaycontroller.Controller[nodeoverlay.Effects]
	types      typeCache
	cluster    atomic.Pointer[state.Cluster]
}

// An Option changes a default of [Decorate].
type Option func(*settings)

type settings struct{ interval, wait time.Duration }

// WithInterval sets how often the provider is asked for its types when nothing
// else happens. The default is 5 minutes.
func WithInterval(d time.Duration) Option { return func(s *settings) { s.interval = d } }

// WithStartupWait sets how long reads wait for the first evaluation. The default is 5 seconds.
func WithStartupWait(d time.Duration) Option { return func(s *settings) { s.wait = d } }

// Decorate wraps a provider. It reads Karpenter's tables of labels, values and
// resources, so call it after the provider has added its own to them.
func Decorate(provider cloudprovider.CloudProvider, opts ...Option) *Provider {
	s := settings{interval: 5 * time.Minute}
	for _, opt := range opts {
		opt(&s)
	}
	p := &Provider{CloudProvider: provider, types: typeCache{trustFor: s.interval}}
	config := overlaycontroller.Options{
		Rules:      currentRules(),
		Source:     p.list,
		Interval:   s.interval,
		Wait:       s.wait,
		OnEvaluate: p.types.endEvaluation,
		OnChange: func() {
			if cluster := p.cluster.Load(); cluster != nil {
				cluster.MarkUnconsolidated()
			}
		},
	}
	for _, class := range provider.GetSupportedNodeClasses() {
		config.Watches = append(config.Watches, class)
	}
	p.controller = reconciler.New(config)
	return p
}

// Controller returns the overlay controller, for the operator's WithControllers.
// It evaluates on every replica and writes status on the leader. Each change to
// the overlays in force marks cluster unconsolidated.
func (p *Provider) Controller(cluster *state.Cluster) controller.Controller {
	p.cluster.Store(cluster)
	return registration{p}
}

type registration struct{ *Provider }

func (r registration) Register(ctx context.Context, mgr manager.Manager) error {
	if options.FromContext(ctx).FeatureGates.NodeOverlay {
		return errors.New("the NodeOverlay feature gate is on, so two controllers would write each overlay's status: " +
			"set FEATURE_GATES to include NodeOverlay=false")
	}
	return r.controller.SetupWithManager(mgr)
}

// GetInstanceTypes returns the provider's types for a pool, with the overlays
// applied. The list is the caller's own. Types and offerings that no overlay
// changes are the provider's, so the caller must change none.
//
// Before the first evaluation it waits briefly, and then returns a
// [cloudprovider.UnevaluatedNodePoolError].
func (p *Provider) GetInstanceTypes(
	ctx context.Context, nodePool *karpv1.NodePool,
) ([]*cloudprovider.InstanceType, error) {
	types, err := p.CloudProvider.GetInstanceTypes(ctx, nodePool)
	if err != nil {
		return nil, err
	}
	snapshot, err := p.snapshot(ctx, nodePool.Name)
	if err != nil {
		return nil, err
	}
	r := newRead(snapshot, poolOf(nodePool))
	overlaid := r.share(types)
	evaluated, wasEvaluated := snapshot.Pool(nodePool.Name)
	if wasEvaluated && (len(evaluated.Types) != len(types) || r.contested()) {
		p.Invalidate()
	}
	return overlaid, nil
}

// Apply returns copies of a pool's types with the overlays applied. The list,
// each type and each offering are the caller's own; their maps are shared.
// An offering that already has a price overlay keeps its price.
// Before the first evaluation it behaves as [Provider.GetInstanceTypes] does.
func (p *Provider) Apply(
	ctx context.Context, nodePool *karpv1.NodePool, types []*cloudprovider.InstanceType,
) ([]*cloudprovider.InstanceType, error) {
	snapshot, err := p.snapshot(ctx, nodePool.Name)
	if err != nil {
		return nil, err
	}
	return newRead(snapshot, poolOf(nodePool)).copyAll(types), nil
}

// ApplyToClaim is [Provider.Apply] for a provider's Create, which must filter and
// rank the same types that the scheduler saw. It finds the pool from the claim's
// label. If there is no such pool, the claim's own labels stand in for the pool's.
func (p *Provider) ApplyToClaim(
	ctx context.Context, claim *karpv1.NodeClaim, types []*cloudprovider.InstanceType,
) ([]*cloudprovider.InstanceType, error) {
	name := claim.Labels[karpv1.NodePoolLabelKey]
	snapshot, err := p.snapshot(ctx, name)
	if err != nil {
		return nil, err
	}
	pool, ok := snapshot.Pool(name)
	if !ok {
		pool = overlay.Pool{Name: name, Labels: claim.Labels}
	}
	return newRead(snapshot, pool).copyAll(types), nil
}

// Invalidate says that the provider's types have changed, so that conflicts and
// counts are judged again. It returns at once. Reads are right without it.
func (p *Provider) Invalidate() {
	p.types.distrusted.Store(true)
	p.controller.Invalidate()
}

func (p *Provider) snapshot(ctx context.Context, pool string) (*nodeoverlay.Snapshot, error) {
	snapshot, err := p.controller.Current(ctx)
	if err != nil {
		// On this error Karpenter skips one pool. On a context's it would give up on all.
		return nil, cloudprovider.NewUnevaluatedNodePoolError(pool)
	}
	return snapshot, nil
}

// list is the controller's view of the provider.
func (p *Provider) list(ctx context.Context, pool overlaycontroller.Pool) ([]*overlay.Type, error) {
	nodePool, err := tolerant.Decode[karpv1.NodePool](pool.Object)
	if err != nil {
		return nil, fmt.Errorf("decoding it into Karpenter's type: %w", err)
	}
	types, err := p.CloudProvider.GetInstanceTypes(ctx, nodePool)
	if err == nil {
		return p.types.convert(types), nil
	}
	if nodePool.Spec.Template.Spec.NodeClassRef != nil && !nodepoolutils.IsManaged(nodePool, p.CloudProvider) {
		return nil, nil // another provider's pool, which no retry would change
	}
	return nil, err
}
