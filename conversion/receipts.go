package conversion

import (
	"maps"
	"slices"
	"strconv"
)

// maxReceipts bounds the annotations of one object. One that would need more gets none.
const maxReceipts = 100

// A receipt is an empty annotation, without which one kept field is not restored.
//
// They are for server-side apply. To drop a field that a manager no longer applies, the server takes it out of a copy
// of the object, and converts both to the version of each other manager. There it keeps of the object what the copy
// has too, and compares only names. With the one annotation alone, the field would come back.

// sift removes each field, at any depth, for whose receipt has is false. A list in a kept value counts as one field.
func sift(byVersion map[string]kept, has func(receipt string) bool) {
	for version, k := range byVersion {
		k.sift([]string{version}, func(address []string) bool { return has(some(address).digest()) })
	}
}

func (k kept) sift(address []string, has func(address []string) bool) {
	for path, v := range k.Values {
		own := append(slices.Clip(address), path)
		if !has(own) {
			delete(k.Values, path)
			continue
		}
		// A value that the other version shows something for is restored whole or not at all.
		if len(v.Seen) == 0 && len(v.Value) > 0 && v.Value[0] == '{' {
			value := parse(v.Value)
			siftFields(value.value, own, has)
			k.Values[path] = keptValue{Value: value.text()}
		}
	}
	for path, elements := range k.Elements {
		earlier := map[string]int{}
		for _, element := range elements {
			element.sift(append(slices.Clip(address), path, element.Key, strconv.Itoa(earlier[element.Key])), has)
			earlier[element.Key]++
		}
	}
}

func siftFields(value any, address []string, has func(address []string) bool) {
	fields, _ := value.(map[string]any)
	maps.DeleteFunc(fields, func(name string, inner any) bool {
		own := append(slices.Clip(address), name)
		siftFields(inner, own, has)
		return !has(own)
	})
}

// receipts returns those of all that is kept.
func receipts(byVersion map[string]kept) (all []string) {
	sift(byVersion, func(receipt string) bool {
		all = append(all, receipt)
		return true
	})
	return all
}
