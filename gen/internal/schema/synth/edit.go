package synth

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/location"
)

// A change maps the value at a node to its successor. Nil stands for no value, and null for JSON's.
type change func(current any) any

type null struct{}

func set(value any) change {
	if value == nil {
		value = null{}
	}
	return func(any) any { return value }
}

func remove(any) any { return nil }

// An edit changes one node. In a list it takes the last item, and in a map the last key.
type edit struct {
	node   *model.Node
	change change
	// first takes the first item or key instead.
	first bool
	// loose lets repairs change the new value, as long as there is one.
	loose bool
	// blunt skips repairs: the server runs no rule on an object with such a fault.
	blunt bool
}

// apply returns the value of n after an edit at or below n, and where the edit
// fell. It adds what is missing on the way down, and on the way back up
// repairs each level around the edit: n itself only if asked.
func (b *Builder) apply(n *model.Node, value any, e edit, repair bool) (any, location.Location) {
	if n == e.node {
		return e.change(value), nil
	}
	if value == nil {
		value = b.Value(n)
	}
	child, step := b.step(n, value, e)
	current, _ := step.Get(value)
	next, below := b.apply(child, current, e, true)
	switch next.(type) {
	case nil:
		value = step.Delete(value)
	case null:
		value = step.Set(value, nil)
	default:
		value = step.Set(value, next)
	}
	at := slices.Concat(step, below)
	if repair && !e.blunt {
		pinned, present := at.Get(value)
		value = b.repair(n, value, at, func(candidate any) bool {
			if _, ok := at[:len(at)-1].Get(candidate); !ok {
				return false
			}
			got, ok := at.Get(candidate)
			return ok == present && (e.loose && b.Valid(e.node, got) || reflect.DeepEqual(got, pinned))
		})
	}
	return value, at
}

// step returns the child of n on the way to an edit, and where it is in value.
func (b *Builder) step(n *model.Node, value any, e edit) (*model.Node, location.Location) {
	child := e.node
	for child.Parent != n {
		child = child.Parent
	}
	var here location.Location
	pick := func(size int) int {
		if e.first {
			return 0
		}
		return max(size-1, 0)
	}
	if child.Name != model.Each {
		return child, here.Field(child.Name)
	}
	if list, ok := value.([]any); ok {
		return child, here.Index(pick(len(list)))
	}
	if entries, _ := value.(map[string]any); len(entries) > 0 {
		return child, here.Key(slices.Sorted(maps.Keys(entries))[pick(len(entries))])
	}
	return child, here.Key(b.Key(n))
}

// read returns what an edit of target would find in a value of n.
func (b *Builder) read(n *model.Node, value any, target *model.Node) any {
	for n != target && value != nil {
		var step location.Location
		n, step = b.step(n, value, edit{node: target})
		value, _ = step.Get(value)
	}
	return value
}

// repairBudget is the work that one repair may do, its own repairs included. A
// clock would make the outcome differ between machines; the unit is one JSON value judged.
const repairBudget = 6000

// spend returns a function that reports whether less than budget has been used
// since, and another that ends the allowance. One within another ends with it at the latest.
func (b *Builder) spend(budget int) (left func() bool, done func()) {
	outer := b.limit
	b.limit = min(outer, b.work+budget)
	return func() bool { return b.work < b.limit }, func() { b.limit = outer }
}

// attempts are the candidates of one search. Many edits lead to the same, and judging costs more than remembering.
type attempts map[string]bool

// add reports whether the values are new.
func (a attempts) add(values ...any) bool {
	key, _ := json.Marshal(values) // they are raw JSON
	known := a[string(key)]
	a[string(key)] = true
	return !known
}

// weight counts the values in a JSON value.
func weight(value any) int {
	total := 1
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			total += weight(item)
		}
	case map[string]any:
		for _, field := range value {
			total += weight(field)
		}
	}
	return total
}

// repair edits value until the rules of n hold, keeping to candidates that
// keep accepts. Rules at pinned and below it are none of its business. It
// searches outwards from value, and follows only candidates that take a new
// way through some broken rule.
func (b *Builder) repair(n *model.Node, value any, pinned location.Location, keep func(any) bool) any {
	if len(b.facts(n).rules) == 0 {
		return value
	}
	type state struct {
		value  any
		broken []*rule
	}
	seen := b.defaulted(n, value)
	broken, trace := b.traced(n, seen)
	if len(broken) == 0 {
		return value
	}
	allowed := b.schemaErrors(n, value) + b.brokenBelow(n, seen, pinned)
	best, traces := state{value, broken}, map[string]bool{trace: true}
	tried := attempts{}
	left, done := b.spend(repairBudget)
	defer done()
	for queue := []state{best}; len(queue) > 0 && left(); {
		from := queue[0]
		queue = queue[1:]
		for _, e := range b.edits(n, from.broken[0]) {
			if !left() {
				break
			}
			candidate, _ := b.apply(n, from.value, e, false)
			if !keep(candidate) {
				e.first = true
				if candidate, _ = b.apply(n, from.value, e, false); !keep(candidate) {
					continue
				}
			}
			if !tried.add(candidate) {
				continue
			}
			seen := b.defaulted(n, candidate)
			broken, trace := b.traced(n, seen)
			if traces[trace] || b.schemaErrors(n, candidate)+b.brokenBelow(n, seen, pinned) > allowed {
				continue
			}
			if len(broken) == 0 {
				return candidate
			}
			traces[trace] = true
			queue = append(queue, state{candidate, broken})
			if len(broken) < len(best.broken) {
				best = state{candidate, broken}
			}
		}
		slices.SortStableFunc(queue, func(a, b state) int { return len(a.broken) - len(b.broken) })
	}
	return best.value
}
