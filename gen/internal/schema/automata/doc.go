// Package automata decides questions about regular languages of strings: what a pattern matches,
// whether one language includes another, and which members show it. It knows nothing of schemas.
//
// Languages are immutable and safe for concurrent use. Lengths count code points, as minLength,
// maxLength and CEL's size do.
//
// # How a language is stored
//
// Take ^[0-9]+h$ with a maxLength of 4. The pattern tells only three classes of code points apart:
// digits, h, and the rest. So its automaton has three columns, not a million. Regexp builds it by
// running all threads of Go's compiled regexp at once, with each set of threads as a state, and then
// merges the states that no string tells apart. That leaves four: at the start, after digits, after
// the h, and lost.
//
// The length stays outside the automaton, so a maxLength of a million costs no states. The language
// is two bands: lengths 0 to 4 with that automaton, and 5 and more with the one that accepts nothing.
// Intersect, Union and Minus cut both languages into the same bands, and run each pair of automata
// side by side. One language includes another if nothing is left of the other after Minus.
//
// # How members are found
//
// A walker works backwards from the accepting states. Its row k is the states that accept after
// exactly k more letters: row 0 is "after the h", row 1 "after digits", and every later row has that
// and "at the start". To spell a member of length 3, it starts in the first state and picks any letter
// that leads into row 2, then row 1, then row 0. That gives 11h, with no search.
package automata
