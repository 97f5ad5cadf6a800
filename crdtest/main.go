package crdtest

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// A generated suite names one of these, so that one which needs a newer crdtest does not compile.
const (
	SupportsTablesVersion1 = true
	// From version 2, a case may update the spec of an object that has a status.
	SupportsTablesVersion2 = true
	// From version 3, a suite has pins.
	SupportsTablesVersion3 = true
)

// shared is the server of the test binary. Main sets it up.
var shared struct {
	start  func() (*Server, error)
	server *Server

	webhooks []Webhook
}

// Main is the body of a TestMain. It runs the tests, which get one server with
// the CRDs in the given files and folders from Shared, and then stops that server.
func Main(m *testing.M, crdPaths ...string) {
	// Without a logger, controller-runtime prints a stack trace after 30 s. One set earlier stays.
	log.SetLogger(logr.Discard())
	shared.start = sync.OnceValues(func() (_ *Server, err error) {
		shared.server, err = StartWith(shared.webhooks, crdPaths...)
		return shared.server, err
	})
	code := m.Run()
	if shared.server != nil {
		if err := shared.server.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, "stopping the apiserver:", err)
			code = 1
		}
	}
	os.Exit(code)
}

// Shared returns the server of the test binary, which it starts on first use.
// Suites name their objects example, and delete each one at once.
func Shared(t testing.TB) *Server {
	t.Helper()
	if shared.start == nil {
		t.Fatal("crdtest.Shared needs a TestMain that calls crdtest.Main")
	}
	server, err := shared.start()
	if err != nil {
		t.Fatal(err)
	}
	return server
}
