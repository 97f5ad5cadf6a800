// Package catalog reads and writes catalog files: a provider's instance types,
// with their labels, capacity and prices, as JSON or YAML, gzipped or not.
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
	// OpenLabels describes the labels that cannot list their values.
	OpenLabels []Requirement `json:"openLabels,omitempty"`
	// UnknownLabels has the keys that the type or its offerings may have, with values that the catalog does not know.
	UnknownLabels []string `json:"unknownLabels,omitempty"`
	// Capacity maps a resource's name to a Kubernetes quantity.
	Capacity map[string]string `json:"capacity,omitempty"`
	// NodePools, if set, limits the type to the pools with these names.
	NodePools []string   `json:"nodePools,omitempty"`
	Offerings []Offering `json:"offerings,omitempty"`
}

// Offering is one way to buy a type.
type Offering struct {
	Labels Labels `json:"labels,omitempty"`
	// OpenLabels describes the labels that cannot list their values.
	OpenLabels []Requirement `json:"openLabels,omitempty"`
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

// Requirement is one condition on an open label, which takes any value that meets all the conditions on its key.
type Requirement struct {
	Key      string           `json:"key"`
	Operator overlay.Operator `json:"operator"`
	Values   []string         `json:"values,omitempty"`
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
		line, err := json.Marshal(t)
		if err != nil {
			return fmt.Errorf("instance type %q: %w", t.Name, err)
		}
		lines[i] = line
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
