package inprocess

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// memory stands in for etcd. It keeps every change, so that a watch can start from any revision.
type memory struct {
	mu       sync.Mutex
	revision uint64
	entries  map[string]entry
	changes  []change
	// changed is closed at the next change.
	changed chan struct{}
}

// entry is an encoded object. The zero entry stands for one that does not exist.
type entry struct {
	data     []byte
	revision uint64
}

func (e entry) exists() bool { return e.data != nil }

// change is one write. For a deletion, after has only its revision.
type change struct {
	key           string
	revision      uint64
	before, after entry
}

func newMemory() *memory {
	return &memory{revision: 1, entries: map[string]entry{}, changed: make(chan struct{})}
}

func (m *memory) get(key string) entry {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.entries[key]
}

// swap puts data in place of the entry that the caller has read, or deletes that for nil.
// It reports false, and does nothing, if the entry has changed since.
func (m *memory) swap(key string, read entry, data []byte) (entry, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries[key].revision != read.revision {
		return entry{}, false
	}
	return m.write(key, entry{data: data}), true
}

func (m *memory) seed(key string, e entry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.write(key, e)
}

// write gives e the next revision, unless it has one. The caller holds the lock.
func (m *memory) write(key string, e entry) entry {
	m.revision = max(m.revision+1, e.revision)
	if e.revision == 0 {
		e.revision = m.revision
	}
	m.changes = append(m.changes, change{key: key, revision: m.revision, before: m.entries[key], after: e})
	m.entries[key] = e
	if !e.exists() {
		delete(m.entries, key)
	}
	close(m.changed)
	m.changed = make(chan struct{})
	return e
}

// selection is one key, or all the keys below one.
type selection struct {
	key       string
	recursive bool
}

func (s selection) has(key string) bool {
	if s.recursive {
		return strings.HasPrefix(key, strings.TrimSuffix(s.key, "/")+"/")
	}
	return key == s.key
}

// list returns entries in the order of their keys, and the revision that they are from.
func (m *memory) list(wanted selection) (entries []entry, revision uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(m.entries)) {
		if wanted.has(key) {
			entries = append(entries, m.entries[key])
		}
	}
	return entries, m.revision
}

// since returns the changes after a revision, and a channel that is closed once there are more.
func (m *memory) since(revision uint64) ([]change, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	first := len(m.changes)
	for first > 0 && m.changes[first-1].revision > revision {
		first--
	}
	return m.changes[first:], m.changed
}
