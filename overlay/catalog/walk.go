package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/text"
)

const (
	nullTag = "!!null"
	// maxProblems ends the report on a file with the same mistake in every entry.
	maxProblems = 20
)

// decoder walks a YAML tree, and collects problems with their positions.
type decoder struct {
	name     string
	problems []error
	visited  int
	stopped  bool
}

func (d *decoder) failf(n *yaml.Node, format string, args ...any) {
	if d.stopped {
		return
	}
	message := fmt.Sprintf(format, args...)
	if len(d.problems) == maxProblems {
		message, d.stopped = "too many problems; the rest is not checked", true
	}
	d.problems = append(d.problems, fmt.Errorf("%s:%d:%d: %s", d.name, n.Line, n.Column, message))
}

// visit follows an alias, and counts the node against the limit.
func (d *decoder) visit(n *yaml.Node) *yaml.Node {
	if d.visited++; d.visited > maxNodes {
		d.failf(n, "the catalog expands to more than %d values", maxNodes)
		d.stopped = true
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (d *decoder) list(n *yaml.Node, what string, each func(*yaml.Node)) {
	if n.Kind != yaml.SequenceNode {
		d.failf(n, "%s must be a list, not %s", what, describe(n))
		return
	}
	for _, item := range n.Content {
		if item = d.visit(item); d.stopped {
			return
		}
		each(item)
	}
}

// mapping calls each once for every key: first the mapping's own, then those it merges in with <<.
func (d *decoder) mapping(n *yaml.Node, what string, each func(key, value *yaml.Node)) {
	done := map[string]bool{}
	for queue := []*yaml.Node{n}; len(queue) > 0 && !d.stopped; queue = queue[1:] {
		m := queue[0]
		if m.Kind != yaml.MappingNode {
			d.failf(m, "%s must be an object, not %s", what, describe(m))
			continue
		}
		own := map[string]int{}
		for i := 0; i < len(m.Content) && !d.stopped; i += 2 {
			key, value := d.visit(m.Content[i]), d.visit(m.Content[i+1])
			switch merge := key.Tag == "!!merge"; {
			case merge && value.Kind == yaml.SequenceNode:
				d.list(value, what, func(item *yaml.Node) { queue = append(queue, item) })
			case merge:
				queue = append(queue, value)
			case own[key.Value] > 0:
				d.failf(key, "%.80q is already set on line %d", key.Value, own[key.Value])
			case !done[key.Value]:
				each(key, value)
			}
			own[key.Value], done[key.Value] = key.Line, true
		}
	}
}

// fields has a reader for each field of an object.
type fields map[string]func(*yaml.Node)

// object reads a mapping with fixed keys. A field that is null counts as left out.
func (d *decoder) object(n *yaml.Node, what string, required []string, readers fields) {
	d.mapping(n, what, func(key, value *yaml.Node) {
		name := key.Value
		switch read := readers[name]; {
		case read == nil:
			known := slices.Sorted(maps.Keys(readers))
			hint := "it has " + strings.Join(known, ", ")
			if nearest, ok := text.Nearest(name, known); ok {
				name, hint = nearest, fmt.Sprintf("did you mean %q?", nearest)
			}
			d.failf(key, "unknown field %.80q in %s; %s", key.Value, what, hint)
		case value.Kind == yaml.ScalarNode && value.ShortTag() == nullTag:
			return
		default:
			read(value)
		}
		required = slices.DeleteFunc(required, func(r string) bool { return r == name })
	})
	if n.Kind == yaml.MappingNode && len(required) > 0 {
		d.failf(n, "%s needs %q", what, required[0])
	}
}

// text returns a scalar as it was written, so that an unquoted 1.10 stays 1.10.
func (d *decoder) text(n *yaml.Node, what string) string {
	if n.Kind != yaml.ScalarNode || n.ShortTag() == nullTag {
		d.failf(n, "%s must be a string, not %s", what, describe(n))
	} else if strings.TrimSpace(n.Value) != n.Value {
		d.failf(n, "%s has space around it, so nothing would match it: %s", what, describe(n))
	}
	return n.Value
}

// word is text that cannot be empty.
func (d *decoder) word(n *yaml.Node, what string) string {
	if n.Value == "" && n.ShortTag() == "!!str" {
		d.failf(n, "%s is empty", what)
	}
	return d.text(n, what)
}
