// Package celexpr is the one reader of CEL rules. It parses and prints them, answers questions
// about their text, lists the fields that they read, and runs single rules for searches. It skips
// type checking and cost estimation, which is what makes it quick, so a verdict from here guides a
// search and package admit has the last word.
//
// # Reasoning about conditions
//
// [Logic] works out when a rule comes out true or false, in terms that the caller chooses: sets of
// strings, ranges of numbers, or a plain "surely". The caller reads the atoms, and Logic takes care
// of &&, ||, ! and ?:. It pushes each negation down to the atoms, so the caller's terms need no
// complement, which a range does not have. With ranges, for example:
//
//	When(!(self < 0 || self > 9), true)
//	= When(self < 0 || self > 9, false)
//	= And(Atom(self < 0, false), Atom(self > 9, false))
//	= And([0, ∞), (-∞, 9])
//	= [0, 9]
//
// # What a rule reads
//
// [Uses] follows each expression back to the schema nodes and constants that it is computed from,
// and notes which of them meet in a call. For self.items.all(i, size(i.name) < 5) the loop binds i
// to the node items[*], i.name leads to items[*].name, and the comparison brings its size together
// with 5. So the Use of items[*].name has the size 5, and a search knows to try names of about that length.
package celexpr
