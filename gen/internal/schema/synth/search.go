package synth

import (
	"encoding/json"
	"math"
)

// search is a Builder within one search for a value, which has a budget. The unit of work is one JSON value handed
// to a rule: a clock would make the outcome differ between machines.
//
// Whatever the Builder remembers, it works out in a search of its own. Otherwise one field's cases would depend on
// how much of its budget another field had left.
type search struct {
	*Builder
	// exempt, if set, is the rule that the search is out to break. Repairs leave it alone.
	exempt *rule
	// work is what has been done so far. It is shared with the searches that this one is a part of.
	work *int
	// limit is the amount of work at which this search stops.
	limit int
}

// search starts a search that has no limit.
func (b *Builder) search() search { return search{Builder: b, work: new(0), limit: math.MaxInt} }

// within returns a part of s that ends after budget more work, or with s if that is sooner.
func (s search) within(budget int) search {
	s.limit = min(s.limit, *s.work+budget)
	return s
}

// exempting returns s without regard for one rule.
func (s search) exempting(r *rule) search {
	s.exempt = r
	return s
}

func (s search) exhausted() bool { return *s.work >= s.limit }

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

// triedSet holds the candidates of one search. Many edits lead to the same, and judging costs more than remembering.
type triedSet map[string]bool

// add reports whether the values are new.
func (t triedSet) add(values ...any) bool {
	key, _ := json.Marshal(values) // they are raw JSON
	known := t[string(key)]
	t[string(key)] = true
	return !known
}
