// Package standalone is the overlay-controller command: the generated
// NodeOverlay controller in a manager of its own, with a catalog from a file.
package standalone

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/internal/version"
)

const name = "overlay-controller"

type options struct {
	kubeconfig, catalog             string
	observe, leaderElect            bool
	leaderNamespace                 string
	metricsAddress, probeAddress    string
	capacityTypes, refusedResources []string
	verbosity                       int
}

// Main runs until SIGINT or SIGTERM, and returns the exit code: 0, or 2 if it could not run.
func Main() int {
	if err := newCommand().ExecuteContext(signals.SetupSignalHandler()); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\n", name, text.Block(err.Error()))
		return 2
	}
	return 0
}

func newCommand() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   name,
		Short: "Validate NodeOverlays, find their conflicts, and report both",
		Long: `Validate NodeOverlays, find their conflicts, and report both in status, Events and metrics.

This command does not change scheduling. It leaves alone a status that another
controller writes, such as a Karpenter whose NodeOverlay feature gate is on.`,
		Example: `  # Judge conflicts from requirements alone
  KUBECONFIG=~/.kube/config overlay-controller

  # Judge them exactly, and count what each overlay matches
  overlay-controller --catalog catalog.json --metrics-bind-address 127.0.0.1:8080`,
		Args:          cobra.NoArgs,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logger := textlogger.NewLogger(textlogger.NewConfig(textlogger.Verbosity(o.verbosity)))
			log.SetLogger(logger)
			klog.SetLogger(logger)
			return o.run(cmd.Context())
		},
	}
	f := cmd.Flags()
	f.StringVar(&o.kubeconfig, "kubeconfig", "",
		"kubeconfig `file` (default: $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	f.StringVar(&o.catalog, "catalog", "", "catalog `file` of instance types, read again when it changes")
	f.BoolVar(&o.observe, "observe", false, "report in Events and metrics only, and write no status")
	f.BoolVar(&o.leaderElect, "leader-elect", false, "let only the holder of the Lease "+name+" write")
	f.StringVar(&o.leaderNamespace, "leader-election-namespace", "",
		"`namespace` of the Lease (default: the kubeconfig's, or the pod's)")
	f.StringVar(&o.metricsAddress, "metrics-bind-address", "", "serve /metrics on this `address` (default: off)")
	f.StringVar(&o.probeAddress, "health-probe-bind-address", "",
		"serve /healthz and /readyz on this `address` (default: off)")
	f.StringSliceVar(&o.capacityTypes, "capacity-types", nil,
		"`values` of karpenter.sh/capacity-type that the provider adds")
	f.StringSliceVar(&o.refusedResources, "refused-resources", nil,
		"further resource `names` that the provider lets no overlay set")
	f.IntVarP(&o.verbosity, "v", "v", 0, "log `level`")
	return cmd
}
