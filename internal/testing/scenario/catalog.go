package scenario

import (
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// Catalog returns the types of a scenario as a catalog file, with an entry for each pool and type.
// A type's offerings cost 0.3, 0.6 and so on, and the second is unavailable.
func Catalog(in overlay.Input) *catalog.File {
	convert := func(labels overlay.Labels) catalog.Labels {
		converted := catalog.Labels{}
		for _, l := range labels {
			converted[l.Key] = append([]string{}, l.Values...)
		}
		return converted
	}
	file := &catalog.File{}
	for _, pool := range in.Pools {
		for _, typ := range pool.Types {
			entry := catalog.InstanceType{Name: typ.Name, Labels: convert(typ.Labels), NodePools: []string{pool.Name}}
			for i, labels := range typ.Offerings {
				offering := catalog.Offering{Labels: convert(labels), Price: 0.3 * float64(i+1), Available: i != 1}
				entry.Offerings = append(entry.Offerings, offering)
			}
			file.InstanceTypes = append(file.InstanceTypes, entry)
		}
	}
	return file
}
