// Package dynamic holds the one function that deepcopy files need beside their methods. The emitter copies its text
// into them, so that an API package need not import crdsmith.
package dynamic

import "reflect"

// detachValue replaces the memory that v refers to with a copy. It is for a value whose type is known only at run
// time. What an unexported field refers to stays shared, unless the struct has a DeepCopy method.
func detachValue(v reflect.Value) {
	detached := func(of reflect.Value) reflect.Value {
		c := reflect.New(of.Type()).Elem()
		c.Set(of)
		detachValue(c)
		return c
	}
	if !v.CanSet() && v.Kind() != reflect.Struct || v.IsZero() {
		return
	}
	if v.CanSet() {
		method := v.Addr().MethodByName("DeepCopy")
		if method.IsValid() && method.Type().NumIn() == 0 && method.Type().NumOut() == 1 {
			// An embedded struct's method has another result.
			if result := method.Type().Out(0); result == v.Type() || result == v.Addr().Type() {
				c := method.Call(nil)[0]
				if result != v.Type() {
					c = c.Elem()
				}
				v.Set(c)
				return
			}
		}
	}
	switch v.Kind() {
	case reflect.Interface:
		v.Set(detached(v.Elem()))
	case reflect.Pointer:
		v.Set(detached(v.Elem()).Addr())
	case reflect.Slice:
		c := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(c, v)
		v.Set(c)
		fallthrough
	case reflect.Array:
		for i := 0; i < v.Len(); i++ {
			detachValue(v.Index(i))
		}
	case reflect.Map:
		c := reflect.MakeMapWithSize(v.Type(), v.Len())
		for entries := v.MapRange(); entries.Next(); {
			c.SetMapIndex(entries.Key(), detached(entries.Value()))
		}
		v.Set(c)
	case reflect.Struct:
		for i := 0; i < v.NumField(); i++ {
			detachValue(v.Field(i))
		}
	}
}
