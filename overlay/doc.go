// Package overlay decides which overlay wins where.
//
// An [Overlay] selects offerings by label and claims slots: one value for each
// offering (a price, say) or for each type (one resource of its capacity).
// [Evaluate] takes overlays by weight, highest first, then by name, last in the
// alphabet first. It refuses an overlay that gives a slot another value than
// one already accepted at the same weight, and returns a [Snapshot].
//
// A Snapshot never changes, so any number of goroutines read it without a lock.
// [Snapshot.Results] says what became of each overlay, [Snapshot.View] names the
// winners for a pool's types, and [Snapshot.Explain] says why.
//
// The package has no Kubernetes client and knows no API: generated code turns
// objects into its inputs, and applies the values that win. It keeps the inputs
// it is given, so callers must not change them afterwards.
package overlay
