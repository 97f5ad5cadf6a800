package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/text"
)

// maxProblems ends the report on a file with the same mistake in every entry.
const maxProblems = 20

// value is a piece of the file as raw JSON, and the keys and indexes that lead to it.
type value struct {
	raw    any
	parent *value
	step   string
}

func (v value) path() string {
	if v.parent == nil {
		return ""
	}
	return v.parent.path() + "[" + v.step + "]"
}

// spelling returns a scalar as it was written, so that an unquoted 1.10 stays 1.10.
func (v value) spelling() (written string, isScalar bool) {
	switch raw := v.raw.(type) {
	case string:
		return raw, true
	case json.Number:
		return raw.String(), true
	case bool:
		return strconv.FormatBool(raw), true
	default:
		return "", false
	}
}

// String describes the value in a message.
func (v value) String() string {
	switch v.raw.(type) {
	case nil:
		return "null"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	default:
		written, _ := v.spelling()
		return fmt.Sprintf("%.40q", written)
	}
}

// decoder checks the values of a file, and collects problems with their positions.
type decoder struct {
	source   manifest.Object
	problems []error
}

func (d *decoder) failf(v value, format string, args ...any) {
	if len(d.problems) > maxProblems {
		return
	}
	message := fmt.Sprintf(format, args...)
	if len(d.problems) == maxProblems {
		message = "too many problems; the rest is not checked"
	}
	d.problems = append(d.problems, &manifest.Error{Pos: d.source.Pos(v.path()), Message: message})
}

func (d *decoder) list(v value, what string, each func(value)) {
	items, isList := v.raw.([]any)
	if !isList {
		d.failf(v, "%s must be a list, not %s", what, v)
	}
	for i, item := range items {
		each(value{item, &v, strconv.Itoa(i)})
	}
}

// mapping calls each for every key, in order. It reports whether v is a mapping.
func (d *decoder) mapping(v value, what string, each func(key string, entry value)) bool {
	entries, isMapping := v.raw.(map[string]any)
	if !isMapping {
		d.failf(v, "%s must be an object, not %s", what, v)
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		each(key, value{entries[key], &v, key})
	}
	return isMapping
}

// fields has a reader for each field of an object.
type fields map[string]func(value)

// object reads a mapping with fixed keys. A field that is null counts as left out.
func (d *decoder) object(v value, what, required string, readers fields) {
	// A misspelling of the required field is reported once, as that.
	hasRequired := false
	isMapping := d.mapping(v, what, func(key string, entry value) {
		read := readers[key]
		switch {
		case read == nil:
			meant := d.unknownField(entry, what, slices.Sorted(maps.Keys(readers)))
			hasRequired = hasRequired || meant == required
		case entry.raw != nil:
			hasRequired = hasRequired || key == required
			read(entry)
		}
	})
	if isMapping && !hasRequired {
		d.failf(v, "%s needs %q", what, required)
	}
}

// unknownField reports a field that what does not have, and returns the one that it may misspell.
func (d *decoder) unknownField(entry value, what string, known []string) string {
	hint := "it has " + strings.Join(known, ", ")
	meant, isNear := text.Nearest(entry.step, known)
	if isNear {
		hint = fmt.Sprintf("did you mean %q?", meant)
	}
	d.failf(entry, "unknown field %.80q in %s; %s", entry.step, what, hint)
	return meant
}

func (d *decoder) text(v value, what string) string {
	written, isScalar := v.spelling()
	if !isScalar {
		d.failf(v, "%s must be a string, not %s", what, v)
	} else if strings.TrimSpace(written) != written {
		d.failf(v, "%s has space around it, so nothing would match it: %s", what, v)
	}
	return written
}

// word is text that cannot be empty.
func (d *decoder) word(v value, what string) string {
	if v.raw == "" {
		d.failf(v, "%s is empty", what)
	}
	return d.text(v, what)
}

// key checks the key of a mapping's entry as a word.
func (d *decoder) key(entry value, what string) string {
	entry.raw = entry.step
	return d.word(entry, what)
}

func (d *decoder) words(v value, listName, what string) []string {
	var words []string
	d.list(v, listName, func(item value) { words = append(words, d.word(item, what)) })
	return words
}
