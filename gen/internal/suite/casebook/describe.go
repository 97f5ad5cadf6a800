package casebook

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/suite/tablefile"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Describe puts a candidate into a few words for the name of a case. Of an object, it names only what differs
// from the usual value, as in "low=1 no high".
func Describe(c synth.Candidate, usual any) string {
	_, isObject := c.Value.(request.Object)
	switch {
	case c.Missing:
		return "missing"
	case c.Old == nil:
		return describe(c.Value, usual)
	case reflect.DeepEqual(c.Old, c.Value):
		return "keeping " + describe(c.Value, usual)
	case isObject:
		return "a change to " + describe(c.Value, c.Old)
	}
	return "a change from " + describe(c.Old, nil) + " to " + describe(c.Value, nil)
}

func describe(value, usual any) string {
	if reflect.DeepEqual(value, usual) {
		switch value.(type) {
		case request.Object, []any:
			return "a minimal value"
		}
	}
	return text.Line(text.Clip(words(value, usual), 64))
}

func words(value, usual any) string {
	switch v := value.(type) {
	case string:
		return stringWords(v)
	case []any:
		return listWords(v, usual)
	case request.Object:
		return objectWords(v, usual)
	}
	return tablefile.JSON(value)
}

func stringWords(s string) string {
	switch length := utf8.RuneCountInString(s); {
	case length == 0:
		return "an empty string"
	case length > 40:
		return fmt.Sprintf("%d characters %s", length, text.Clip(s, 13))
	}
	return s
}

func listWords(list []any, usual any) string {
	if len(list) == 0 || len(list) > 3 {
		return text.Count(len(list), "item")
	}
	var usualItem any
	if usualList, _ := usual.([]any); len(usualList) > 0 {
		usualItem = usualList[0]
	}
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = words(item, usualItem)
	}
	return "list of " + strings.Join(items, " and ")
}

func objectWords(object request.Object, usual any) string {
	before, _ := usual.(request.Object)
	changed := ChangedKeys(before, object)
	switch {
	case len(object) == 0 || len(changed) > 8:
		return text.Count(len(object), "key")
	case len(changed) == 0:
		return "the usual"
	}
	var set, gone []string
	for _, key := range slices.Sorted(maps.Keys(changed)) {
		if changed[key] == nil {
			gone = append(gone, "no "+stringWords(key))
		} else {
			set = append(set, stringWords(key)+"="+words(changed[key], before[key]))
		}
	}
	if len(set) > 0 && len(gone) == len(before) {
		gone = nil // other keys have taken the place of all the usual ones
	}
	return strings.Join(append(set, gone...), " ")
}

// ChangedKeys returns the top-level keys in which to differs from from, with null for those that it lacks.
func ChangedKeys(from, to request.Object) request.Object {
	changed := request.Object{}
	for _, object := range []request.Object{from, to} {
		for key := range object {
			if !reflect.DeepEqual(from[key], to[key]) {
				changed[key] = to[key]
			}
		}
	}
	return changed
}
