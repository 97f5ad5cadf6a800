package karpenter

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
)

// copier makes shallow copies of types and offerings, many to an allocation.
type copier struct {
	types     batch[cloudprovider.InstanceType]
	offerings batch[cloudprovider.Offering]
	lists     batch[*cloudprovider.Offering]
}

func (c *copier) copyOffering(base *cloudprovider.Offering) *cloudprovider.Offering {
	own := &c.offerings.take(1)[0]
	*own = *base
	return own
}

func (c *copier) copyList(base cloudprovider.Offerings) cloudprovider.Offerings {
	own := c.lists.take(len(base))
	copy(own, base)
	return own
}

// otherFields has the exported fields of InstanceType that copyType does not
// name. A provider may build with a later Karpenter, whose new fields are among them.
var otherFields = exportedFieldsBut[cloudprovider.InstanceType]("Name", "Requirements", "Offerings", "Capacity")

// copyType returns base with other offerings and capacity. It copies field by
// field, since the struct also caches what it has computed from those two.
func (c *copier) copyType(
	base *cloudprovider.InstanceType, offerings cloudprovider.Offerings, capacity corev1.ResourceList, overlaid bool,
) *cloudprovider.InstanceType {
	own := &c.types.take(1)[0]
	if overlaid {
		own.ApplyCapacityOverlay(nil) // sets the flag, while there is nothing to merge
	}
	own.Name = base.Name
	own.Requirements = base.Requirements
	own.Offerings = offerings
	own.Capacity = capacity
	from, to := reflect.ValueOf(base).Elem(), reflect.ValueOf(own).Elem()
	for _, field := range otherFields {
		to.Field(field).Set(from.Field(field))
	}
	return own
}

func exportedFieldsBut[T any](names ...string) []int {
	var fields []int
	for field := range reflect.TypeFor[T]().Fields() {
		if field.IsExported() && !slices.Contains(names, field.Name) {
			fields = append(fields, field.Index[0])
		}
	}
	return fields
}

// batch hands out zero values from allocations that double in size, up to maxBatch.
type batch[T any] struct {
	free []T
	size int
}

const maxBatch = 256

func (b *batch[T]) take(n int) []T {
	if len(b.free) < n {
		b.size = max(min(2*b.size, maxBatch), n)
		// Grow rounds up to what the allocator would hand out anyway.
		b.free = slices.Grow([]T(nil), b.size)
		b.free = b.free[:cap(b.free)]
	}
	taken := b.free[:n:n]
	b.free = b.free[n:]
	return taken
}
