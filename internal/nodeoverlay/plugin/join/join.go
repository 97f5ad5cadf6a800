// Package join makes a catalog from what an operator has: Karpenter's metrics
// for prices, and Nodes or a cloud's listing for labels and capacity.
package join

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// MaxSize is the size in bytes of the largest scrape or listing that is read.
const MaxSize = 256 * manifest.MiB

// named is how many types a warning lists.
const named = 8

// reserved is the capacity type for which Karpenter exports a price of 0 wherever there is no reservation.
const reserved = "reserved"

// Builder collects the sources of one catalog. The order in which they are added plays no part.
type Builder struct {
	quotes map[offeringKey]quote
	types  map[string]*description
	zones  map[zoneLabel]string
	// nodeKeys are the labels that some Node gives its type.
	nodeKeys sets.Set[string]
	warnings []string
}

type zoneLabel struct{ zone, key string }

// description is what Nodes and listings say about a type.
type description struct {
	labels catalog.Labels
	// observed is the least capacity among Nodes, which overrides what is listed.
	observed map[string]resource.Quantity
	listed   map[string]string

	hasNode, inListing bool
	// unknown has the keys that are unknown unless labels has them.
	unknown   sets.Set[string]
	offerings []catalog.Offering
	// unpriced counts the offerings without a price.
	unpriced int
}

// New returns a Builder with no sources.
func New() *Builder {
	return &Builder{
		quotes: map[offeringKey]quote{}, types: map[string]*description{},
		zones: map[zoneLabel]string{}, nodeKeys: sets.New[string](),
	}
}

func (b *Builder) describe(name string) *description {
	if b.types[name] == nil {
		b.types[name] = &description{
			labels:   catalog.Labels{karpenterrules.InstanceTypeLabel: {name}},
			observed: map[string]resource.Quantity{},
			listed:   map[string]string{},
			unknown:  sets.New(karpenterrules.ArchLabel, karpenterrules.OSLabel),
		}
	}
	return b.types[name]
}

func (d *description) label(key, value string) {
	if at, known := slices.BinarySearch(d.labels[key], value); !known {
		d.labels[key] = slices.Insert(d.labels[key], at, value)
	}
}

func (d *description) list(resource string, amount int64, unit string) {
	if amount > 0 {
		d.listed[resource] = strconv.FormatInt(amount, 10) + unit
	}
}

// Catalog joins the sources. The warnings name the types that lack a price or a description.
func (b *Builder) Catalog() (file *catalog.File, warnings []string, err error) {
	onAWS, live := b.onAWS(), b.liveZones()
	b.addOfferings(onAWS)
	var bare, unpriced, partly []string
	file = &catalog.File{}
	for _, name := range slices.Sorted(maps.Keys(b.types)) {
		t := b.types[name]
		switch {
		case !slices.ContainsFunc(t.offerings, func(o catalog.Offering) bool { return o.Price > 0 }):
			unpriced = append(unpriced, name)
		case t.unpriced > 0:
			partly = append(partly, name)
		}
		if !t.hasNode && !t.inListing {
			bare = append(bare, name)
		}
		if onAWS {
			describeOnAWS(name, t)
			b.placeOnAWS(t, live)
		}
		file.InstanceTypes = append(file.InstanceTypes, b.entry(name, t))
	}
	if len(unpriced) == len(b.types) {
		return nil, nil, errors.New("the metrics have no price above 0")
	}
	warnings = b.warnings
	warn := func(names []string, format string) {
		if len(names) > 0 {
			count := text.Count(len(names), "instance type")
			warnings = append(warnings, fmt.Sprintf(format, count)+": "+text.Abridge(names, named))
		}
	}
	warn(unpriced, "no price for %s")
	warn(partly, "no price for some offerings of %s")
	warn(bare, "no Node or listing describes %s, whose labels are marked as unknown")
	return file, warnings, nil
}

func (b *Builder) entry(name string, t *description) catalog.InstanceType {
	for resource, amount := range t.observed {
		t.listed[resource] = amount.String()
	}
	if !t.hasNode {
		// EC2's listing settles AWS's own labels, the absent ones too.
		for key := range b.nodeKeys {
			if !t.inListing || !strings.HasPrefix(key, aws) {
				t.unknown.Insert(key)
			}
		}
	}
	unknown := sets.List(t.unknown.Difference(sets.KeySet(t.labels)))
	return catalog.InstanceType{
		Name: name, Labels: t.labels, UnknownLabels: unknown, Capacity: t.listed, Offerings: t.offerings,
	}
}

// addOfferings gives each type its offerings. One without a price is left out,
// but on AWS, where an overlay can give it one, it is free and unavailable as the provider has it.
func (b *Builder) addOfferings(onAWS bool) {
	// A cluster is in one region, also in the zones where it has no Node yet.
	regions := sets.New[string]()
	for label, value := range b.zones {
		if label.key == karpenterrules.RegionLabel {
			regions.Insert(value)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(b.quotes), func(a, b offeringKey) int {
		return cmp.Or(strings.Compare(a.zone, b.zone), strings.Compare(a.capacityType, b.capacityType))
	}) {
		q, t := b.quotes[key], b.describe(key.instanceType)
		if q.price == 0 && key.capacityType != reserved {
			t.unpriced++
		}
		if q.price == 0 && (!onAWS || key.capacityType == reserved) {
			continue
		}
		labels := catalog.Labels{}
		set := func(key, value string) {
			if value != "" {
				labels[key] = catalog.Values{value}
			}
		}
		set(karpenterrules.CapacityTypeLabel, key.capacityType)
		set(karpenterrules.ZoneLabel, key.zone)
		if len(regions) == 1 {
			set(karpenterrules.RegionLabel, sets.List(regions)[0])
		} else if onAWS {
			set(karpenterrules.RegionLabel, ec2Region.FindString(key.zone))
		}
		for _, label := range zoneLabels {
			set(label, b.zones[zoneLabel{key.zone, label}])
		}
		if labels[karpenterrules.RegionLabel] == nil {
			t.unknown.Insert(karpenterrules.RegionLabel)
		}
		available := q.price > 0 && !q.unavailable
		t.offerings = append(t.offerings, catalog.Offering{Labels: labels, Price: q.price, Available: available})
	}
}
