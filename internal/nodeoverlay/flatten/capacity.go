package flatten

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/overlay"
)

// capacityAt returns the setting that wins each resource of a type.
func capacityAt(views []*evaluation.View, at place) map[corev1.ResourceName]*overlay.Win {
	wins := map[corev1.ResourceName]*overlay.Win{}
	for entry := range views[at.pool].CapacityEntries(at.typ) {
		wins[entry.Key] = entry.Win
	}
	return wins
}

// overlaidAt returns the amounts that overlays set for a type.
func overlaidAt(views []*evaluation.View, at place) corev1.ResourceList {
	amounts, _ := views[at.pool].Capacity(at.typ, nil)
	return amounts
}

// capacity returns the layers that set capacity. Capacity does not stack, so each overlay stays as it is, in its order.
func (c *compiler) capacity() ([]layer, error) {
	// A type's first offering stands for it.
	wanted := map[place]map[corev1.ResourceName]*overlay.Win{}
	for p, view := range c.views {
		for t, typ := range view.Pool.Types {
			if len(typ.Offerings) > 0 {
				wanted[place{p, t, 0}] = capacityAt(c.views, place{p, t, 0})
			}
		}
	}
	all := c.index(sortedPlaces(wanted))
	layers, err := c.withoutOverreach(c.capacityAsWritten(wanted), wanted)
	if err != nil {
		return nil, err
	}
	for round := 1; ; round++ {
		views, err := c.judge(layers)
		if err != nil {
			return nil, err
		}
		wrong := slices.DeleteFunc(slices.Clone(all.places), func(at place) bool {
			return maps.EqualFunc(overlaidAt(c.views, at), overlaidAt(views, at), resource.Quantity.Equal)
		})
		if len(wrong) == 0 {
			return layers, nil
		}
		if round > 1 {
			return nil, c.cannotSelect("capacity", wrong[0])
		}
		layers = append(c.pinCapacity(wrong, all, wanted), layers...)
	}
}

// capacityAsWritten returns a layer for each overlay that wins some resource.
func (c *compiler) capacityAsWritten(wanted map[place]map[corev1.ResourceName]*overlay.Win) []layer {
	winners := sets.New[int]()
	for _, wins := range wanted {
		for _, win := range wins {
			winners.Insert(win.Index)
		}
	}
	var layers []layer
	for _, result := range c.source.Results() {
		if !winners.Has(result.Index) {
			continue
		}
		requirements, possible := c.forStock(c.source.Overlays[result.Index].Requirements)
		if possible {
			layers = append(layers,
				layer{c.plainCapacity(result.Index, requirements, c.source.Effects[result.Index].Capacity)})
		}
	}
	return layers
}

func (c *compiler) plainCapacity(index int, requirements []overlay.Requirement, capacity corev1.ResourceList) plain {
	source := c.source.Overlays[index]
	p := plain{
		name: source.Name, origin: "the capacity of " + source.Name, sources: []string{source.Name},
		requirements: requirements, capacity: capacity,
	}
	isPrice := func(s overlay.Setting) bool { return s.Slot.Scope == overlay.PerOffering }
	if slices.ContainsFunc(source.Settings, isPrice) {
		p.name += "-capacity"
	}
	return p
}

// withoutOverreach drops each layer, of one overlay, that gives a
// resource to a type which should not have it. No overlay on top could take that away.
func (c *compiler) withoutOverreach(
	layers []layer, wanted map[place]map[corev1.ResourceName]*overlay.Win,
) ([]layer, error) {
	for {
		views, err := c.judge(layers)
		if err != nil {
			return nil, err
		}
		overreaching := sets.New[int]()
		for at := range wanted {
			for name, win := range capacityAt(views, at) {
				if wanted[at][name] == nil {
					overreaching.Insert(win.Index)
				}
			}
		}
		if len(overreaching) == 0 {
			return layers, nil
		}
		for _, i := range slices.Backward(sets.List(overreaching)) {
			layers = slices.Delete(layers, i, i+1)
		}
	}
}

// pinCapacity gives the targets their resources by overlays that name them.
func (c *compiler) pinCapacity(
	targets []place, candidates placeIndex, wanted map[place]map[corev1.ResourceName]*overlay.Win,
) []layer {
	resources := sets.New[corev1.ResourceName]()
	for _, at := range targets {
		resources.Insert(slices.Collect(maps.Keys(wanted[at]))...)
	}
	var pins []pin
	for _, name := range sets.List(resources) {
		for _, members := range split(targets, func(at place) *overlay.Win { return wanted[at][name] }) {
			win := wanted[members[0]][name]
			if win == nil {
				continue
			}
			amount := corev1.ResourceList{name: c.source.Effects[win.Index].Capacity[name]}
			others := candidates.near(members, func(at place) bool { return wanted[at][name] != win })
			for _, s := range c.selectors(members, others, overlay.PerType) {
				pins = append(pins, pin{c.plainCapacity(win.Index, s.requirements, amount), s.loose})
			}
		}
	}
	return pack(pins)
}
