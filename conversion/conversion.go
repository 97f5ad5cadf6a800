// Package conversion converts objects between the versions of a CRD, and serves that as a webhook. It is the runtime
// of the package that crdsmith generates from +crdsmith:convert markers.
//
// It converts JSON and not Go values, so a value keeps its spelling, and a partial object or one that Go cannot
// decode converts like any other.
//
// Each value that a rule converts is converted back at once. If that does not give the original, the original is
// kept in an annotation, with a fingerprint of what the other version shows in its place. Say that v2 has the
// codecs Gzip and Zstd, for both of which v1 has compress: true, and that true comes back as Gzip:
//
//	v2                 v1
//	codec: Gzip   <->  compress: true
//	codec: Zstd   <->  compress: true, and kept: Zstd while this is true
//	codec: None   <-   compress: false, and kept: Zstd while this is true, which is stale
package conversion

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdsmith/crdsmith/conversion/table"
)

// Converter converts the objects of some kinds. It is safe for concurrent use.
type Converter struct {
	// routes has the steps from one version of a kind to another.
	routes map[route][]step
}

type route struct {
	from schema.GroupVersionKind
	to   string
}

// New returns the converter of some generated tables. It panics on a table that crdsmith would not write.
func New(kinds ...table.Kind) *Converter {
	c := &Converter{routes: map[route][]step{}}
	for _, kind := range kinds {
		var steps []step
		for _, s := range kind.Steps {
			rules := compile(s.Rules)
			steps = append(steps, step{s.Older, s.Newer, rules}, step{s.Newer, s.Older, reversed(rules)})
		}
		for _, first := range steps {
			start := schema.GroupVersionKind{Group: kind.Group, Version: first.from.Name, Kind: kind.Name}
			c.addRoutes(start, nil, steps)
		}
	}
	return c
}

// addRoutes adds the route that has come so far, and those that go on from it.
func (c *Converter) addRoutes(start schema.GroupVersionKind, taken, steps []step) {
	reached := start.Version
	if len(taken) > 0 {
		reached = taken[len(taken)-1].to.Name
	}
	r := route{start, start.Group + "/" + reached}
	if _, isKnown := c.routes[r]; isKnown {
		return
	}
	c.routes[r] = taken
	for _, next := range steps {
		if next.from.Name == reached {
			c.addRoutes(start, append(slices.Clip(taken), next), steps)
		}
	}
}

// FieldError is a field that did not convert. The rest of its object did.
type FieldError struct {
	// Path is the field in Version, or the annotation. It has [*] for an element.
	Version, Path string
	// Outcome says what became of the value, and does not quote it.
	Outcome string
	Err     error
}

func (e *FieldError) Error() string {
	return fmt.Sprintf("%s of %s %s: %v", e.Path, e.Version, e.Outcome, e.Err)
}

func (e *FieldError) Unwrap() error { return e.Err }

// ConvertJSON returns an object in another apiVersion. If the error holds only FieldErrors, the result is there as
// well, and is what the webhook would answer.
func (c *Converter) ConvertJSON(object []byte, toAPIVersion string) ([]byte, error) {
	u, err := decodeObject(object)
	if err != nil {
		return nil, err
	}
	faults, err := c.convert(u, toAPIVersion)
	if err != nil {
		return nil, err
	}
	for _, fault := range faults {
		err = errors.Join(err, fault)
	}
	return encode(u.Object), err
}

func decodeObject(data []byte) (*unstructured.Unstructured, error) {
	value, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("reading the object: %w", err)
	}
	object, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("reading the object: it is no JSON object")
	}
	return &unstructured.Unstructured{Object: object}, nil
}

// convert changes u in place.
func (c *Converter) convert(u *unstructured.Unstructured, toAPIVersion string) (faults []*FieldError, _ error) {
	kind := u.GroupVersionKind()
	steps, ok := c.routes[route{kind, toAPIVersion}]
	if !ok {
		return nil, fmt.Errorf("there is no conversion of the kind %q from %q to %q",
			kind.Kind, u.GetAPIVersion(), toAPIVersion)
	}
	if len(steps) == 0 {
		return nil, nil
	}
	byVersion, err := readKept(u)
	if err != nil {
		faults = append(faults, &FieldError{kind.Version, Annotation(kind.GroupKind()), "is dropped", err})
	}
	for _, s := range steps {
		top := scope{step: &s, faults: &faults, source: u.Object, restored: byVersion[s.to.Name]}
		top.convert(s.rules)
		u.Object = top.result.(map[string]any)
		delete(byVersion, s.to.Name)
		byVersion[s.from.Name] = top.kept
	}
	u.SetAPIVersion(toAPIVersion)
	return faults, writeKept(u, byVersion)
}
