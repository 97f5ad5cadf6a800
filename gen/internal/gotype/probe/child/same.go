package main

import "reflect"

// same reports whether two values of one type mean the same. It trusts an Equal method, takes nil
// for empty, and passes over unexported fields, since they often cache a spelling.
func same(a, b reflect.Value) bool {
	if equal, ok := byEqualMethod(a, b); ok {
		return equal
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
		return a.Elem().Type() == b.Elem().Type() && same(a.Elem(), b.Elem())
	case reflect.Slice, reflect.Array:
		equal := a.Len() == b.Len()
		for i := 0; equal && i < a.Len(); i++ {
			equal = same(a.Index(i), b.Index(i))
		}
		return equal
	case reflect.Map:
		equal := a.Len() == b.Len()
		for entries := a.MapRange(); equal && entries.Next(); {
			other := b.MapIndex(entries.Key())
			equal = other.IsValid() && same(entries.Value(), other)
		}
		return equal
	case reflect.Struct:
		return sameFields(a, b)
	case reflect.Func, reflect.Chan:
		return true
	default:
		return a.Interface() == b.Interface()
	}
}

func sameFields(a, b reflect.Value) bool {
	for i := 0; i < a.NumField(); i++ {
		if a.Type().Field(i).IsExported() && !same(a.Field(i), b.Field(i)) {
			return false
		}
	}
	return true
}

func byEqualMethod(a, b reflect.Value) (equal, ok bool) {
	if !a.CanAddr() || !b.CanAddr() {
		return false, false
	}
	method := a.Addr().MethodByName("Equal")
	if !method.IsValid() {
		return false, false
	}
	t := method.Type()
	if t.NumIn() != 1 || t.NumOut() != 1 || t.Out(0).Kind() != reflect.Bool {
		return false, false
	}
	for _, argument := range []reflect.Value{b, b.Addr()} {
		if argument.Type() == t.In(0) {
			return method.Call([]reflect.Value{argument})[0].Bool(), true
		}
	}
	return false, false
}
