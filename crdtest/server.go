// Package crdtest runs validation suites against a real apiserver. The suites
// that crdsmith generates call it, and hand-written tests can share its server.
package crdtest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/crdsmith/crdsmith/internal/apiserver/controlplane"
	"github.com/crdsmith/crdsmith/internal/process/watchdog"
)

// Server is a running kube-apiserver with its etcd.
type Server struct {
	// Config is an administrator's, with no client-side rate limit.
	Config *rest.Config
	// Env is the underlying environment, for adding users.
	Env *envtest.Environment

	watchdog *watchdog.Watchdog
	webhooks *hosted
}

// Start starts an apiserver and installs the CRDs in the given files and
// folders. It fails if there is no control plane, and says how to get one.
// The server and its data go with the calling process, even if that is killed.
//
// A CRD that names a conversion webhook is installed without it: see StartWith.
func Start(crdPaths ...string) (*Server, error) { return StartWith(nil, crdPaths...) }

// StartWith is Start for a server that converts some CRDs through webhooks.
func StartWith(webhooks []Webhook, crdPaths ...string) (*Server, error) {
	hooks, err := host(webhooks, crdPaths)
	if err != nil {
		return nil, err
	}
	server, err := start(hooks.others)
	if err != nil {
		hooks.stop()
		return nil, err
	}
	server.webhooks = hooks
	if len(hooks.crds) == 0 {
		return server, nil
	}
	// The environment would take the webhook out of these.
	options := envtest.CRDInstallOptions{CRDs: hooks.crds, MaxTime: time.Minute}
	if _, err := envtest.InstallCRDs(server.Config, options); err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	server.Env.CRDs = append(server.Env.CRDs, hooks.crds...)
	return server, nil
}

func start(crds []*apiextv1.CustomResourceDefinition) (*Server, error) {
	apiserver, etcd, err := controlplane.Programs()
	if err != nil {
		return nil, err
	}
	guard, err := watchdog.Start()
	if err != nil {
		return nil, err
	}
	env := &envtest.Environment{
		CRDs:              crds,
		CRDInstallOptions: envtest.CRDInstallOptions{MaxTime: time.Minute},
		// USE_EXISTING_CLUSTER must not aim a suite at someone's cluster.
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 3 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
	}
	env.ControlPlane.GetAPIServer().Path = apiserver
	env.ControlPlane.GetAPIServer().CertDir = filepath.Join(guard.Dir, "apiserver")
	env.ControlPlane.Etcd = &envtest.Etcd{Path: etcd, DataDir: filepath.Join(guard.Dir, "etcd")}
	if err := os.Mkdir(env.ControlPlane.GetAPIServer().CertDir, 0o700); err != nil {
		return nil, errors.Join(err, guard.Stop())
	}
	cfg, err := env.Start()
	err = errors.Join(err, moveWebhookCertificates(&env.WebhookInstallOptions, guard.Dir))
	if err != nil {
		err = fmt.Errorf("starting %s: %w", apiserver, err)
		return nil, errors.Join(err, env.ControlPlane.Stop(), guard.Stop())
	}
	cfg.QPS = -1
	return &Server{Config: cfg, Env: env, watchdog: guard}, nil
}

// moveWebhookCertificates brings the one folder whose place envtest does not let us choose into dir.
func moveWebhookCertificates(webhooks *envtest.WebhookInstallOptions, dir string) error {
	chosen := webhooks.LocalServingCertDir
	if chosen == "" {
		return nil
	}
	webhooks.LocalServingCertDir = filepath.Join(dir, "webhooks")
	return os.Rename(chosen, webhooks.LocalServingCertDir)
}

// Stop ends the apiserver and etcd, and removes their data.
func (s *Server) Stop() error {
	err := s.Env.Stop()
	if s.webhooks != nil {
		s.webhooks.stop()
	}
	if s.watchdog == nil { // The caller has made s from an environment of its own.
		return err
	}
	return errors.Join(err, s.watchdog.Stop())
}
