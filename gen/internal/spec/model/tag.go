package model

import (
	"reflect"
	"strings"
)

// Tag is the json key of a struct field's tag.
type Tag struct {
	// Name is empty if the field is inlined, or goes by its Go name.
	Name    string
	Options []string
	// Present reports that there is such a key, and Skipped that it is "-".
	Present, Skipped bool
}

// ParseTag reads a whole struct tag.
func ParseTag(structTag string) Tag {
	value, present := reflect.StructTag(structTag).Lookup("json")
	if value == "-" {
		return Tag{Present: true, Skipped: true}
	}
	parts := strings.Split(value, ",")
	return Tag{Name: parts[0], Options: parts[1:], Present: present}
}
