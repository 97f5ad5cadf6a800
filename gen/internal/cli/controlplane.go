package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/apiserver/controlplane"
)

func controlplaneCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "controlplane",
		Short: "Find or build kube-apiserver and etcd, and print their folder",
		Long: `Controlplane prints the folder that generated suites take their apiserver from:
$KUBEBUILDER_ASSETS, the project's bin/k8s, crdsmith's cache or setup-envtest's.
Of several releases in one place, it takes the oldest from minKubernetesVersion on.
If none has one, it builds Kubernetes ` + controlplane.Version + ` from source into the cache,
which needs only Go.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := controlplane.Find()
			if errors.Is(err, controlplane.ErrNotFound) {
				dir, err = controlplane.Build(cmd.Context(), cmd.ErrOrStderr())
			}
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), dir)
			return err
		},
	}
}
