// Package crdfake makes a fake client treat custom resources as the apiserver does. It defaults, prunes and
// validates them, keeps status apart, counts generation, and returns the server's own errors.
//
//	c := crdfake.Client(t, fake.NewClientBuilder().WithScheme(scheme).WithObjects(pool).Build(), crds.FS)
//	clientset := crdfake.Clientset(t, generatedfake.NewClientset(pool), os.DirFS("config/crd/bases"))
//
// Requests for the kinds of the CRDs go to the apiserver's own handler, which runs in process and stores in memory.
// All other kinds stay with the wrapped fake.
//
// A custom resource that is in the wrapped fake, or is put there later, counts as stored already. The next call for
// its kind moves it out unjudged, so a test can start from an object that today's schema would refuse.
//
// Go types with the methods Hub, ConvertTo and ConvertFrom convert between versions, as in their webhook.
package crdfake

import (
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/internal/apiserver/inprocess"
	"github.com/crdsmith/crdsmith/internal/manifest/crdset"
)

// T is the part of testing.TB that reports a fault in the set-up. GinkgoT() has it too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

func newServer(t T, crds []fs.FS, newObject goTypes) *inprocess.Server {
	t.Helper()
	set, err := crdset.ReadFS(crds...)
	if err != nil {
		t.Fatalf("crdfake: %v", err)
	}
	server, err := inprocess.New(set.CRDs, conversionOf(set.CRDs, newObject))
	if err != nil {
		t.Fatalf("crdfake: %v", err)
	}
	return server
}

// asSent returns an object as a client would send it.
func asSent(object runtime.Object, kind schema.GroupVersionKind) (*unstructured.Unstructured, error) {
	data, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	sent := &unstructured.Unstructured{}
	if err := json.Unmarshal(data, &sent.Object); err != nil {
		return nil, err
	}
	sent.SetGroupVersionKind(kind)
	return sent, nil
}
