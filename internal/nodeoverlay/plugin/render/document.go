package render

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"unicode"
	"unicode/utf16"

	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
)

// Syntax is JSON or YAML.
type Syntax string

// The syntaxes, named as -o names them.
const (
	JSON Syntax = "json"
	YAML Syntax = "yaml"
)

// Document writes a report for programs. Lists go out an item at a time, so memory does not grow with the offerings.
func Document(w io.Writer, r *preview.Report, syntax Syntax) error {
	d := &document{out: bufio.NewWriterSize(w, 64<<10), syntax: syntax}
	list(d, "overlays", slices.Values(r.Overlays))
	list(d, "nodePools", slices.Values(r.Pools))
	list(d, "offerings", r.Offerings())
	if r.Changes != nil {
		member(d, "changes", r.Changes)
	}
	return d.finish(r)
}

// ExplanationDocument writes an instance type's explanations for programs.
func ExplanationDocument(
	w io.Writer, r *preview.Report, instanceType string, pools []preview.Explanation, syntax Syntax,
) error {
	d := &document{out: bufio.NewWriter(w), syntax: syntax}
	member(d, "instanceType", instanceType)
	list(d, "nodePools", slices.Values(pools))
	list(d, "overlays", slices.Values(r.Overlays))
	return d.finish(r)
}

// document writes the members of one object in turn, and keeps the first error.
type document struct {
	out     *bufio.Writer
	syntax  Syntax
	started bool
	err     error
}

func (d *document) write(data []byte, err error) {
	if d.err == nil {
		d.err = err
	}
	if d.err == nil {
		_, d.err = d.out.Write(data)
	}
}

func (d *document) text(s string) { d.write([]byte(s), nil) }

func (d *document) key(name string) {
	switch {
	case d.syntax == YAML:
		d.text(name + ":\n")
	case d.started:
		d.text(",\n  \"" + name + "\": ")
	default:
		d.text("{\n  \"" + name + "\": ")
	}
	d.started = true
}

func member[T any](d *document, name string, value T) {
	if d.syntax == YAML {
		d.write(toYAML(name+": ", value, map[string]T{name: value}))
		return
	}
	d.key(name)
	d.write(toJSON(value))
}

func list[T any](d *document, name string, items iter.Seq[T]) {
	empty := true
	for item := range items {
		separator := ",\n    "
		if empty {
			d.key(name)
			empty = false
			separator = "[\n    "
		}
		if d.syntax == JSON {
			d.text(separator)
			d.write(toJSON(item))
		} else {
			d.write(toYAML("- ", item, []T{item}))
		}
		if d.err != nil {
			return
		}
	}
	if empty {
		member(d, name, []T{})
	} else if d.syntax == JSON {
		d.text("\n  ]")
	}
}

func (d *document) finish(r *preview.Report) error {
	list(d, "warnings", slices.Values(r.Warnings))
	list(d, "errors", slices.Values(r.Errors))
	if d.syntax == JSON {
		d.text("\n}\n")
	}
	if d.err != nil {
		return d.err
	}
	return d.out.Flush()
}

// toJSON also escapes the control characters past ASCII's first 32, which encoding/json lets through.
func toJSON[T any](value T) ([]byte, error) {
	data, err := json.Marshal(value)
	if !bytes.ContainsFunc(data, func(r rune) bool { return r > '~' }) {
		return data, err
	}
	var escaped []byte
	for _, r := range string(data) {
		if unicode.IsGraphic(r) || utf16.RuneLen(r) > 1 {
			escaped = append(escaped, string(r)...)
		} else {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		}
	}
	return escaped, err
}

// toYAML writes holder, a map or a list with the one value in it. The YAML library leaves some
// invisible characters as they are; a value that has any goes after prefix as JSON, which is YAML too.
func toYAML[T, H any](prefix string, value T, holder H) ([]byte, error) {
	data, err := toJSON(holder)
	if err == nil {
		data, err = yaml.JSONToYAML(data)
	}
	if err != nil || !bytes.ContainsFunc(data, func(r rune) bool { return r > '~' && !unicode.IsGraphic(r) }) {
		return data, err
	}
	data, err = toJSON(value)
	return fmt.Appendf(nil, "%s%s\n", prefix, data), err
}
