package join

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/tolerant"
)

// A Node's other labels come from its pool, its offering or the node itself.
var (
	typeLabels    = []string{karpenterrules.ArchLabel, karpenterrules.OSLabel, corev1.LabelWindowsBuild}
	providerLabel = regexp.MustCompile(`^karpenter\.[a-z0-9.]+/(instance|sku)-`)
	zoneLabels    = []string{karpenterrules.RegionLabel, karpenterrules.AWSZoneIDLabel}
)

// ErrNoNodes means that a source describes no instance type.
var ErrNoNodes = errors.New("no Node with the label " + karpenterrules.InstanceTypeLabel)

type node struct {
	Metadata struct {
		Labels map[string]string `json:"labels"`
	} `json:"metadata"`
	Status struct {
		Capacity corev1.ResourceList `json:"capacity"`
	} `json:"status"`
}

// AddNodes takes labels and capacity from the Nodes among objects, which came from source.
// It keeps the labels that describe an instance type, and those named in keep.
func (b *Builder) AddNodes(source string, objects []manifest.Object, keep []string) error {
	rules := karpenterrules.Default()
	found := false
	for _, o := range objects {
		if o.Kind() != "Node" {
			continue
		}
		n, err := tolerant.Decode[node](&unstructured.Unstructured{Object: o.Content})
		if err != nil {
			return &manifest.Error{Pos: o.Pos(""), Message: fmt.Sprintf("Node %s: %v", o.Name(), err)}
		}
		labels := map[string]string{}
		for key, value := range n.Metadata.Labels {
			stable := rules.StableKey(key)
			labels[stable] = cmp.Or(n.Metadata.Labels[stable], value)
		}
		name := labels[karpenterrules.InstanceTypeLabel]
		if name == "" {
			continue
		}
		found = true
		t := b.describe(name)
		t.hasNode = true
		for key, value := range labels {
			switch {
			case slices.Contains(zoneLabels, key):
				b.zones[zoneLabel{labels[karpenterrules.ZoneLabel], key}] = value
			case slices.Contains(typeLabels, key) || providerLabel.MatchString(key) || slices.Contains(keep, key):
				t.label(key, value)
				b.nodeKeys.Insert(key)
			}
		}
		for resource, amount := range n.Status.Capacity {
			least, ok := t.observed[string(resource)]
			if amount.Sign() > 0 && (!ok || amount.Cmp(least) < 0) {
				t.observed[string(resource)] = amount
			}
		}
	}
	if !found {
		return fmt.Errorf("%s has %w", source, ErrNoNodes)
	}
	return nil
}
