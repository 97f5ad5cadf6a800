// Package manifest reads Kubernetes manifests with the decoders that kubectl
// uses, and remembers where in its file each field was written.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"go/token"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// Error is a fault at a place in a file.
type Error struct {
	Pos     token.Position
	Message string
}

func (e *Error) Error() string { return e.Pos.String() + ": " + e.Message }

// Parse returns the objects in the YAML or JSON documents of data, with lists
// flattened. Empty documents, and those that are not mappings, hold no object,
// but an array of objects is an error. It reads on after an error, and joins an
// *Error for each.
func Parse(file string, data []byte) ([]Object, error) {
	var (
		objects []Object
		errs    []error
		aliases aliasMeter
	)
	for doc, err := range split(file, bytes.NewReader(data)) {
		if err == nil {
			err = aliases.checkText(doc)
		}
		if err != nil {
			return objects, errors.Join(append(errs, err)...)
		}
		found, err := parseChunk(doc, false)
		objects = append(objects, found...)
		errs = append(errs, err)
	}
	return objects, errors.Join(errs...)
}

// Stream is ReadText and Parse for an input of any length. It holds one document at a time, so MaxSize limits each
// of them, and not their sum. A fault in the text is an *Error, and any other error ends the stream.
// So that no object is passed over in silence, a document must be empty or one mapping.
func Stream(file string, r io.Reader) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		for doc, err := range split(file, asText(r)) {
			var found []Object
			if err == nil {
				err = new(aliasMeter).checkText(doc)
			}
			if err == nil {
				err = doc.checkOneObject()
			}
			if err == nil {
				found, err = parseChunk(doc, true)
			}
			for _, o := range found {
				if !yield(o, nil) {
					return
				}
			}
			if err != nil && !yield(Object{}, err) {
				return
			}
		}
	}
}

func lineBreaks(text []byte) int { return bytes.Count(text, []byte("\n")) }

// parseChunk reads the text between two --- lines: one YAML document, or a stream of JSON values.
func parseChunk(chunk *document, onlyMappings bool) ([]Object, error) {
	var objects []Object
	decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(chunk.text), 4096)
	rest, line := chunk.text, chunk.line
	for {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return objects, chunk.syntaxError(err)
		}
		pos := token.Position{Filename: chunk.file, Line: line}
		if isBareList(raw) {
			return objects, &Error{pos, "kubectl does not read a bare list of objects: " +
				"put them under items in a List, or in documents of their own"}
		}
		isEmpty := len(raw) == 0 || string(raw) == "null"
		isMapping := bytes.HasPrefix(raw, []byte("{"))
		if onlyMappings && !isEmpty && !isMapping {
			return objects, &Error{pos, "this document is not a manifest, which is a mapping with apiVersion and kind"}
		}
		if !isMapping {
			continue
		}
		doc := chunk
		if start := bytes.TrimSpace(rest); bytes.HasPrefix(start, raw) {
			line += lineBreaks(rest[:bytes.IndexByte(rest, '{')])
			doc = &document{file: chunk.file, line: line, text: raw}
			rest = start[len(raw):]
			line += lineBreaks(raw)
		}
		var content map[string]any
		if err := utiljson.Unmarshal(raw, &content); err != nil {
			return objects, doc.syntaxError(err)
		}
		objects = flatten(objects, Object{Content: content, doc: doc})
	}
}

// isBareList tells an array of manifests, as `jq .items` writes, from others such as a JSON patch.
func isBareList(raw json.RawMessage) bool {
	var items []metav1.TypeMeta
	isManifest := func(item metav1.TypeMeta) bool { return item.APIVersion != "" && item.Kind != "" }
	isArray := bytes.HasPrefix(raw, []byte("[")) && utiljson.Unmarshal(raw, &items) == nil
	return isArray && slices.ContainsFunc(items, isManifest)
}

// syntaxError moves the decoder's position, which counts from the start of d, into the file.
func (d *document) syntaxError(err error) error {
	after := func(text []byte) token.Position {
		return token.Position{Filename: d.file, Line: d.line + lineBreaks(text)}
	}
	if syntax, ok := errors.AsType[utilyaml.JSONSyntaxError](err); ok {
		return &Error{after(d.text[:min(int(syntax.Offset), len(d.text))]), "invalid JSON: " + syntax.Err.Error()}
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return &Error{after(bytes.TrimRight(d.text, "\n")), "invalid JSON: the text ends inside a value"}
	}
	return d.yamlError(err)
}

// flatten appends o, or the items of o if it is a list.
func flatten(objects []Object, o Object) []Object {
	value, hasItems := o.Content["items"]
	items, isList := value.([]any)
	if !isList && (!hasItems || value != nil) {
		return append(objects, o)
	}
	for i, item := range items {
		content, ok := item.(map[string]any)
		if !ok {
			continue
		}
		// The items of a typed list, such as NodeList, leave out their kind.
		kind := strings.TrimSuffix(o.Kind(), "List")
		if content["kind"] == nil && kind != "" {
			content["kind"] = kind
			content["apiVersion"] = o.APIVersion()
		}
		prefix := o.prefix + "items[" + strconv.Itoa(i) + "]."
		objects = flatten(objects, Object{Content: content, doc: o.doc, prefix: prefix})
	}
	return objects
}
