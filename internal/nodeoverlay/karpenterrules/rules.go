// Package karpenterrules holds what Karpenter v1.14 adds to the overlay engine,
// as data. A test in the karpenter module holds it to Karpenter's own tables.
package karpenterrules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/overlay"
)

// Label keys.
const (
	PoolLabel         = "karpenter.sh/nodepool"
	CapacityTypeLabel = "karpenter.sh/capacity-type"
	ZoneLabel         = "topology.kubernetes.io/zone"
	RegionLabel       = "topology.kubernetes.io/region"
	InstanceTypeLabel = "node.kubernetes.io/instance-type"
	ArchLabel         = "kubernetes.io/arch"
	OSLabel           = "kubernetes.io/os"
)

// The effects of a NodeOverlay, as its markers name them.
const (
	PriceEffect    = "price"
	CapacityEffect = "capacity"
)

// Default returns the rules of a Karpenter whose provider adds nothing to them.
func Default() overlay.Rules {
	return overlay.Rules{
		PoolLabel: PoolLabel,
		Aliases: map[string]string{
			"beta.kubernetes.io/arch":                  ArchLabel,
			"beta.kubernetes.io/os":                    OSLabel,
			"beta.kubernetes.io/instance-type":         InstanceTypeLabel,
			"failure-domain.beta.kubernetes.io/zone":   ZoneLabel,
			"failure-domain.beta.kubernetes.io/region": RegionLabel,
		},
		// A provider's keys do no harm where it does not run, and without a catalog nothing tells which one does.
		OfferingKeys: []string{
			ZoneLabel, CapacityTypeLabel, AWSZoneIDLabel, "topology.ebs.csi.aws.com/zone",
			"karpenter.k8s.aws/capacity-reservation-id", "karpenter.k8s.aws/capacity-reservation-type",
			"karpenter.k8s.aws/capacity-reservation-interruptible",
			"karpenter.k8s.aws/placement-group-id", "karpenter.k8s.aws/placement-group-partition",
		},
		// One type may run several systems, or with either tenancy. On AWS an offering in a zone without a subnet
		// has no zone ID, and so matches by any of its type's.
		MultiValuedKeys: []string{OSLabel, AWSZoneIDLabel, AWSInstance + "tenancy"},
		TypeMayHave:     IsWellKnown,
		KnownValues:     map[string][]string{CapacityTypeLabel: {"on-demand", "reserved", "spot"}},
		RefusedKeys:     map[string][]string{CapacityEffect: {"cpu", "ephemeral-storage", "memory", "pods"}},
		CheckLabel:      checkLabel,
	}
}

// Extended returns Default with the capacity types that a provider adds, and the resources that it lets no overlay set.
func Extended(capacityTypes, refusedResources []string) overlay.Rules {
	rules := Default()
	rules.KnownValues[CapacityTypeLabel] = append(rules.KnownValues[CapacityTypeLabel], capacityTypes...)
	rules.RefusedKeys[CapacityEffect] = append(rules.RefusedKeys[CapacityEffect], refusedResources...)
	return rules
}

// wellKnownLabels are the keys that Karpenter itself defines.
var wellKnownLabels = []string{
	PoolLabel, CapacityTypeLabel, ZoneLabel, RegionLabel, InstanceTypeLabel, ArchLabel, OSLabel,
	"node.kubernetes.io/windows-build",
}

// IsWellKnown reports whether Karpenter or a provider defines a key. Nothing
// lists those of every provider, but they are under karpenter.* or topology.*.
func IsWellKnown(key string) bool {
	domain, _, qualified := strings.Cut(key, "/")
	ofProvider := qualified && (strings.HasPrefix(domain, "karpenter.") || strings.HasPrefix(domain, "topology."))
	return ofProvider || slices.Contains(wellKnownLabels, key)
}

func checkLabel(key string) error {
	domain, _, qualified := strings.Cut(key, "/")
	reserved := qualified && strings.HasSuffix("."+domain, ".karpenter.sh")
	if key == "kubernetes.io/hostname" || reserved && !slices.Contains(wellKnownLabels, key) {
		return fmt.Errorf("label %s is reserved for Karpenter's own use", key)
	}
	return nil
}
