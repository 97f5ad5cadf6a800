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

	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// MaxSize is the size in bytes of the largest scrape or listing that is read.
const MaxSize = 256 * manifest.MiB

// named is how many types a warning lists.
const named = 8

// Builder collects the sources of one catalog. The order in which they are added plays no part.
type Builder struct {
	quotes   map[offeringKey]quote
	types    map[string]*description
	zones    map[zoneLabel]string
	warnings []string
}

type zoneLabel struct{ zone, key string }

// description is what Nodes and listings say about a type.
type description struct {
	labels catalog.Labels
	// observed is the least capacity among Nodes, which overrides what is listed.
	observed map[string]resource.Quantity
	listed   map[string]string
}

// New returns a Builder with no sources.
func New() *Builder {
	return &Builder{quotes: map[offeringKey]quote{}, types: map[string]*description{}, zones: map[zoneLabel]string{}}
}

func (b *Builder) describe(name string) *description {
	if b.types[name] == nil {
		b.types[name] = &description{labels: catalog.Labels{}, observed: map[string]resource.Quantity{}, listed: map[string]string{}}
		b.types[name].label(karpenterrules.InstanceTypeLabel, name)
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

// Catalog joins the sources. An offering without a price is left out, so a
// type without any has no offerings; the warnings name them.
func (b *Builder) Catalog() (file *catalog.File, warnings []string, err error) {
	onAWS := b.onAWS()
	offerings, gaps := b.offerings(onAWS)
	if len(offerings) == 0 {
		return nil, nil, errors.New("the metrics have no price above 0")
	}
	var bare, unpriced, partly []string
	for name := range offerings {
		if b.types[name] == nil {
			bare = append(bare, name)
		}
	}
	for key := range b.quotes {
		b.describe(key.instanceType)
	}
	file = &catalog.File{}
	for _, name := range slices.Sorted(maps.Keys(b.types)) {
		t := b.types[name]
		if onAWS {
			describeEC2Name(name, t)
		}
		for resource, amount := range t.observed {
			t.listed[resource] = amount.String()
		}
		file.InstanceTypes = append(file.InstanceTypes, catalog.InstanceType{Name: name, Labels: t.labels, Capacity: t.listed, Offerings: offerings[name]})
		if len(offerings[name]) == 0 {
			unpriced = append(unpriced, name)
		} else if gaps[name] {
			partly = append(partly, name)
		}
	}
	warnings = b.warnings
	warn := func(names []string, format string) {
		if slices.Sort(names); len(names) > 0 {
			warnings = append(warnings, fmt.Sprintf(format, text.Count(len(names), "instance type"))+": "+text.Abridge(names, named))
		}
	}
	warn(unpriced, "no price for %s, written without offerings")
	warn(partly, "offerings without a price are left out of %s")
	warn(bare, "no Node or listing describes %s, so selectors on labels such as "+karpenterrules.ArchLabel+" will miss them")
	return file, warnings, nil
}

func (b *Builder) onAWS() bool {
	for _, t := range b.types {
		if t.labels[aws+"hypervisor"] != nil || t.labels[aws+"family"] != nil {
			return true
		}
	}
	return false
}

// offerings returns each type's priced offerings, and the types that have others.
func (b *Builder) offerings(onAWS bool) (priced map[string][]catalog.Offering, gaps map[string]bool) {
	// A cluster is in one region, also in the zones where it has no Node yet.
	var regions []string
	for label, value := range b.zones {
		if label.key == karpenterrules.RegionLabel && !slices.Contains(regions, value) {
			regions = append(regions, value)
		}
	}
	priced, gaps = map[string][]catalog.Offering{}, map[string]bool{}
	for _, key := range slices.SortedFunc(maps.Keys(b.quotes), func(a, b offeringKey) int {
		return cmp.Or(strings.Compare(a.zone, b.zone), strings.Compare(a.capacityType, b.capacityType))
	}) {
		q := b.quotes[key]
		if q.price == 0 {
			gaps[key.instanceType] = true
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
			set(karpenterrules.RegionLabel, regions[0])
		} else if onAWS {
			set(karpenterrules.RegionLabel, ec2Region.FindString(key.zone))
		}
		for _, label := range zoneLabels {
			set(label, b.zones[zoneLabel{key.zone, label}])
		}
		priced[key.instanceType] = append(priced[key.instanceType], catalog.Offering{Labels: labels, Price: q.price, Available: !q.unavailable})
	}
	return priced, gaps
}
