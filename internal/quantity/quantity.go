// Package quantity tells which texts must be kept away from resource.ParseQuantity.
// It imports only the standard library, so that API packages can use it.
package quantity

import "regexp"

// MaxLength is the length in bytes of the longest quantity that is worth parsing.
const MaxLength = 4096

// hugeExponent matches an exponent of five digits or more, leading zeros aside.
// An e that follows a letter, as in "node12345", starts no exponent.
var hugeExponent = regexp.MustCompile(`(^|[^A-Za-z])[eE][+-]?0*[1-9][0-9]{4}`)

// TooCostly reports whether parsing or comparing the quantity in text might take
// very long. Both compute 10^exponent in full, and nothing can stop them once they
// have started: "1e-999999999" needs hours. The quantity may stand inside other
// text, such as JSON quotes. A result of false does not say that text is valid.
func TooCostly(text string) bool {
	return len(text) > MaxLength || hugeExponent.MatchString(text)
}
