// Package catalog reads and writes catalog files: a provider's instance types,
// with their labels, capacity and prices, as JSON or YAML.
//
//	instanceTypes:
//	  - name: small
//	    labels: {kubernetes.io/arch: amd64}
//	    capacity: {cpu: "2"}
//	    offerings:
//	      - {labels: {topology.kubernetes.io/zone: a}, price: 0.03}
package catalog

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/crdsmith/crdsmith/internal/intern"
	"github.com/crdsmith/crdsmith/overlay"
)

// File is the content of a catalog file.
type File struct {
	InstanceTypes []InstanceType `json:"instanceTypes"`
}

// InstanceType is one kind of machine. Several may have one name, if no pool gets two of them.
type InstanceType struct {
	Name   string `json:"name"`
	Labels Labels `json:"labels,omitempty"`
	// Capacity maps a resource's name to a Kubernetes quantity.
	Capacity map[string]string `json:"capacity,omitempty"`
	// NodePools, if set, limits the type to the pools with these names.
	NodePools []string   `json:"nodePools,omitempty"`
	Offerings []Offering `json:"offerings,omitempty"`
}

// Offering is one way to buy a type.
type Offering struct {
	Labels Labels `json:"labels,omitempty"`
	// Price is in the provider's unit, usually US dollars an hour.
	Price float64 `json:"price"`
	// Available is true where a file leaves it out.
	Available bool `json:"available"`
}

// UnmarshalJSON implements [json.Unmarshaler], with the file's default for Available.
func (o *Offering) UnmarshalJSON(data []byte) error {
	type plain Offering
	*o = Offering{Available: true}
	return json.Unmarshal(data, (*plain)(o))
}

// Labels maps a key to its values. An empty list declares the key absent.
type Labels map[string]Values

// Values is written as a string if there is one, and as a list otherwise.
type Values []string

// MarshalJSON implements [json.Marshaler].
func (v Values) MarshalJSON() ([]byte, error) {
	if len(v) == 1 {
		return json.Marshal(v[0])
	}
	return json.Marshal(append([]string{}, v...))
}

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Values) UnmarshalJSON(data []byte) error {
	var one *string
	if json.Unmarshal(data, &one) == nil && one != nil {
		*v = Values{*one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(v))
}

// Write writes the catalog as JSON, a type to a line so that two files diff
// well. If the catalog cannot be encoded, it writes nothing.
func (f *File) Write(w io.Writer) error {
	lines := make([][]byte, len(f.InstanceTypes))
	for i, t := range f.InstanceTypes {
		var err error
		if lines[i], err = json.Marshal(t); err != nil {
			return fmt.Errorf("instance type %q: %w", t.Name, err)
		}
	}
	// A bufio.Writer keeps its first error for Flush.
	out, separator := bufio.NewWriter(w), ""
	_, _ = out.WriteString(`{"instanceTypes":[`)
	for _, line := range lines {
		_, _ = fmt.Fprintf(out, "%s\n%s", separator, line)
		separator = ","
	}
	_, _ = out.WriteString("\n]}\n")
	return out.Flush()
}

// Index is a catalog in the engine's form.
type Index struct {
	types   []*overlay.Type
	entries map[*overlay.Type]*InstanceType
	limited bool
}

// Index converts the catalog, which must not change afterwards.
func (f *File) Index() *Index {
	ix := &Index{entries: make(map[*overlay.Type]*InstanceType, len(f.InstanceTypes))}
	var table intern.Table
	convert := func(labels Labels) overlay.Labels {
		set := make(overlay.Labels, 0, len(labels))
		for key, values := range labels {
			set = append(set, table.Label(key, values))
		}
		return table.Set(set)
	}
	for i := range f.InstanceTypes {
		entry := &f.InstanceTypes[i]
		t := &overlay.Type{Name: entry.Name, Labels: convert(entry.Labels), Offerings: make([]overlay.Labels, len(entry.Offerings))}
		for o, offering := range entry.Offerings {
			t.Offerings[o] = convert(offering.Labels)
		}
		ix.types, ix.entries[t] = append(ix.types, t), entry
		ix.limited = ix.limited || len(entry.NodePools) > 0
	}
	return ix
}

// Types returns the types that a pool gets, in the file's order. The caller must not change them.
func (ix *Index) Types(pool string) []*overlay.Type {
	if !ix.limited {
		return ix.types
	}
	return slices.DeleteFunc(slices.Clone(ix.types), func(t *overlay.Type) bool {
		pools := ix.entries[t].NodePools
		return len(pools) > 0 && !slices.Contains(pools, pool)
	})
}

// Entry returns the file's entry for one of the index's types. Their offerings are in the same order.
func (ix *Index) Entry(t *overlay.Type) *InstanceType { return ix.entries[t] }
