package synth

// Candidate is a value to try at a node.
type Candidate struct {
	Value any
	// Old, unless it is nil, makes the write an update from that value.
	Old any
	// Missing leaves the node out instead.
	Missing bool
	// AsKey tries Value, a string, as a key of the map at the node.
	AsKey bool
}

// Candidates returns a candidate for each value.
func Candidates[T any](values ...T) []Candidate {
	candidates := make([]Candidate, len(values))
	for i, value := range values {
		candidates[i].Value = value
	}
	return candidates
}

// Outcome says how well a candidate shows a fault.
type Outcome int

// The outcomes, worst first.
const (
	// Skipped is a candidate that was ruled out cheaply. It does not count against the budget.
	Skipped Outcome = iota
	// Missed is one that was tried, and does not show the fault.
	Missed
	// Mixed is one that shows the fault together with others.
	Mixed
	// Clean is one that shows the fault and nothing else.
	Clean
)

// Budget bounds a search for a witness. A field that is zero sets no bound.
type Budget struct {
	// Tries is how many candidates may be tried in all.
	Tries int
	// AfterMixed is how many more may be tried once there is a witness to fall back on.
	AfterMixed int
}

// Witness tries candidates in order. It returns what try makes of the first Clean one, or else of the first Mixed.
func Witness[C, W any](candidates []C, budget Budget, try func(C) (W, Outcome)) (best W, found bool) {
	left := len(candidates)
	if budget.Tries > 0 {
		left = budget.Tries
	}
	for _, candidate := range candidates {
		if left == 0 {
			break
		}
		witness, outcome := try(candidate)
		if outcome == Clean {
			return witness, true
		}
		if outcome != Skipped {
			left--
		}
		if outcome == Mixed && !found {
			best, found = witness, true
			if budget.AfterMixed > 0 {
				left = min(left, budget.AfterMixed)
			}
		}
	}
	return best, found
}

// FalseFirst compares two conditions, for a stable sort that moves to the end what meets one.
func FalseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}
