package manifest

import (
	"fmt"
	"go/token"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Object is one manifest. One that was made from Content alone has no positions.
type Object struct {
	// Content is raw JSON, with whole numbers as int64.
	Content map[string]any

	doc *document
	// prefix leads from the document to the object, if that is an item of a list.
	prefix string
}

type document struct {
	file string
	line int
	text []byte

	// Positions are wanted only for faults, so the tree that has them is built on demand.
	once sync.Once
	root yaml.Node
}

// APIVersion returns the object's apiVersion, or "".
func (o Object) APIVersion() string { return o.text("apiVersion") }

// Kind returns the object's kind, or "".
func (o Object) Kind() string { return o.text("kind") }

// Name returns the object's name, or "".
func (o Object) Name() string { return o.text("metadata", "name") }

// Namespace returns the object's namespace, or "".
func (o Object) Namespace() string { return o.text("metadata", "namespace") }

func (o Object) text(fields ...string) string {
	s, _, _ := unstructured.NestedString(o.Content, fields...)
	return s
}

// Pos returns where the field at a path was written, or else its nearest
// ancestor. Paths are the apiserver's: spec.requirements[0].key, spec.limits[cpu].
func (o Object) Pos(path string) token.Position {
	if o.doc == nil {
		return token.Position{}
	}
	at, _, _ := o.doc.find(o.prefix + path)
	return o.doc.pos(at)
}

// Unquoted returns the text of the value at path, if it is a scalar written without quotes.
func (o Object) Unquoted(path string) (string, bool) {
	if o.doc == nil {
		return "", false
	}
	_, value, exact := o.doc.find(o.prefix + path)
	return value.Value, exact && value.Kind == yaml.ScalarNode && value.Style == 0
}

// Repeats returns an error for each key that a mapping has twice. As in kubectl, Content holds the last value.
func (o Object) Repeats() []*Error {
	if o.doc == nil {
		return nil
	}
	var (
		repeats []*Error
		walk    func(*yaml.Node)
	)
	walk = func(n *yaml.Node) {
		seen := map[string]*yaml.Node{}
		for i, child := range n.Content {
			if n.Kind != yaml.MappingNode || i%2 == 1 {
				walk(child)
				continue
			}
			if first := seen[child.Value]; first != nil && child.Tag != mergeTag {
				message := fmt.Sprintf("%q repeats the key on line %d", child.Value, o.doc.pos(first).Line)
				repeats = append(repeats, &Error{o.doc.pos(child), message})
			}
			seen[child.Value] = child
		}
	}
	_, root, _ := o.doc.find(o.prefix)
	walk(root)
	return repeats
}

func (d *document) pos(n *yaml.Node) token.Position {
	return token.Position{Filename: d.file, Line: d.line + max(n.Line, 1) - 1, Column: n.Column}
}

// find follows path as far as it leads. at is the last key or item on the way.
func (d *document) find(path string) (at, value *yaml.Node, exact bool) {
	at, value = d.tree(), d.tree()
	for {
		if value.Alias != nil {
			value = value.Alias
		}
		path = strings.TrimPrefix(path, ".")
		if path == "" {
			return at, value, true
		}
		key, child, rest := step(value, path)
		if child == nil {
			return at, value, false
		}
		at, value, path = key, child, rest
	}
}

// step follows the first key or index of path from n. child is nil if n has none such.
func step(n *yaml.Node, path string) (key, child *yaml.Node, rest string) {
	if n.Kind == yaml.SequenceNode {
		index, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(n.Content) {
			return n.Content[i], n.Content[i], rest
		}
		return nil, nil, ""
	}
	// A key may hold dots, so the longest that fits is the one meant.
	for i := 0; i+1 < len(n.Content); i += 2 {
		k := n.Content[i]
		after, ok := strings.CutPrefix(path, "["+k.Value+"]")
		if !ok {
			after, ok = strings.CutPrefix(path, k.Value)
		}
		fits := ok && len(after) < len(path) && (after == "" || after[0] == '.' || after[0] == '[')
		if fits && (child == nil || len(after) <= len(rest)) {
			key, child, rest = k, n.Content[i+1], after
		}
	}
	return key, child, rest
}
