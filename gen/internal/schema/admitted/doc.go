// Package admitted works out which values the apiserver admits at a node, from its keywords and
// from the CEL rules on it and on its parent. Every proof in crdsmith rests on these answers.
//
// They are bounds, since not every rule can be read. An upper bound has every admitted value, and
// perhaps more. A lower bound has only admitted values, and perhaps not all. Whatever is not
// understood widens the upper bound and narrows the lower one, so it can cost a proof but never
// make a false one. Take this field:
//
//	type: string
//	maxLength: 3
//	x-kubernetes-validations:
//	- rule: self.startsWith('a') && (self.endsWith('z') || isURL(self))
//
// The length, startsWith and endsWith are regular languages, and are read exactly. Nothing is known
// of isURL, whose upper bound is all strings and whose lower bound is none. So the field's upper
// bound is the strings of up to three characters that start with a, and its lower bound is those of
// them that end with z.
//
// To prove that one thing admits all that another does, show that the other's upper bound lies
// within the one's lower bound. [Implies] does so for a new constraint, and package proof for a Go
// decoder. Numbers have an upper bound only, which is an interval. It depends on the Kubernetes
// release, since older ones ignore format: int32.
package admitted
