package overlay

import (
	"encoding/binary"
	"slices"
	"strings"
)

// LabelTable makes equal labels share one pointer, which keeps a large catalog
// small and quick to index. Its zero value is ready, for one goroutine.
type LabelTable struct {
	labels map[string]*Label
	sets   map[string]Labels
	key    []byte
}

// Label returns the table's label for a key and a set of values.
func (t *LabelTable) Label(key string, values []string) *Label {
	if len(values) > 1 {
		values = slices.Compact(slices.Sorted(slices.Values(values)))
	}
	t.key = appendLabel(t.key[:0], key, values)
	l, ok := t.labels[string(t.key)]
	if !ok {
		if t.labels == nil {
			t.labels = map[string]*Label{}
		}
		l = &Label{Key: key, Values: slices.Clone(values)}
		t.labels[string(t.key)] = l
	}
	return l
}

// Set sorts labels, and returns the table's slice with that content.
func (t *LabelTable) Set(labels Labels) Labels {
	slices.SortFunc(labels, func(a, b *Label) int { return strings.Compare(a.Key, b.Key) })
	t.key = t.key[:0]
	for _, l := range labels {
		if len(l.Open) > 0 {
			return labels
		}
		t.key = appendLabel(t.key, l.Key, l.Values)
	}
	if shared, ok := t.sets[string(t.key)]; ok {
		return shared
	}
	if t.sets == nil {
		t.sets = map[string]Labels{}
	}
	t.sets[string(t.key)] = labels
	return labels
}

// appendLabel writes lengths, so that no text can pass for a separator.
func appendLabel(b []byte, key string, values []string) []byte {
	b = binary.AppendUvarint(appendText(b, key), uint64(len(values)))
	for _, v := range values {
		b = appendText(b, v)
	}
	return b
}

func appendText(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}
