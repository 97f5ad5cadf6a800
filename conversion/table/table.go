// Package table describes, as data, how the versions of a kind differ. crdsmith generates the tables, and package
// conversion follows them. Only generated code should import it.
package table

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdsmith/crdsmith/tolerant"
)

// SupportsVersion1 is named by generated code, so that code which needs a newer runtime does not compile.
const SupportsVersion1 = true

// Kind is the conversion of one CRD. Its steps form a tree: each version is the older one of at most one step.
type Kind struct {
	Group, Name string
	Steps       []Step
}

// Step leads between two versions, in either direction.
type Step struct {
	Older, Newer Version
	Rules        []Rule
}

// Version is one version of a kind.
type Version struct {
	Name string
	// ThroughGo gives an object as a Go client writes it back.
	ThroughGo Func
}

// Shape says what a rule is about.
type Shape int

const (
	// Value is converted in one piece.
	Value Shape = iota
	// Struct has other rules for some of its fields, which come after it. The rest are copied.
	Struct
	// Elements is a list or a map, whose items or values are each converted by the rule's own Rules.
	Elements
)

// Rule pairs a place in the older version with one in the newer.
type Rule struct {
	Shape        Shape
	Older, Newer Side
	Rules        []Rule
}

// Side is what a rule says of one version. Values are JSON texts.
type Side struct {
	// Paths start at the object or, in the rules of Elements, at the element. There is none if this version lacks
	// the field. Several stand for an object of just those fields.
	Paths []string
	// Defaults are the schema's, by their path in the value or, for Elements, in an element.
	Defaults []Default
	// Fill is given to a field that only this version has, if its parent is there.
	Fill string
	// Needs are fields without which the parent of such a field is not valid.
	Needs []string
	// Keys are the fields by which an item of a list is known. Without any, it is known by all that it holds.
	Keys []string

	// IsList is set if this version has a list, of which the other has the first item.
	IsList bool
	// Values gives what a value becomes in the other version, or "" for nothing. Others stay as they are.
	Values map[string]string
	// Convert gives the other version's value.
	Convert Func
}

// Default is the value that a server gives to an unset field. Path may have [*] for each element.
type Default struct{ Path, Value string }

// Func takes a raw JSON value, and returns JSON.
type Func func(value any) ([]byte, error)

// Function adapts an author's function. A decoder or a function that panics gives an error.
func Function[In, Out any](convert func(In) (Out, error)) Func {
	type holder struct {
		Value In `json:"value"`
	}
	return func(value any) (_ []byte, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v", cause)
			}
		}()
		in, err := tolerant.Decode[holder](&unstructured.Unstructured{Object: map[string]any{"value": value}})
		if err != nil {
			return nil, err
		}
		out, err := convert(in.Value)
		if err != nil {
			return nil, err
		}
		return json.Marshal(&out)
	}
}

// Through returns the ThroughGo of the version whose Go type is T.
func Through[T any]() Func {
	return Function(func(object *T) (*T, error) { return object, nil })
}
