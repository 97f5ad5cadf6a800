package automata

// Meets reports whether l and other have a member in common. It is much cheaper than Intersect, since it stops at the
// first such member and mostly builds no automaton.
func (l *Language) Meets(other *Language) (bool, error) {
	for _, a := range l.bands {
		for _, b := range other.bands {
			lo, hi := max(a.min, b.min), min(a.max, b.max)
			if lo > hi {
				continue
			}
			length, found, err := shortestCommon(a.dfa, b.dfa, hi)
			switch {
			case err != nil:
				return false, err
			case !found:
			case length >= lo:
				return true, nil
			default:
				// Only the whole product can say whether a longer one follows.
				common, err := l.Intersect(other)
				return err == nil && !common.Empty(), err
			}
		}
	}
	return false, nil
}

// shortestCommon returns the length of the shortest string that both automata accept, up to longest.
func shortestCommon(a, b *dfa, longest int) (length int, found bool, err error) {
	if a == nothing || b == nothing {
		return 0, false, nil
	}
	type pair struct{ a, b int32 }
	_, letters := a.refine(b.alphabet)
	seen := map[pair]bool{{}: true}
	for reached := []pair{{}}; len(reached) > 0 && length <= longest; length++ {
		var further []pair
		for _, from := range reached {
			if a.accept[from.a] && b.accept[from.b] {
				return length, true, nil
			}
			for _, letter := range letters {
				to := pair{a.step(from.a, letter[0]), b.step(from.b, letter[1])}
				if !seen[to] {
					seen[to] = true
					further = append(further, to)
				}
			}
		}
		if len(seen) > MaxStates {
			return 0, false, ErrTooLarge
		}
		reached = further
	}
	return 0, false, nil
}
