package casebook

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Describe puts a trial into a few words for the name of a case. Of an object,
// it names only what differs from the usual one.
func Describe(t Trial, usual any) string {
	switch {
	case t.Missing:
		return "missing"
	case t.Old == nil:
		return describe(t.Value, usual)
	case reflect.DeepEqual(t.Old, t.Value):
		return "keeping " + describe(t.Value, usual)
	}
	if _, ok := t.Value.(cases.Object); ok {
		return "a change to " + describe(t.Value, t.Old)
	}
	return "a change from " + describe(t.Old, nil) + " to " + describe(t.Value, nil)
}

func describe(value, usual any) string {
	if reflect.DeepEqual(value, usual) {
		switch value.(type) {
		case cases.Object, []any:
			return "a minimal value"
		}
	}
	return text.Line(text.Clip(words(value, usual), 64))
}

func words(value, usual any) string {
	switch v := value.(type) {
	case string:
		switch length := len([]rune(v)); {
		case length == 0:
			return "an empty string"
		case length > 40:
			return fmt.Sprintf("%d characters %s", length, text.Clip(v, 13))
		}
		return v
	case []any:
		if len(v) == 0 || len(v) > 3 {
			return text.Count(len(v), "item")
		}
		var first any
		if list, _ := usual.([]any); len(list) > 0 {
			first = list[0]
		}
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = words(item, first)
		}
		return "list of " + strings.Join(items, " and ")
	case cases.Object:
		return fields(v, usual)
	}
	return JSON(value)
}

func fields(object cases.Object, usual any) string {
	before, _ := usual.(cases.Object)
	changed := Overlay(before, object)
	if len(object) == 0 || len(changed) > 8 {
		return text.Count(len(object), "key")
	}
	var set, gone []string
	for _, key := range slices.Sorted(maps.Keys(changed)) {
		if changed[key] == nil {
			gone = append(gone, "no "+words(key, nil))
		} else {
			set = append(set, words(key, nil)+"="+words(changed[key], before[key]))
		}
	}
	switch {
	case len(changed) == 0:
		return "the usual"
	case len(set) > 0 && len(gone) == len(before):
		gone = nil // another key in the place of a map's only one
	}
	return strings.Join(append(set, gone...), " ")
}
