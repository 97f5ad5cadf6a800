package catalog

import (
	"fmt"
	"math"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdsmith/crdsmith/internal/quantity"
)

func (d *decoder) file(root *yaml.Node) *File {
	f := &File{}
	earlier := map[string]*claims{}
	d.object(root, "a catalog", []string{"instanceTypes"}, fields{
		"instanceTypes": func(n *yaml.Node) {
			d.list(n, "instanceTypes", func(item *yaml.Node) {
				t := d.instanceType(item)
				if earlier[t.Name] == nil {
					earlier[t.Name] = &claims{pools: map[string]int{}}
				}
				if line := earlier[t.Name].add(t.NodePools, item.Line); line > 0 && t.Name != "" {
					d.failf(item, "instance type %.80q is already on line %d; to repeat a name, give each entry its own nodePools", t.Name, line)
				}
				f.InstanceTypes = append(f.InstanceTypes, t)
			})
		},
	})
	return f
}

// claims holds the lines of the entries with one name.
type claims struct {
	last, everyPool int
	pools           map[string]int
}

// add records an entry, and returns the line of an earlier one that shares a pool with it, or 0.
func (c *claims) add(pools []string, line int) int {
	clash := c.everyPool
	if len(pools) == 0 {
		clash, c.everyPool = c.last, line
	}
	for _, pool := range pools {
		clash = max(clash, c.pools[pool])
	}
	for _, pool := range pools {
		c.pools[pool] = line
	}
	c.last = line
	return clash
}

func (d *decoder) instanceType(n *yaml.Node) InstanceType {
	var t InstanceType
	d.object(n, "an instance type", []string{"name"}, fields{
		"name":     func(n *yaml.Node) { t.Name = d.word(n, "name") },
		"labels":   func(n *yaml.Node) { t.Labels = d.labels(n) },
		"capacity": func(n *yaml.Node) { t.Capacity = d.capacity(n) },
		"nodePools": func(n *yaml.Node) {
			if n.Kind == yaml.SequenceNode && len(n.Content) == 0 {
				d.failf(n, "nodePools is empty; leave it out to offer the type in every pool")
			}
			d.list(n, "nodePools", func(n *yaml.Node) { t.NodePools = append(t.NodePools, d.word(n, "a pool's name")) })
		},
		"offerings": func(n *yaml.Node) {
			t.Offerings = slices.Grow(t.Offerings, len(n.Content))
			d.list(n, "offerings", func(n *yaml.Node) { t.Offerings = append(t.Offerings, d.offering(n)) })
		},
	})
	return t
}

func (d *decoder) offering(n *yaml.Node) Offering {
	o := Offering{Available: true}
	d.object(n, "an offering", []string{"price"}, fields{
		"labels": func(n *yaml.Node) { o.Labels = d.labels(n) },
		"price": func(n *yaml.Node) {
			if n.Decode(&o.Price) != nil || !(o.Price >= 0) || math.IsInf(o.Price, 0) {
				d.failf(n, "price must be an unquoted number from 0 up, such as 0.096, not %s", describe(n))
			}
		},
		"available": func(n *yaml.Node) {
			if n.Decode(&o.Available) != nil {
				d.failf(n, "available must be true or false, not %s", describe(n))
			}
		},
	})
	return o
}

func (d *decoder) labels(n *yaml.Node) Labels {
	labels := make(Labels, len(n.Content)/2)
	d.mapping(n, "labels", func(key, value *yaml.Node) {
		name, values := d.word(key, "a label's key"), Values{}
		add := func(n *yaml.Node) { values = append(values, d.text(n, "a label's value")) }
		if value.Kind == yaml.SequenceNode {
			d.list(value, name, add)
		} else {
			add(value)
		}
		labels[name] = values
	})
	return labels
}

func (d *decoder) capacity(n *yaml.Node) map[string]string {
	capacity := make(map[string]string, len(n.Content)/2)
	d.mapping(n, "capacity", func(key, value *yaml.Node) {
		if !isAmount(value.Value) {
			d.failf(value, "capacity %.80q must be a quantity from 0 up, such as 2 or 8Gi, not %s", key.Value, describe(value))
		}
		capacity[d.word(key, "a resource's name")] = value.Value
	})
	return capacity
}

func isAmount(s string) bool {
	if quantity.TooCostly(s) {
		return false
	}
	q, err := resource.ParseQuantity(s)
	return err == nil && q.Sign() >= 0
}

func describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "an object"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case n.ShortTag() == nullTag:
		return "null"
	default:
		return fmt.Sprintf("%.40q", n.Value)
	}
}
