// Package narrowing decides whether a new schema refuses something that the old one admits.
//
// Say that a field goes from maximum: 100 to maximum: 99. First package admitted tries to prove
// that the old schema implies the new constraint, and fails. Next come candidates, which for a bound
// are the numbers around it: 99, 100, 98 and so on. Most are ruled out cheaply, at the node alone:
// 99 meets the new constraint, and 101 breaks the old schema. That leaves 100. Package synth builds
// a whole object around it, and the apiserver's own code judges that under both CRDs. The old one
// admits it and the new one refuses it, so it is a witness.
//
// If the old node has so few values that all were candidates, and none breaks the constraint, that is a
// proof too. With neither proof nor witness, the change is undecided.
//
// The search runs as the newest release would judge, and then as the oldest that counts. The two differ
// for format: int32, under which older releases admit 2147483648: adding maximum: 2147483647 breaks
// nothing on the newest release, and refuses stored objects on the others.
package narrowing
