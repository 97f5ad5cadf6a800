package overlay

import (
	"maps"
	"slices"
)

// keyTables is the accepted overlays of a snapshot, arranged for a [Matcher].
// Each bitset here is a set of positions in overlays.
type keyTables struct {
	overlays []*compiled
	keys     []*keyTable
	// setters has, by Scope, the overlays that set some slot of that scope.
	setters [2]bitset
	// slots numbers the slot of each win of each overlay. The stacked settings
	// of a slot have a number of their own.
	slots     [][]int
	slotCount int
	// slotsIn counts those numbers by Scope.
	slotsIn [2]int
}

// keyTable tells which overlays a label of one key lets pass. An overlay that
// does not select on the key is in each of its sets but selectors.
type keyTable struct {
	key         string
	selectors   bitset
	constraints map[int]*constraint
	// absent is who passes if the key is absent.
	absent bitset
	// listed has who passes with each value that some overlay lists.
	listed      []listedValue
	listedIndex map[string]bitset
	// unlisted is who passes with any other value, but for those in bounded, which must be asked.
	unlisted bitset
	bounded  []int
}

type listedValue struct {
	value  string
	passes bitset
}

func newKeyTables(accepted []*compiled) *keyTables {
	idle := func(o *compiled) bool { return o.contradictory() || len(o.wins) == 0 }
	t := &keyTables{overlays: slices.DeleteFunc(slices.Clone(accepted), idle)}
	t.setters = [2]bitset{newBitset(len(t.overlays)), newBitset(len(t.overlays))}

	type layer struct {
		slot    Slot
		stacked bool
	}
	numbers := map[layer]int{}
	byKey := map[string]map[int]*constraint{}
	for i, o := range t.overlays {
		var slots []int
		for _, w := range o.wins {
			t.setters[w.Slot.Scope].set(i)
			l := layer{w.Slot, w.Stacks}
			if _, ok := numbers[l]; !ok {
				numbers[l] = len(numbers)
				t.slotsIn[w.Slot.Scope]++
			}
			slots = append(slots, numbers[l])
		}
		t.slots = append(t.slots, slots)
		for _, c := range o.constraints {
			if byKey[c.key] == nil {
				byKey[c.key] = map[int]*constraint{}
			}
			byKey[c.key][i] = c
		}
	}
	t.slotCount = len(numbers)
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		t.keys = append(t.keys, newKeyTable(key, byKey[key], len(t.overlays)))
	}
	return t
}

func newKeyTable(key string, constraints map[int]*constraint, overlays int) *keyTable {
	k := &keyTable{key: key, constraints: constraints, selectors: newBitset(overlays), listedIndex: map[string]bitset{}}
	k.unlisted = newBitset(overlays)
	k.unlisted.setRange(0, overlays)
	k.absent = slices.Clone(k.unlisted)
	listers := map[string][]int{}
	for i, c := range constraints {
		k.selectors.set(i)
		if c.needsKey {
			k.absent.unset(i)
		}
		if c.only != nil || c.bounded {
			k.unlisted.unset(i)
		}
		if c.only == nil && c.bounded {
			k.bounded = append(k.bounded, i)
		}
		for value := range c.only.Union(c.except) {
			listers[value] = append(listers[value], i)
		}
	}
	for _, value := range slices.Sorted(maps.Keys(listers)) {
		passes := newBitset(overlays)
		k.addPassing(passes, value)
		for _, i := range listers[value] {
			passes.unset(i)
			if constraints[i].allows(value) {
				passes.set(i)
			}
		}
		k.listed = append(k.listed, listedValue{value, passes})
		k.listedIndex[value] = passes
	}
	return k
}

// addPassing adds the overlays that one value lets pass.
func (k *keyTable) addPassing(passes bitset, value string) {
	if listed, ok := k.listedIndex[value]; ok {
		passes.add(listed)
		return
	}
	passes.add(k.unlisted)
	for _, i := range k.bounded {
		if k.constraints[i].allows(value) {
			passes.set(i)
		}
	}
}

// passing returns the overlays that a label lets pass. Nil is an absent key.
func (k *keyTable) passing(l *Label) bitset {
	if l == nil || l.absent() {
		return k.absent
	}
	passes := make(bitset, len(k.absent))
	for _, value := range l.Values {
		k.addPassing(passes, value)
	}
	if len(l.Open) > 0 {
		passes.add(k.unlisted)
		for i, c := range k.constraints {
			passes.unset(i)
			if c.admits(l) {
				passes.set(i)
			}
		}
	}
	return passes
}

// fewValues is the number of listed values up to which asking a label for each
// is quicker than having it list its own.
const fewValues = 4

// passingLive is passing for a label that is read in place. The result may be scratch, or one of the table's own sets.
func (k *keyTable) passingLive(l LiveLabel, scratch bitset) bitset {
	left := l.Len()
	switch {
	case left < 0:
		return k.passing(&Label{Key: k.key, Open: l.Open()})
	case left == 0:
		return k.absent
	case len(k.listed) > fewValues || len(k.bounded) > 0:
		clear(scratch)
		for _, value := range l.Values() {
			k.addPassing(scratch, value)
		}
		return scratch
	case left == 1:
		for i := range k.listed {
			if l.Has(k.listed[i].value) {
				return k.listed[i].passes
			}
		}
		return k.unlisted
	}
	clear(scratch)
	for _, listed := range k.listed {
		if l.Has(listed.value) {
			scratch.add(listed.passes)
			left--
		}
	}
	if left > 0 {
		scratch.add(k.unlisted)
	}
	return scratch
}
