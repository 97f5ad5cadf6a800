// Package known says what Go does with a JSON value, for the standard Go and Kubernetes types: which
// values each one surely reads, and which it is known to refuse or to write back differently.
//
// A type with a syntax of its own has one record, a [Type], from which every stage takes what it needs:
// hardening, the proof, the fixes, and the values in the suite. Integers, lists, maps and plain structs
// need none. Any other type that decodes itself is [Custom], and is tested instead of proved.
//
// # Durations
//
// A proof compares regular languages, but a duration is a sum that must fit an int64, and no plain
// pattern can add. So a small machine reads the text and keeps an upper bound of the sum, in steps of
// 40,000 hours. An int64 has room for 64 steps. Of each term it remembers only the number of digits, and
// roughly the first of them, and it rounds the term up to whole steps.
//
// Take 1500000h30m. The first term has seven digits and starts with 1, so it is below 2,000,000 hours:
// 50 steps. The second is rounded up to one step. That makes 51, so the text surely parses. For
// 2500000h the bound is 7,000,000 hours, which is too many, so it is left out although it parses. That
// is the safe side: the checker then tries such values on the real parser.
package known
