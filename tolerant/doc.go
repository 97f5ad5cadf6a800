// Package tolerant keeps one bad object from stopping a controller.
//
// A typed LIST is decoded as a whole, so a single stored object that Go cannot
// decode (a looser CRD let it in) fails the list, and no informer of that kind
// ever syncs. [Config] returns a client configuration whose lists and watches
// leave such objects out and report them by name. It works below the client,
// so generated clientsets, client-go informers and controller-runtime caches
// all take it unchanged, with their selectors and namespaces:
//
//	cfg = tolerant.Config(cfg, scheme, func(f tolerant.Fault) {
//		recorder.Event(f.Object, corev1.EventTypeWarning, "Undecodable", f.Err.Error())
//	})
//
// To the informer an undecodable object does not exist: one that turns bad is
// deleted, and it comes back once it is repaired. A controller that destroys
// things when their object disappears should first confirm with a GET, which
// fails with the cause and never with NotFound.
//
// [Decode] is the same guarded decoding for code that reads unstructured
// objects itself.
package tolerant
