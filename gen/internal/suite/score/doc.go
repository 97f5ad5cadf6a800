// Package score measures a suite: it runs a table's rows against each mutant of the schema, on the offline
// apiserver. A mutant is killed if some row fails on it. One that is not killed is equivalent if there is a proof
// that it admits just what the original does, and otherwise it survives.
//
// # Slices
//
// The plain way is to compile each mutant and send it every row. That takes minutes, nearly all spent compiling
// the same CEL rules again. So a mutant is first compiled as a slice: with every keyword, but with no rule other
// than the one that it changes, if any. The rules that a slice lacks can only add causes to a reply. Take:
//
//	size:
//	  maximum: 9
//	  x-kubernetes-validations: [{rule: self != 7, message: should be less than lucky}]
//
// and these rows:
//
//	A  9 is admitted
//	B  10 is refused with "should be less than"
//
// The slice of the mutant maximum: 8 refuses 9. More rules cannot make it admit 9, so A kills the mutant, and
// no rule was compiled. Most mutants end like this.
//
// The slice of maximum: 10 admits 10, so B fails on it. That would settle it too, but here the missing rule has
// a message that B would accept, so the slice cannot tell. Only then is the whole mutant compiled. It gets only
// the rows to which its slice replies otherwise than the original's slice does, which is B. The rule does not
// refuse 10, so B fails, and the mutant is killed.
//
// A test holds all this to the plain way.
package score
