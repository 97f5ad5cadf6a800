package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"go/token"
	"io"

	"go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
)

// ParseVerbatim reads a file that holds one JSON or YAML mapping and is no Kubernetes object. Parse would turn an
// unquoted 1.10 into 1.1, and the key y into true; here each scalar in Content is nil or keeps its spelling, as
// a string, a json.Number or a bool. A repeated key is an error. An empty file gives an Object without Content.
func ParseVerbatim(file string, data []byte) (Object, error) {
	o := Object{doc: &document{file: file, line: 1, text: data}}
	decode := o.decodeYAML
	if json.Valid(data) {
		decode = o.decodeJSON
	}
	value, err := decode()
	if err != nil {
		return Object{}, err
	}
	content, isMapping := value.(map[string]any)
	if value != nil && !isMapping {
		return Object{}, &Error{o.Pos(""), "the file must hold an object, with keys and values"}
	}
	o.Content = content
	return o, nil
}

func (o Object) decodeJSON() (any, error) {
	// One library finds repeated keys, and the other keeps the spelling of numbers.
	repeats, _ := kjson.UnmarshalStrict(o.doc.text, new(any), kjson.DisallowDuplicateFields)
	if len(repeats) > 0 {
		return nil, o.repeatsOr(&Error{o.Pos(""), repeats[0].Error()})
	}
	decoder := json.NewDecoder(bytes.NewReader(o.doc.text))
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	return value, err
}

func (o Object) decodeYAML() (any, error) {
	root, err := o.doc.onlyValue()
	if err != nil || root == nil {
		return nil, err
	}
	var aliases aliasMeter
	if err := aliases.check(o.doc, root); err != nil {
		return nil, err
	}
	keepSpelling(root)
	var value any
	if err := root.Decode(&value); err != nil {
		return nil, o.repeatsOr(o.doc.yamlError(err))
	}
	return value, nil
}

// repeatsOr returns the first repeated key as an error, or else other.
func (o Object) repeatsOr(other error) error {
	if repeats := o.Repeats(); len(repeats) > 0 {
		return repeats[0]
	}
	return other
}

// onlyValue returns the one YAML document that is not empty, or nil.
func (d *document) onlyValue() (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(d.text)); ; {
		var next yaml.Node
		err := decoder.Decode(&next)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			// kubectl's decoder also places a fault in JSON, where YAML's names only the start of the list.
			_, kubectls := Parse(d.file, d.text)
			return nil, cmp.Or[error](kubectls, d.yamlError(err))
		case len(next.Content) == 0 || next.Content[0].ShortTag() == nullTag:
		case root != nil:
			pos := token.Position{Filename: d.file, Line: next.Content[0].Line}
			return nil, &Error{pos, "a second document; the file holds one"}
		default:
			root = next.Content[0]
		}
	}
}

const (
	nullTag  = "!!null"
	mergeTag = "!!merge"
)

// keepSpelling makes every scalar below n decode as a string, but for null values.
func keepSpelling(n *yaml.Node) {
	for i, child := range n.Content {
		isKey := n.Kind == yaml.MappingNode && i%2 == 0
		special := isKey && child.Tag == mergeTag || !isKey && child.ShortTag() == nullTag
		switch {
		case child.Alias != nil:
			// The aliases have been measured. The library's own guard would refuse a file that uses many.
			n.Content[i] = child.Alias
		case child.Kind != yaml.ScalarNode:
			keepSpelling(child)
		case !special:
			child.Tag = "!!str"
		}
	}
	if n.Kind == yaml.MappingNode {
		joinMerges(n)
	}
}

// joinMerges rewrites {<<: *a, <<: *b}, which kubectl reads, as {<<: [*a, *b]}, which the library wants.
func joinMerges(mapping *yaml.Node) {
	var kept []*yaml.Node
	sources := &yaml.Node{Kind: yaml.SequenceNode}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		switch {
		case key.Tag != mergeTag:
			kept = append(kept, key, value)
		case value.Kind == yaml.SequenceNode:
			sources.Content = append(sources.Content, value.Content...)
		default:
			sources.Content = append(sources.Content, value)
		}
	}
	if len(sources.Content) > 0 {
		mapping.Content = append(kept, &yaml.Node{Kind: yaml.ScalarNode, Tag: mergeTag, Value: "<<"}, sources)
	}
}
