// Package table describes a validation suite as data. crdsmith generates the
// tables, package crdtest runs them on an apiserver, and crdsmith mutate runs
// them offline. Values are raw JSON, so a case can hold what no Go type can.
package table

import (
	"strconv"
	"strings"
)

// Suite is every case of one version of one kind.
type Suite struct {
	APIVersion, Kind, Plural string
	// Namespaced kinds are tested in the namespace called default.
	Namespaced bool
	// HasStatus sends the cases that set status to the status subresource.
	HasStatus bool
	// Root is the folder that sources are relative to, as seen from the test.
	Root string
	// Minimal is the valid manifest that each case changes.
	Minimal string
	Fields  []Field
	// Pins notice a change to the CRD where there is no case for it.
	Pins []Pin
}

// Pin is a digest of the CRD's schema at a path such as spec.ports[*], down to the next pins and without
// descriptions. At the empty path it also covers the names, the scope, the columns and the subresources.
type Pin struct{ Path, Digest string }

// Field is the cases that put a value in one place.
type Field struct {
	// Path is the place, such as spec.budgets[0].nodes. Where it is empty, a
	// value holds top-level keys, which replace those of the minimal manifest.
	Path string
	// Source is the Go declaration behind the place, as file.go#Type.Field.
	Source string
	// With is a JSON merge patch to the minimal manifest: what must be there beside the value.
	With  string
	Cases []Case
}

// Case is one write and the answer that it must get.
type Case struct {
	Name string
	// Value goes at the field's path. If it is empty, the field is left out.
	Value string
	// Old makes the case an update of an object that has this value.
	Old string
	// Refusal is a part of the error that the server must give. If it ends in a
	// line break, the error must end there. Without one, the write must be admitted.
	Refusal string
	// At is the path of that error, relative to the field's.
	At string
	// Stored is what the server must hold at the path afterwards, such as a default.
	Stored string
	// With replaces the field's With.
	With string
	// Raw spares an admitted object the trip through its Go type, which is known to fail.
	Raw bool
	// Unguarded lets the reply hold evaluation errors. The value fails a pattern, after
	// which the server still runs the rules that count on that pattern.
	Unguarded bool
	// Marker is the comment behind the case: a count of lines from the field's
	// Source, such as -2, or from another declaration, as file.go#Type-2, or
	// #Type-2 in the same file.
	Marker string
}

// Series returns count copies of a JSON fragment, joined by commas. In each, # stands for its number, from 1.
func Series(fragment string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(fragment, "#", strconv.Itoa(i+1))
	}
	return strings.Join(items, ",")
}
