package tolerant

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/crdsmith/crdsmith/internal/memo"
)

func withoutPointers(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// memberType returns the type that a JSON object's member has in the map or struct t, or nil if that is not known.
func memberType(t reflect.Type, key string) reflect.Type {
	switch t.Kind() {
	case reflect.Map:
		return t.Elem()
	case reflect.Struct:
		return jsonFields(t)[key]
	default:
		return nil
	}
}

var fieldsByType memo.Map[reflect.Type, map[string]reflect.Type]

// jsonFields maps a struct's JSON names to their types, with those of inlined
// structs. As in the JSON decoder, an outer field hides an inner one. A name that
// two fields have at the same depth maps to nil, since a wrong guess would blame a good value.
func jsonFields(t reflect.Type) map[string]reflect.Type {
	return fieldsByType.Get(t, func() map[string]reflect.Type { return readFields(t) })
}

func readFields(t reflect.Type) map[string]reflect.Type {
	types := map[string]reflect.Type{}
	depths := map[string]int{}
	// An inlined pointer may lead back to a struct that holds it.
	entered := map[reflect.Type]bool{}

	var collect func(parent reflect.Type, depth int)
	collect = func(parent reflect.Type, depth int) {
		if entered[parent] {
			return
		}
		entered[parent] = true
		defer delete(entered, parent)
		for f := range parent.Fields() {
			tag := f.Tag.Get("json")
			tagName, _, _ := strings.Cut(tag, ",")
			embedsStruct := f.Anonymous && withoutPointers(f.Type).Kind() == reflect.Struct
			if tag == "-" || !f.IsExported() && !embedsStruct {
				continue
			}
			if embedsStruct && tagName == "" {
				collect(withoutPointers(f.Type), depth+1)
				continue
			}
			name := cmp.Or(tagName, f.Name)
			otherDepth, taken := depths[name]
			switch {
			case !taken || depth < otherDepth:
				types[name] = f.Type
				depths[name] = depth
			case depth == otherDepth:
				types[name] = nil
			}
		}
	}
	collect(t, 0)
	return types
}
