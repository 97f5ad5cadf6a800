// Package overlay decides which overlay wins where.
//
// An [Overlay] selects offerings by label and claims slots: one value for each
// offering (a price, say) or for each type (one resource of its capacity).
// [Evaluate] takes overlays by weight, highest first, then by name, last in the
// alphabet first. It refuses an overlay that gives a slot another value than
// one already accepted at the same weight, and returns a [Snapshot]. A setting
// that stacks does not compete for its slot: it applies after the winner.
//
// A Snapshot never changes, so any number of goroutines read it without a lock.
// [Snapshot.Results] says what became of each overlay. [Snapshot.View] names the
// winners for a pool's types, and [Snapshot.Matcher] does so for labels that a
// provider keeps in a form of its own.
//
// The package has no Kubernetes client and knows no API: generated code turns
// objects into its inputs, and applies the values that win. It keeps the inputs
// it is given, so callers must not change them afterwards.
//
// # How an evaluation works
//
// The offerings of all distinct types are numbered once, so that what an overlay
// matches is a set of bits, which pools share. Suppose that small has the
// offerings 0 (spot) and 1 (on-demand), and large has 2 and 3. "size In [small]"
// is then {0, 1}, and "capacity-type In [spot]" is {0, 2}. Each requirement is
// tested once for each distinct label, not for each offering. A pool is a set
// too: one that offers only large is {2, 3}. The two overlays meet where all
// three sets do, so they can conflict in a pool that has small, and not in this one.
package overlay
