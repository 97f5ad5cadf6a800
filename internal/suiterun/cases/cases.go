// Package cases gives the rows of a validation table their meaning: the write
// that each stands for, and the replies that pass. The real apiserver (package
// live) and the offline one (package admit) are held to the same judge.
package cases

import (
	"cmp"
	"fmt"
	"maps"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

// Expectation is what a case wants back. Its fields are as in table.Case.
type Expectation struct {
	Path      location.Location
	At        string
	Refusal   string
	Stored    string
	Unguarded bool
}

// Build turns a row of a table into a write and its expectation.
func Build(suite *table.Suite, field *table.Field, c *table.Case) (request.Write, Expectation, error) {
	at, err := location.Parse(field.Path)
	if err != nil {
		return request.Write{}, Expectation{}, err
	}
	want := Expectation{Path: at, At: c.At, Refusal: c.Refusal, Stored: c.Stored, Unguarded: c.Unguarded}
	patched, err := jsonpatch.MergePatch([]byte(suite.Minimal), []byte(cmp.Or(c.With, field.With, "{}")))
	if err != nil {
		return request.Write{}, want, fmt.Errorf("applying With to Minimal: %w", err)
	}
	var around request.Object
	if err := json.Unmarshal(patched, &around); err != nil {
		return request.Write{}, want, fmt.Errorf("reading Minimal: %w", err)
	}
	write, err := Place(around, at, c.Value, c.Old, suite.HasStatus)
	return write, want, err
}

// Place puts a case's Value and Old, which are JSON or empty, into the manifest around them.
func Place(around request.Object, at location.Location, value, old string, hasStatus bool) (request.Write, error) {
	var w request.Write
	var err error
	w.Object, err = place(around, at, value)
	if err != nil {
		return w, fmt.Errorf("reading Value: %w", err)
	}
	if old != "" {
		w.Old, err = place(around, at, old)
		if err != nil {
			return w, fmt.Errorf("reading Old: %w", err)
		}
	}
	if len(at) > 0 {
		w.Status = hasStatus && at[0].Name == "status"
	} else {
		w.Status = hasStatus && (w.Object["status"] != nil || w.Old["status"] != nil)
	}
	return w, nil
}

func place(around request.Object, at location.Location, text string) (request.Object, error) {
	if text == "" {
		return at.Delete(around).(request.Object), nil
	}
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return nil, err
	}
	if len(at) > 0 {
		return at.Set(around, value).(request.Object), nil
	}
	keys, ok := value.(request.Object)
	if !ok {
		return nil, fmt.Errorf("want an object of top-level keys, got %s", text)
	}
	return replaceKeys(around, keys), nil
}

// replaceKeys returns around with other top-level keys. A null removes one, and new metadata needs no name.
func replaceKeys(around, keys request.Object) request.Object {
	object := maps.Clone(around)
	maps.Copy(object, keys)
	maps.DeleteFunc(object, func(_ string, v any) bool { return v == nil })
	name := location.Location{}.Field("metadata").Field("name")
	if _, named := name.Get(object); named {
		return object
	}
	usual, _ := name.Get(around)
	return name.Set(object, usual).(request.Object)
}
