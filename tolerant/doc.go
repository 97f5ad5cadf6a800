// Package tolerant keeps one bad object from stopping a controller.
//
// A typed LIST is decoded as a whole. So a single stored object that Go cannot
// decode (a looser CRD let it in) fails the list, and no informer of that kind
// ever syncs. [Config] wraps a client configuration so that all other objects
// are served as usual, and [NewInformer] completes it for controller-runtime:
//
//	cfg = tolerant.Config(cfg, scheme, nil)
//	mgr, err := ctrl.NewManager(cfg, ctrl.Options{
//		Scheme: scheme,
//		Cache:  cache.Options{NewInformer: tolerant.NewInformer},
//	})
//
// For a client-go lister, [Indexer] takes the place of NewInformer.
//
// # An example
//
// A Machine is stored with the status {"id": "i-1", "seen": "yesterday"}, and
// Seen is a metav1.Time.
//
//  1. Config's transport tries each object of a list or watch on its Go type,
//     before the client does. This one fails at status.seen.
//  2. The client gets a partial copy in its place. The copy has the status
//     {"id": "i-1"} and a mark, which [FaultOf] reads. So the Machine stays in
//     caches and lists, and a sweep for unowned instances still finds i-1.
//  3. A Get of the Machine fails with a [Fault], so no reconciler works on the
//     copy. The transport does that for a live Get, and Indexer for a cached one.
//  4. The transport remembers the Machine, and refuses to update or patch it.
//  5. Someone repairs status.seen. The next version decodes, and passes untouched.
//
// [Decode] is the same guarded decoding for code that reads unstructured
// objects itself.
package tolerant
