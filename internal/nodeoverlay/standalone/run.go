package standalone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // kubectl's auth providers, such as oidc
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/crdsmith/crdsmith/generated/overlay/nodeoverlay/reconciler"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/version"
	"github.com/crdsmith/crdsmith/overlay/controller"
)

func (o *options) run(ctx context.Context) error {
	settings := controller.Options{
		Rules:   karpenterrules.Extended(o.capacityTypes, o.refusedResources),
		Observe: o.observe,
		// This command schedules nothing, so the verdict of one that does comes first.
		Yield: true,
	}
	file := &catalogFile{path: o.catalog}
	if o.catalog != "" {
		if _, err := file.reload(); err != nil {
			return err
		}
		settings.Source = file.types
		settings.Rules = file.index.Load().Rules(settings.Rules)
	}
	mgr, err := o.newManager()
	if err != nil {
		return err
	}
	c := reconciler.New(settings)
	if err := errors.Join(
		c.SetupWithManager(mgr),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("evaluated", func(*http.Request) error { return c.Ready() }),
	); err != nil {
		return err
	}
	if o.catalog != "" {
		go file.follow(ctx, c.Invalidate)
	}
	mgr.GetLogger().Info("Starting", "version", version.String(), "catalog", o.catalog, "observe", o.observe)
	return mgr.Start(ctx)
}

func (o *options) newManager() (manager.Manager, error) {
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	loading.ExplicitPath = o.kubeconfig
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, &clientcmd.ConfigOverrides{})
	cfg, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG to a kubeconfig file, or pass --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	namespace, _, err := kubeconfig.Namespace()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// Writes go one at a time, and the apiserver has its own flow control.
	cfg.QPS = -1

	return manager.New(rest.AddUserAgent(cfg, name), manager.Options{
		Scheme: runtime.NewScheme(),
		// controller-runtime reads an empty address as port 8080, and "0" as none.
		Metrics:                       metricsserver.Options{BindAddress: cmp.Or(o.metricsAddress, "0")},
		HealthProbeBindAddress:        o.probeAddress,
		LeaderElection:                o.leaderElect,
		LeaderElectionID:              name,
		LeaderElectionNamespace:       cmp.Or(o.leaderNamespace, namespace),
		LeaderElectionReleaseOnCancel: true,
	})
}
