package synth

import "math"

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
