// Package crdtest runs validation suites against a real apiserver. The suites
// that crdsmith generates call it, and hand-written tests can share its server.
package crdtest

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/crdsmith/crdsmith/internal/apiserver/controlplane"
)

// Server is a running kube-apiserver with its etcd.
type Server struct {
	// Config is an administrator's, with no client-side rate limit.
	Config *rest.Config
	// Env is the underlying environment, for adding users.
	Env *envtest.Environment
}

// Start starts an apiserver and installs the CRDs in the given files and
// folders. It fails if there is no control plane, and says how to get one.
func Start(crdPaths ...string) (*Server, error) {
	dir, err := controlplane.Find()
	if err != nil {
		return nil, err
	}
	env := &envtest.Environment{
		CRDDirectoryPaths:     crdPaths,
		ErrorIfCRDPathMissing: true,
		CRDInstallOptions:     envtest.CRDInstallOptions{MaxTime: time.Minute},
		// USE_EXISTING_CLUSTER must not aim a suite at someone's cluster.
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 3 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
	}
	env.ControlPlane.GetAPIServer().Path = filepath.Join(dir, "kube-apiserver")
	env.ControlPlane.Etcd = &envtest.Etcd{Path: filepath.Join(dir, "etcd")}
	cfg, err := env.Start()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the apiserver in %s: %w", dir, err), env.ControlPlane.Stop())
	}
	cfg.QPS = -1
	return &Server{Config: cfg, Env: env}, nil
}

// Stop ends the apiserver and etcd, and removes their data.
func (s *Server) Stop() error { return s.Env.Stop() }
