// Package flatten compiles NodeOverlays into plain ones, which stock
// Karpenter accepts without conflict and which give the same prices and capacity on a catalog.
//
// Each offering has a combination: the overlay that wins its price, and those that stack on it. A combination becomes
// one overlay with the requirements of all its members, at a weight above the combinations that it contains. Take a
// discount of -10% for on-demand, and a stacked tax of +3% for everything:
//
//	weight 2   discount-and-tax   on-demand    -7.3%
//	weight 1   tax                everything   +3%
//
// Had the tax been an amount, no one adjustment would do for both. The combination then gets a fixed price for each
// base price, on the instance types that have it.
//
// The result is judged as stock Karpenter would judge it. Where that reads requirements otherwise than we do, the
// offerings that come out wrong get overlays of their own on top, which name them outright.
package flatten

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/vocabulary"
	"github.com/crdsmith/crdsmith/overlay"
)

const (
	// maxWeight is the highest weight that Karpenter's CRD admits.
	maxWeight = 10000
	// maxRounds bounds how often the result is judged and mended. A mend can need one of its own.
	maxRounds = 5
	// maxName keeps the name of a long combination readable.
	maxName = 100
)

// The label of every plain overlay, by which kubectl apply --prune can remove those of an earlier run.
const (
	LabelKey   = "app.kubernetes.io/managed-by"
	LabelValue = "kubectl-overlay"
)

// Overlay is one plain overlay.
type Overlay struct {
	Object *v1alpha1.NodeOverlay
	// Sources names the overlays that it stands for, and Origin says in words how.
	Sources []string
	Origin  string
	// Fixed reports that it holds for one base price only, and goes stale when the provider's price moves.
	Fixed bool
}

// plain is an overlay that has no weight yet, and whose name may be taken.
type plain struct {
	name, origin string
	sources      []string
	requirements []overlay.Requirement
	// price is nil for an overlay that sets capacity.
	price    *v1alpha1.PriceChange
	capacity corev1.ResourceList
	fixed    bool
}

// layer holds overlays that cannot match the same offering, and so share a weight. Lists of layers start at the top.
type layer []plain

type compiler struct {
	source *evaluation.Evaluation
	// views has the wanted prices and capacity, for each of the source's pools.
	views []*evaluation.View
	known vocabulary.Vocabulary
	// unpriced has the instance types for which AWS's provider lacks a price.
	unpriced sets.Set[string]
}

// Compile flattens the accepted overlays of an evaluation with a catalog. The result starts at the highest weight.
func Compile(source *evaluation.Evaluation) ([]Overlay, error) {
	c := &compiler{source: source, known: vocabulary.Of(source.Input()), unpriced: sets.New[string]()}
	for _, pool := range source.Pools {
		c.views = append(c.views, source.View(pool))
	}
	for _, entry := range source.Catalog.Entries() {
		if source.Catalog.AWS != nil && evaluation.LacksPrices(&entry) {
			c.unpriced.Insert(entry.Name)
		}
	}
	prices, priceErr := c.prices()
	capacity, capacityErr := c.capacity()
	if err := errors.Join(priceErr, capacityErr); err != nil {
		return nil, err
	}
	// Price and capacity never conflict with each other, so each counts its weights from 1.
	names := sets.New[string]()
	return slices.Concat(finish(prices, names), finish(capacity, names)), nil
}

// finish gives each overlay its weight, and a name that is not among those taken.
func finish(layers []layer, taken sets.Set[string]) []Overlay {
	var overlays []Overlay
	for i, l := range layers {
		for _, p := range l {
			name := shorten(p.name)
			for n := 2; taken.Has(name); n++ {
				name = fmt.Sprint(shorten(p.name), "-", n)
			}
			taken.Insert(name)
			overlays = append(overlays, Overlay{p.object(name, int32(len(layers)-i)), p.sources, p.origin, p.fixed})
		}
	}
	return overlays
}

func shorten(name string) string {
	if len(name) <= maxName {
		return name
	}
	return fmt.Sprintf("%s-%08x", strings.TrimRight(name[:maxName-9], "-."), crc32.ChecksumIEEE([]byte(name)))
}

func (p plain) object(name string, weight int32) *v1alpha1.NodeOverlay {
	spec := v1alpha1.NodeOverlaySpec{Weight: &weight, Capacity: p.capacity}
	spec.Requirements = make([]v1alpha1.NodeSelectorRequirement, len(p.requirements))
	for i, r := range p.requirements {
		operator := corev1.NodeSelectorOperator(r.Operator)
		spec.Requirements[i] = v1alpha1.NodeSelectorRequirement{Key: r.Key, Operator: operator, Values: r.Values}
	}
	switch {
	case p.price == nil:
	case p.price.Op == v1alpha1.PriceSet:
		spec.Price = new(p.price.String())
	default:
		spec.PriceAdjustment = new(p.price.String())
	}
	return &v1alpha1.NodeOverlay{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "NodeOverlay"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{LabelKey: LabelValue}},
		Spec:       spec,
	}
}

// judge returns what stock Karpenter makes of some layers, in each pool. An overlay's index counts through all layers.
func (c *compiler) judge(layers []layer) ([]*evaluation.View, error) {
	if len(layers) > maxWeight {
		return nil, fmt.Errorf("the plain overlays need %d weights, and Karpenter has %d", len(layers), maxWeight)
	}
	setup := evaluation.Setup{Rules: c.source.Rules, Pools: c.source.Pools, Catalog: c.source.Catalog, Stock: true}
	for _, o := range finish(layers, sets.New[string]()) {
		setup.Add(o.Object)
	}
	judged := evaluation.New(setup)
	for _, result := range judged.Results() {
		if result.State != overlay.Accepted {
			return nil, fmt.Errorf("stock Karpenter would refuse the plain overlay %s: %s", result.Name,
				result.Message())
		}
	}
	views := make([]*evaluation.View, len(judged.Pools))
	for i, pool := range judged.Pools {
		views[i] = judged.View(pool)
	}
	return views, nil
}

func (c *compiler) cannotSelect(what string, at place) error {
	pool := c.source.Pools[at.pool]
	typ := pool.Types[at.typ]
	return fmt.Errorf("no plain overlay can give %s (%s) in pool %s its %s: no label that an overlay "+
		"may select on tells it from another offering", typ.Name, typ.Offerings[at.offering], pool.Name, what)
}
