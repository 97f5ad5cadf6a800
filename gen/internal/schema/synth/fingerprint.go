package synth

import "hash/maphash"

// fingerprint stands for a raw JSON value in the tables of what a Builder has judged. Searches come by the same values
// again and again, and judging one costs far more than this.
type fingerprint uint64

var seed = maphash.MakeSeed()

// fingerprintOf also returns the weight of a value, which is the number of values in it.
func fingerprintOf(value any) (_ fingerprint, weight int) {
	type entry struct {
		key   string
		value fingerprint
	}
	const list, object = 1, 2
	var sum fingerprint
	weight = 1
	switch value := value.(type) {
	case []any:
		sum = list
		for _, item := range value {
			inner, innerWeight := fingerprintOf(item)
			sum = hashOf([2]fingerprint{sum, inner})
			weight += innerWeight
		}
	case map[string]any:
		sum = object
		for key, field := range value {
			inner, innerWeight := fingerprintOf(field)
			sum += hashOf(entry{key, inner}) // a sum is the same in any order
			weight += innerWeight
		}
	case string:
		sum = fingerprint(maphash.String(seed, value))
	default:
		sum = hashOf(value)
	}
	return sum, weight
}

func hashOf[T comparable](value T) fingerprint { return fingerprint(maphash.Comparable(seed, value)) }

// triedSet holds the candidates of one search. Many edits lead to the same.
type triedSet map[fingerprint]bool

// add reports whether the values are new.
func (t triedSet) add(values ...any) bool {
	key, _ := fingerprintOf(values)
	known := t[key]
	t[key] = true
	return !known
}
