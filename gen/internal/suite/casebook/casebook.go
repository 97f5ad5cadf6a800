// Package casebook collects the cases of one kind. Each is tried on the offline
// apiserver exactly as the suite will send it, and then kept as a row of a table.
package casebook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
	"github.com/crdsmith/crdsmith/internal/suiterun/offline"
)

// ExamplePrefix starts the name of each case that an author wrote, and of no other.
const ExamplePrefix = "example "

// Book is the cases of one kind.
type Book struct {
	*synth.Builder
	entries map[*model.Node][]*Entry
	gaps    map[*model.Node][]string
	spared  []func(cases.Object) bool
}

// New returns an empty book.
func New(kind *model.Kind) (*Book, error) {
	builder, err := synth.New(kind, release.Newest)
	return &Book{Builder: builder, entries: map[*model.Node][]*Entry{}, gaps: map[*model.Node][]string{}}, err
}

// Where names a node in a message, as Kind.path.
func (b *Book) Where(n *model.Node) string {
	return strings.TrimSuffix(b.Kind().Name+"."+n.Path.String(), ".")
}

// Trial is a value to send at a node.
type Trial struct {
	Value any
	// Missing leaves the node out instead.
	Missing bool
	// Old, unless it is nil, makes the trial an update from that value.
	Old any
}

// Entry is a trial and its outcome. To make a case of it, name it and say what it expects.
type Entry struct {
	Trial
	Node  *model.Node
	Reply cases.Reply

	Name string
	Pos  token.Position
	cases.Expectation

	around     cases.Object
	value, old string
}

// Try sends a trial in a minimal valid object. It fails if the old value is refused.
func (b *Book) Try(n *model.Node, t Trial) (*Entry, error) {
	e := &Entry{Trial: t, Node: n}
	switch {
	case n.Parent == nil:
		e.around = b.Minimal()
	case t.Missing:
		e.surround(b.Without(n), b.Minimal())
	default:
		e.surround(b.With(n, t.Value), b.Minimal())
	}
	if !t.Missing {
		e.value = JSON(t.Value)
	}
	if t.Old != nil {
		e.old = JSON(t.Old)
	}
	write, err := cases.Place(e.around, e.Path, e.value, e.old, b.Kind().HasStatus)
	if err != nil {
		return nil, err
	}
	e.Reply, err = offline.Send(b.Validator(), write)
	return e, err
}

// surround leaves at the path what the minimal object has there, so that With says only what else is needed.
func (e *Entry) surround(p synth.Placed, minimal cases.Object) {
	e.Path, e.around = p.At, p.At.Delete(p.Object).(cases.Object)
	if value, ok := p.At.Get(minimal); ok {
		e.around = p.At.Set(p.Object, value).(cases.Object)
	}
}

// Size returns the length of the entry's value in JSON.
func (e *Entry) Size() int { return len(e.value) }

// IsExample reports whether an author wrote the case.
func (e *Entry) IsExample() bool { return strings.HasPrefix(e.Name, ExamplePrefix) }

// Same reports whether two cases of a node send and expect the same.
func (e *Entry) Same(o *Entry) bool {
	return o.value == e.value && o.old == e.old && o.IsExample() == e.IsExample() &&
		o.Refusal == e.Refusal && o.At == e.At && o.Stored == e.Stored
}

// Add keeps an entry as a case, and reports true, unless the same is there.
func (b *Book) Add(e *Entry) bool {
	if slices.ContainsFunc(b.entries[e.Node], e.Same) {
		return false
	}
	b.entries[e.Node] = append(b.entries[e.Node], e)
	return true
}

// Entries returns the cases of a node.
func (b *Book) Entries(n *model.Node) []*Entry { return b.entries[n] }

// Gap records why a constraint of n lacks a case.
func (b *Book) Gap(n *model.Node, format string, args ...any) {
	b.gaps[n] = append(b.gaps[n], fmt.Sprintf(format, args...))
}

// Gaps returns what Gap recorded.
func (b *Book) Gaps(n *model.Node) []string { return b.gaps[n] }

// Spare marks as raw each admitted case that is like a witness of a fault at
// path: it has a value there if the witness has, and lacks one if the witness does.
func (b *Book) Spare(path model.Path, witness cases.Object) {
	present := witness == nil || reaches(witness, path, true)
	b.spared = append(b.spared, func(object cases.Object) bool { return reaches(object, path, present) })
}

// reaches reports whether value has all of path but its last step, and that one present or not.
func reaches(value any, path model.Path, present bool) bool {
	if len(path) == 0 || value == nil {
		return len(path) == 0 && (value != nil) == present
	}
	object, _ := value.(cases.Object)
	if path[0] != model.Each {
		return reaches(object[path[0]], path[1:], present)
	}
	items, _ := value.([]any)
	return slices.ContainsFunc(slices.AppendSeq(slices.Clip(items), maps.Values(object)), func(v any) bool { return reaches(v, path[1:], present) })
}

// JSON encodes a raw JSON value compactly, with its keys in order.
func JSON(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("encoding a raw JSON value: %v", err))
	}
	return strings.TrimSuffix(out.String(), "\n")
}
