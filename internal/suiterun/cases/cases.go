// Package cases gives the rows of a validation table their meaning: the write
// that each stands for, and the replies that pass. The real apiserver (package
// live) and the offline one (package offline) are held to the same judge.
package cases

import (
	"cmp"
	"fmt"
	"maps"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

// Object is a manifest as raw JSON.
type Object = map[string]any

// Write is request.Write.
type Write = request.Write

// Reply is request.Reply.
type Reply = request.Reply

// Cause is refusal.Cause.
type Cause = refusal.Cause

// Dotted is refusal.Dotted.
func Dotted(field string) string { return refusal.Dotted(field) }

// Expectation is what a case wants back. Its fields are as in table.Case.
type Expectation struct {
	Path      location.Location
	At        string
	Refusal   string
	Stored    string
	Unguarded bool
}

// Build turns a row of a table into a write and its expectation.
func Build(suite *table.Suite, field *table.Field, c *table.Case) (Write, Expectation, error) {
	path, err := location.Parse(field.Path)
	if err != nil {
		return Write{}, Expectation{}, err
	}
	want := Expectation{Path: path, At: c.At, Refusal: c.Refusal, Stored: c.Stored, Unguarded: c.Unguarded}
	patched, err := jsonpatch.MergePatch([]byte(suite.Minimal), []byte(cmp.Or(c.With, field.With, "{}")))
	if err != nil {
		return Write{}, want, fmt.Errorf("applying With to Minimal: %w", err)
	}
	var around Object
	if err := json.Unmarshal(patched, &around); err != nil {
		return Write{}, want, fmt.Errorf("reading Minimal: %w", err)
	}
	write, err := Place(around, path, c.Value, c.Old, suite.HasStatus)
	return write, want, err
}

// Place puts a case's Value and Old into the manifest around them.
func Place(around Object, path location.Location, value, old string, hasStatus bool) (w Write, err error) {
	if w.Object, err = place(around, path, value); err != nil {
		return w, fmt.Errorf("reading Value: %w", err)
	}
	if old != "" {
		if w.Old, err = place(around, path, old); err != nil {
			return w, fmt.Errorf("reading Old: %w", err)
		}
	}
	if len(path) > 0 {
		w.Status = hasStatus && path[0].Name == "status"
	} else {
		w.Status = hasStatus && w.Object["status"] != nil
	}
	return w, nil
}

func place(around Object, path location.Location, text string) (Object, error) {
	if text == "" {
		return path.Delete(around).(Object), nil
	}
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return nil, err
	}
	if len(path) > 0 {
		return path.Set(around, value).(Object), nil
	}
	keys, ok := value.(Object)
	if !ok {
		return nil, fmt.Errorf("want an object of top-level keys, got %s", text)
	}
	object := maps.Clone(around)
	maps.Copy(object, keys)
	maps.DeleteFunc(object, func(_ string, v any) bool { return v == nil })
	name := location.Location{}.Field("metadata").Field("name")
	if _, ok := name.Get(object); !ok {
		minimal, _ := name.Get(around)
		object = name.Set(object, minimal).(Object)
	}
	return object, nil
}
