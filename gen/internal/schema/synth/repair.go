package synth

import (
	"slices"
	"strconv"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/location"
)

// repairBudget is the work that one repair may do, the repairs within it included.
const repairBudget = 6000

// draft is a value on its way to satisfying the rules of its node.
type draft struct {
	value any
	// defaulted is the value as rules see it.
	defaulted any
	broken    []*rule
	// trace is the same for drafts that break the same rules in the same way.
	trace string
}

func (s search) draft(n *model.Node, value any) draft {
	d := draft{value: value, defaulted: s.Defaulted(n, value)}
	d.broken = s.broken(n, d.defaulted)
	for _, r := range d.broken {
		_, trace := r.trace(s.bind(n, d.defaulted, nil))
		d.trace += strconv.Itoa(slices.Index(s.facts(n).rules, r)) + trace
	}
	return d
}

// repair edits value until the rules of n hold, or else returns the candidate that breaks the fewest. It takes only
// candidates that keep accepts, and ignores the rules at pinned and below it. The package comment has an example.
func (s search) repair(n *model.Node, value any, pinned location.Location, keep func(any) bool) any {
	if len(s.facts(n).rules) == 0 {
		return value
	}
	best := s.draft(n, value)
	if len(best.broken) == 0 {
		return value
	}
	otherFaults := func(d draft) int { return s.schemaErrors(n, d.value) + s.brokenBelow(n, d.defaulted, pinned) }
	allowed := otherFaults(best)
	traces := map[string]bool{best.trace: true}
	tried := triedSet{}
	queue := []draft{best}
	s = s.within(repairBudget)
	for len(queue) > 0 && !s.exhausted() {
		from := queue[0]
		queue = queue[1:]
		for _, e := range s.edits(n, from.broken[0]) {
			if s.exhausted() {
				break
			}
			candidate, ok := s.editKeeping(n, from.value, e, keep)
			if !ok || !tried.add(candidate) {
				continue
			}
			next := s.draft(n, candidate)
			if traces[next.trace] || otherFaults(next) > allowed {
				continue
			}
			if len(next.broken) == 0 {
				return candidate
			}
			traces[next.trace] = true
			queue = append(queue, next)
			if len(next.broken) < len(best.broken) {
				best = next
			}
		}
		slices.SortStableFunc(queue, func(a, b draft) int { return len(a.broken) - len(b.broken) })
	}
	return best.value
}

// editKeeping makes an edit in the last element of each list and map, or if keep refuses that, in the first.
func (s search) editKeeping(n *model.Node, value any, e edit, keep func(any) bool) (candidate any, ok bool) {
	candidate = s.edited(n, value, e)
	if keep(candidate) {
		return candidate, true
	}
	e.first = true
	candidate = s.edited(n, value, e)
	return candidate, keep(candidate)
}
