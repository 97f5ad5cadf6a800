package karpenterrules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
)

// The labels of Karpenter's provider for AWS, v1.14.
const (
	AWSDomain = "karpenter.k8s.aws"
	// AWSInstance starts the keys that describe an instance type, such as instance-family.
	AWSInstance    = AWSDomain + "/instance-"
	AWSZoneIDLabel = "topology.k8s.aws/zone-id"

	awsNodeClassLabel = AWSDomain + "/ec2nodeclass"
)

func prefixed(prefix string, names ...string) []string {
	for i := range names {
		names[i] = prefix + names[i]
	}
	return names
}

// AWSTypeLabels returns the keys that describe an instance type on AWS. An overlay may select on each.
func AWSTypeLabels() []string {
	return prefixed(AWSInstance,
		"accelerator-count", "accelerator-manufacturer", "accelerator-name", "capability-flex", "category",
		"cpu", "cpu-manufacturer", "cpu-sustained-clock-speed-mhz", "ebs-bandwidth", "encryption-in-transit-supported",
		"family", "generation", "gpu-count", "gpu-manufacturer", "gpu-memory", "gpu-name", "hypervisor",
		"local-nvme", "memory", "network-bandwidth", "size")
}

// awsPoolOnlyLabels are the keys in AWS's domain that a pool may use, and an overlay may not.
var awsPoolOnlyLabels = prefixed(AWSDomain+"/",
	"capacity-reservation-id", "capacity-reservation-interruptible", "capacity-reservation-type", "ec2nodeclass",
	"instance-tenancy", "placement-group-id", "placement-group-partition")

// awsRefusedResources are the resources that the provider counts itself.
var awsRefusedResources = []string{
	"aws.amazon.com/neuron", "aws.amazon.com/neuroncore", "habana.ai/gaudi",
	"vpc.amazonaws.com/efa", "vpc.amazonaws.com/pod-eni",
}

// InAWSDomain reports whether AWS's CRDs restrict a key.
func InAWSDomain(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return strings.HasSuffix(domain, AWSDomain)
}

// AWS is what AWS's provider adds to Karpenter's rules, in its CRDs and in its controller.
type AWS struct {
	// typeLabels are the keys in AWS's domain that an overlay may select on.
	typeLabels []string
}

// NewAWS returns AWS's rules. catalogKeys are the keys in a catalog, which a later provider may have added to.
func NewAWS(catalogKeys []string) *AWS {
	keys := slices.DeleteFunc(slices.Concat(AWSTypeLabels(), catalogKeys), func(key string) bool {
		return !InAWSDomain(key) || slices.Contains(awsPoolOnlyLabels, key)
	})
	return &AWS{typeLabels: keys}
}

// Extend returns rules with AWS's added.
func (a *AWS) Extend(rules overlay.Rules) overlay.Rules {
	rules.Aliases = maps.Clone(rules.Aliases)
	rules.Aliases["topology.ebs.csi.aws.com/zone"] = ZoneLabel
	rules.RefusedKeys = maps.Clone(rules.RefusedKeys)
	rules.RefusedKeys[CapacityEffect] = slices.Concat(rules.RefusedKeys[CapacityEffect], awsRefusedResources)
	karpenters := rules.CheckLabel
	rules.CheckLabel = func(key string) error {
		if err := a.checkOverlayLabel(key); err != nil {
			return err
		}
		return karpenters(key)
	}
	return rules
}

func (a *AWS) checkOverlayLabel(key string) error {
	switch {
	case key == awsNodeClassLabel:
		return fmt.Errorf("AWS's provider lets no overlay select on %s; "+
			"select the pools by %s, or by a label of their template", key, PoolLabel)
	case slices.Contains(awsPoolOnlyLabels, key):
		return fmt.Errorf("AWS's CRD lets no overlay select on %s", key)
	default:
		return a.CheckPoolLabel(key)
	}
}

// CheckPoolLabel returns an error for a key that AWS's CRD refuses in a pool's labels and requirements.
func (a *AWS) CheckPoolLabel(key string) error {
	if !InAWSDomain(key) || slices.Contains(a.typeLabels, key) || slices.Contains(awsPoolOnlyLabels, key) {
		return nil
	}
	return fmt.Errorf("AWS's CRD restricts the domain %s, and has no label %s%s",
		AWSDomain, key, NearestKey(key, a.typeLabels))
}

// NearestKey returns a suggestion to append to a message, for a key that is misspelt or has the wrong domain or none.
func NearestKey(key string, known []string) string {
	name := func(key string) string { return key[strings.LastIndex(key, "/")+1:] }
	if i := slices.IndexFunc(known, func(k string) bool { return name(k) == name(key) }); i >= 0 {
		return fmt.Sprintf("; did you mean %q?", known[i])
	}
	// A long domain in common would make any two keys look alike.
	alike := slices.DeleteFunc(slices.Clone(known), func(k string) bool {
		_, near := text.Nearest(name(key), []string{name(k)})
		return !near
	})
	return text.DidYouMean(key, alike)
}

// AWSPricedTypes returns the instance types that take their price from an overlay where AWS has none, as for a type
// in preview. The provider reads only an overlay with spec.price and one requirement, instance-type In.
func AWSPricedTypes(o *overlay.Overlay) []string {
	setsPrice := slices.ContainsFunc(o.Settings, func(s overlay.Setting) bool { return s.Field == "price" })
	if !setsPrice || len(o.Requirements) != 1 {
		return nil
	}
	if r := o.Requirements[0]; r.Key == InstanceTypeLabel && r.Operator == overlay.In {
		return r.Values
	}
	return nil
}
