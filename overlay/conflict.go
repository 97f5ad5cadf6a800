package overlay

import "slices"

// meetings knows where two valid overlays, given by position, reach the same slot.
type meetings interface {
	// narrow removes from rivals some that cannot meet overlay a. It is quicker than asking about each.
	narrow(rivals bitset, a int, scope Scope)
	// meet returns a place where both match, if there is one.
	meet(a, b int, scope Scope) (Place, bool)
}

// accept takes the valid overlays in order, and refuses each that meets an
// accepted one of the same weight on a slot where they disagree.
func (s *Snapshot) accept(where meetings) {
	claims := map[Slot]bitset{} // the accepted overlays of the current weight that set each slot
	for i, o := range s.valid {
		if i > 0 && s.valid[i-1].Weight != o.Weight {
			clear(claims)
		}
		s.findRivals(i, claims, where)
		if o.result.Contest == nil && o.WasInConflict {
			s.findRivals(i, claims, anywhere{})
			if o.result.Contest != nil {
				o.result.Contest.Presumed = true
			}
		}
		if o.result.Contest != nil {
			o.result.State = Conflict
			continue
		}
		s.accepted = append(s.accepted, o)
		for _, own := range o.wins {
			if claims[own.Slot] == nil {
				claims[own.Slot] = newBitset(len(s.valid))
			}
			claims[own.Slot].set(i)
		}
	}
}

// findRivals fills in the rivals of one overlay, and its first contest.
func (s *Snapshot) findRivals(i int, claims map[Slot]bitset, where meetings) {
	result := s.valid[i].result
	for _, own := range s.valid[i].wins {
		if claims[own.Slot] == nil {
			continue
		}
		rivals := slices.Clone(claims[own.Slot])
		where.narrow(rivals, i, own.Slot.Scope)
		for rival := range rivals.members() {
			theirs := s.valid[rival].winFor(own.Slot)
			if !own.disagrees(&theirs.Setting) {
				continue
			}
			place, met := where.meet(i, rival, own.Slot.Scope)
			if !met {
				continue
			}
			result.Rivals = append(result.Rivals, theirs.Overlay)
			if result.Contest == nil {
				result.Contest = &Contest{Place: place, Own: own.Setting, Rival: theirs.Overlay, Theirs: theirs.Setting}
			}
		}
	}
	slices.Sort(result.Rivals)
	result.Rivals = slices.Compact(result.Rivals)
}

// anywhere supposes that any two overlays meet.
type anywhere struct{}

func (anywhere) narrow(bitset, int, Scope)          {}
func (anywhere) meet(int, int, Scope) (Place, bool) { return Place{}, true }
