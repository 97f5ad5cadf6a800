package join

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// aws starts the labels that Karpenter's AWS provider gives an instance type.
const aws = karpenterrules.AWSInstance

var (
	// ec2Name finds the category and the generation in a name such as m7i-flex.large or u-6tb1.56xlarge.
	ec2Name   = regexp.MustCompile(`^([a-z]+)(?:-\d+tb)?(\d+)[^.]*\.[^.]+$`)
	ec2Region = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+`)
)

// onAWS reports whether a source has one of AWS's labels, or the metrics name a type and a zone as EC2 does.
func (b *Builder) onAWS() bool {
	for _, t := range b.types {
		for key := range t.labels {
			if karpenterrules.InAWSDomain(key) {
				return true
			}
		}
	}
	for key := range b.quotes {
		if ec2Name.MatchString(key.instanceType) && ec2Region.MatchString(key.zone) {
			return true
		}
	}
	return false
}

// describeOnAWS adds the labels that the name alone decides, and marks those that no source has told.
func describeOnAWS(name string, t *description) {
	family, size, _ := strings.Cut(name, ".")
	t.label(aws+"family", family)
	t.label(aws+"size", size)
	t.label(aws+"capability-flex", strconv.FormatBool(strings.Contains(family, "-flex")))
	t.label(aws+"tenancy", "dedicated")
	t.label(aws+"tenancy", "default")
	if m := ec2Name.FindStringSubmatch(name); m != nil {
		t.label(aws+"category", m[1])
		t.label(aws+"generation", m[2])
	}
	switch {
	case t.labels[aws+"cpu"] == nil:
		t.unknown.Insert(karpenterrules.AWSTypeLabels()...)
	case t.inListing:
		// The provider takes this from a table of its own, which differs from the listing.
		t.unknown.Insert(aws + "network-bandwidth")
	}
}

// liveZones returns the zones in which anything is available. In the others the cluster has no subnet.
func (b *Builder) liveZones() sets.Set[string] {
	zones := sets.New[string]()
	for key, q := range b.quotes {
		if !q.unavailable && q.price > 0 {
			zones.Insert(key.zone)
		}
	}
	return zones
}

// placeOnAWS gives a type its list of zones. The provider lists an offering in every zone of the region, and an
// overlay selects a zone only if the type has it too: that is, if EC2 sells it there and the cluster has a subnet.
func (b *Builder) placeOnAWS(t *description, live sets.Set[string]) {
	zones := sets.New[string]()
	for _, o := range t.offerings {
		if o.Available {
			zones.Insert(o.Labels[karpenterrules.ZoneLabel]...)
		}
		if slices.Contains(o.Labels[karpenterrules.CapacityTypeLabel], reserved) {
			const reservation = karpenterrules.AWSDomain + "/capacity-reservation-"
			t.unknown.Insert(reservation+"id", reservation+"interruptible", reservation+"type")
		}
	}
	if len(zones) == 0 {
		// Nothing shows where EC2 sells this type.
		t.unknown.Insert(karpenterrules.ZoneLabel, karpenterrules.AWSZoneIDLabel)
		t.offerings = slices.DeleteFunc(t.offerings, func(o catalog.Offering) bool {
			return !live.HasAny(o.Labels[karpenterrules.ZoneLabel]...)
		})
		return
	}
	ids := sets.New[string]()
	for zone := range zones {
		t.label(karpenterrules.ZoneLabel, zone)
		ids.Insert(b.zones[zoneLabel{zone, karpenterrules.AWSZoneIDLabel}])
	}
	if ids.Has("") {
		t.unknown.Insert(karpenterrules.AWSZoneIDLabel)
	} else {
		t.labels[karpenterrules.AWSZoneIDLabel] = sets.List(ids)
	}
}
