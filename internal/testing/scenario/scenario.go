// Package scenario draws seeded inputs for tests of the overlay engine. They
// use few keys and values, so that overlays often meet.
package scenario

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/overlay"
)

const (
	zone         = karpenterrules.ZoneLabel
	capacityType = karpenterrules.CapacityTypeLabel
	arch         = karpenterrules.ArchLabel
	cpu          = "example.com/cpu"
	disk         = "example.com/disk"
	team         = "example.com/team"
	rack         = "example.com/rack"
)

// Values lists what each key can be in a scenario. The caller may change the result.
func Values() map[string][]string {
	return map[string][]string{
		zone:                     {"a", "b", "c"},
		capacityType:             {"spot", "on-demand"},
		arch:                     {"amd64", "arm64"},
		cpu:                      {"1", "2", "4", "many"},
		disk:                     {"ssd", "hdd", ""},
		team:                     {"red", "blue"},
		rack:                     {"r1", "r2"},
		karpenterrules.PoolLabel: {"pool-0", "pool-1", "pool-2"},
	}
}

// Options shape a scenario.
type Options struct {
	// RepeatOfferingLabels gives a type the values of all its offerings, as Karpenter requires of a provider.
	RepeatOfferingLabels bool
	// Stack makes half of the adjustments with a sign stacked ones.
	Stack bool
}

type source struct {
	*rand.Rand
	values map[string][]string
	// racks gives some offerings a custom label.
	racks bool
}

func pick[T any](s source, from ...T) T { return from[s.IntN(len(from))] }

func (s source) oneIn(n int) bool { return s.IntN(n) == 0 }

func (s source) some(key string) []string {
	values := slices.Clone(s.values[key])
	s.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	return values[:1+s.IntN(2)]
}

// spell now and then writes a key as its alias.
func (s source) spell(key string) string {
	if alias, ok := map[string]string{zone: "failure-domain.beta.kubernetes.io/zone",
		arch: "beta.kubernetes.io/arch"}[key]; ok && s.oneIn(5) {
		return alias
	}
	return key
}

// New returns the scenario for a seed.
func New(seed uint64, opts Options) overlay.Input {
	s := source{rand.New(rand.NewPCG(seed, 0)), Values(), seed%5 == 0}
	in := overlay.Input{Rules: karpenterrules.Default()}
	types := make([]*overlay.Type, pick(s, 1, 3, 6, 12, 40))
	for i := range types {
		types[i] = s.typ(fmt.Sprint("type-", i), opts)
	}
	for i := range 1 + s.IntN(3) {
		in.Pools = append(in.Pools, s.pool(fmt.Sprint("pool-", i), types, opts))
	}
	for i := range 1 + s.IntN(7) {
		o := s.overlay(string(rune('a' + i)))
		if seed%7 == 0 {
			// Crowd one weight with broad overlays of one resource each.
			o.Weight, o.Requirements = 0, o.Requirements[:min(s.IntN(2), len(o.Requirements))]
			o.Settings = []overlay.Setting{s.capacity(pick(s, resources...))}
		}
		in.Overlays = append(in.Overlays, o)
	}
	if opts.Stack {
		for _, o := range in.Overlays {
			s.stackSome(o.Settings)
		}
	}
	return in
}

func (s source) stackSome(settings []overlay.Setting) {
	for i := range settings {
		setting := &settings[i]
		if !strings.ContainsAny(setting.Text, "+-") || s.oneIn(2) {
			continue
		}
		setting.Stacks = true
		setting.Form = "amount"
		if strings.HasSuffix(setting.Text, "%") {
			setting.Form = "percentage"
		}
	}
}

func (s source) typ(name string, opts Options) *overlay.Type {
	t := &overlay.Type{
		Name: name, Labels: overlay.LabelsOf(map[string]string{s.spell(arch): pick(s, s.values[arch]...)}),
	}
	for _, key := range []string{cpu, disk} {
		switch s.IntN(5) {
		case 0:
		case 1:
			t.Labels = append(t.Labels, &overlay.Label{Key: key})
		default:
			t.Labels = append(t.Labels, &overlay.Label{Key: key, Values: s.some(key)})
		}
	}
	offered, hasRack := map[string][]string{}, s.racks && s.oneIn(4)
	for _, z := range s.some(zone) {
		for _, ct := range s.some(capacityType) {
			labels := map[string]string{s.spell(zone): z, capacityType: ct}
			if hasRack && (opts.RepeatOfferingLabels || s.oneIn(2)) {
				labels[rack] = pick(s, s.values[rack]...)
				offered[rack] = append(offered[rack], labels[rack])
			}
			offered[zone] = append(offered[zone], z)
			offered[capacityType] = append(offered[capacityType], ct)
			t.Offerings = append(t.Offerings, overlay.LabelsOf(labels))
		}
	}
	if opts.RepeatOfferingLabels || s.oneIn(2) {
		for _, key := range []string{zone, capacityType, rack} {
			if len(offered[key]) > 0 {
				t.Labels = append(t.Labels, &overlay.Label{Key: key, Values: offered[key]})
			}
		}
	}
	if s.oneIn(30) {
		t.Offerings = nil
	}
	return t
}

func (s source) pool(name string, types []*overlay.Type, opts Options) overlay.Pool {
	p := overlay.Pool{Name: name, Labels: map[string]string{}}
	for _, key := range []string{team, arch, zone, disk} {
		if s.oneIn(8) || key == team && s.oneIn(3) {
			p.Labels[s.spell(key)] = pick(s, s.values[key]...)
		}
	}
	for range s.IntN(3) {
		key := pick(s, team, disk, arch, rack)
		p.Requirements = append(p.Requirements, overlay.Requirement{Key: s.spell(key),
			Operator: pick(s, overlay.In, overlay.In, overlay.NotIn), Values: s.some(key)})
	}
	for _, t := range types {
		switch s.IntN(8) {
		case 0:
		case 1:
			p.Types = append(p.Types, s.typ(t.Name, opts))
		default:
			p.Types = append(p.Types, t)
		}
	}
	return p
}

func (s source) requirement() overlay.Requirement {
	key := pick(s, zone, capacityType, arch, cpu, cpu, disk, team, rack, karpenterrules.PoolLabel)
	r := overlay.Requirement{Key: s.spell(key), Operator: pick(s, overlay.In, overlay.In, overlay.In, overlay.NotIn,
		overlay.NotIn, overlay.Exists, overlay.DoesNotExist)}
	switch {
	case key == cpu && s.oneIn(2):
		r.Operator, r.Values = pick(s, overlay.Gt, overlay.Lt, overlay.Gte, overlay.Lte), []string{
			pick(s, "1", "2", "3", "4"),
		}
	case r.Operator == overlay.In || r.Operator == overlay.NotIn:
		r.Values = s.some(key)
	}
	return r
}

func (s source) overlay(name string) overlay.Overlay {
	o := overlay.Overlay{Name: name, Weight: pick[int64](s, 0, 0, 0, 1, 10), Requirements: []overlay.Requirement{}}
	for range s.IntN(4) {
		o.Requirements = append(o.Requirements, s.requirement())
	}
	if s.oneIn(40) {
		o.Requirements = append(o.Requirements,
			overlay.Requirement{Key: capacityType, Operator: overlay.In, Values: []string{"preemptible"}})
	}
	if !s.oneIn(3) {
		field, text := "priceAdjustment", pick(s, "+10%", "+10.0%", "-100%", "-0.5", "+2")
		switch s.IntN(20) {
		case 0:
			text = "3"
		case 1, 2, 3, 4, 5:
			field, text = "price", pick(s, "0", "3", "3.0")
		}
		o.Settings = append(o.Settings, overlay.Setting{
			Slot: overlay.Slot{Effect: karpenterrules.PriceEffect}, Field: field, Text: text,
			Canonical: strings.Replace(text, ".0", "", 1),
		})
	}
	for _, resource := range resources {
		if s.oneIn(3) {
			o.Settings = append(o.Settings, s.capacity(resource))
		}
	}
	return o
}

var resources = []string{"example.com/x", "example.com/y"}

func (s source) capacity(resource string) overlay.Setting {
	text := pick(s, "1Gi", "1024Mi", "2", "3")
	return overlay.Setting{
		Slot:  overlay.Slot{Effect: karpenterrules.CapacityEffect, Key: resource, Scope: overlay.PerType},
		Field: "capacity", Text: text, Canonical: strings.Replace(text, "1024Mi", "1Gi", 1),
	}
}
