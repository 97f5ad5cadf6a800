package catalog

import (
	"math"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdsmith/crdsmith/internal/quantity"
	"github.com/crdsmith/crdsmith/overlay"
)

func (d *decoder) file(root value) *File {
	f := &File{}
	earlier := map[string]*namesakes{}
	addType := func(item value) {
		t := d.instanceType(item)
		if earlier[t.Name] == nil {
			earlier[t.Name] = &namesakes{byPool: map[string]*value{}}
		}
		rival := earlier[t.Name].add(t.NodePools, &item)
		if rival != nil && t.Name != "" {
			d.failf(item,
				"instance type %.80q is already on line %d; to repeat a name, give each entry its own nodePools",
				t.Name, d.source.Pos(rival.path()).Line)
		}
		f.InstanceTypes = append(f.InstanceTypes, t)
	}
	d.object(root, "a catalog", "instanceTypes", fields{
		"instanceTypes": func(v value) { d.list(v, "instanceTypes", addType) },
	})
	return f
}

// namesakes holds the entries with one name.
type namesakes struct {
	last, forEveryPool *value
	byPool             map[string]*value
}

// add records an entry, and returns an earlier one that shares a pool with it, or nil.
func (n *namesakes) add(pools []string, entry *value) *value {
	rival := n.forEveryPool
	if len(pools) == 0 {
		rival = n.last
		n.forEveryPool = entry
	}
	for _, pool := range pools {
		if other := n.byPool[pool]; other != nil && other != entry {
			rival = other
		}
		n.byPool[pool] = entry
	}
	n.last = entry
	return rival
}

func (d *decoder) instanceType(item value) InstanceType {
	var t InstanceType
	d.object(item, "an instance type", "name", fields{
		"name":          func(v value) { t.Name = d.word(v, "name") },
		"labels":        func(v value) { t.Labels = d.labels(v) },
		"openLabels":    func(v value) { t.OpenLabels = d.openLabels(v) },
		"unknownLabels": func(v value) { t.UnknownLabels = d.words(v, "unknownLabels", "a label's key") },
		"capacity":      func(v value) { t.Capacity = d.capacity(v) },
		"nodePools": func(v value) {
			if items, isList := v.raw.([]any); isList && len(items) == 0 {
				d.failf(v, "nodePools is empty; leave it out to offer the type in every pool")
			}
			t.NodePools = d.words(v, "nodePools", "a pool's name")
		},
		"offerings": func(v value) {
			d.list(v, "offerings", func(item value) { t.Offerings = append(t.Offerings, d.offering(item)) })
		},
	})
	return t
}

func (d *decoder) offering(item value) Offering {
	o := Offering{Available: true}
	d.object(item, "an offering", "price", fields{
		"labels":     func(v value) { o.Labels = d.labels(v) },
		"openLabels": func(v value) { o.OpenLabels = d.openLabels(v) },
		"price":      func(v value) { o.Price = d.price(v) },
		"available":  func(v value) { o.Available = d.available(v) },
	})
	return o
}

// fromYAML reads a scalar by YAML's rules, which also allow 1_000 for a number and yes for true.
func fromYAML[T any](v value) (decoded T, ok bool) {
	written, isScalar := v.spelling()
	node := yaml.Node{Kind: yaml.ScalarNode, Value: written}
	var target *T
	if !isScalar || node.Decode(&target) != nil || target == nil {
		return decoded, false
	}
	return *target, true
}

func (d *decoder) price(v value) float64 {
	price, ok := fromYAML[float64](v)
	if !ok || !(price >= 0) || math.IsInf(price, 0) {
		d.failf(v, "price must be a number from 0 up, such as 0.096, not %s", v)
	}
	return price
}

func (d *decoder) available(v value) bool {
	available, ok := fromYAML[bool](v)
	if !ok {
		d.failf(v, "available must be true or false, not %s", v)
	}
	return available
}

func (d *decoder) labels(v value) Labels {
	labels := Labels{}
	d.mapping(v, "labels", func(_ string, entry value) { labels[d.key(entry, "a label's key")] = d.values(entry) })
	return labels
}

// values reads one value, or a list of them.
func (d *decoder) values(v value) Values {
	if _, isList := v.raw.([]any); !isList {
		return Values{d.text(v, "a label's value")}
	}
	values := Values{}
	d.list(v, v.step, func(item value) { values = append(values, d.text(item, "a label's value")) })
	return values
}

// openOperators are those that allow values which they do not list.
var openOperators = []overlay.Operator{overlay.Exists, overlay.NotIn, overlay.Gt, overlay.Gte, overlay.Lt, overlay.Lte}

func (d *decoder) openLabels(v value) []Requirement {
	var requirements []Requirement
	d.list(v, "openLabels", func(item value) {
		var r Requirement
		d.object(item, "an open label", "key", fields{
			"key":      func(v value) { r.Key = d.word(v, "key") },
			"operator": func(v value) { r.Operator = overlay.Operator(d.text(v, "operator")) },
			"values":   func(v value) { r.Values = d.values(v) },
		})
		if !slices.Contains(openOperators, r.Operator) {
			d.failf(item, "an open label's operator must be one of %v, not %.40q", openOperators, r.Operator)
		}
		requirements = append(requirements, r)
	})
	return requirements
}

func (d *decoder) capacity(v value) map[string]string {
	capacity := map[string]string{}
	d.mapping(v, "capacity", func(key string, entry value) {
		amount, _ := entry.spelling()
		if !isAmount(amount) {
			d.failf(entry, "capacity %.80q must be a quantity from 0 up, such as 2 or 8Gi, not %s", key, entry)
		}
		capacity[d.key(entry, "a resource's name")] = amount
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
