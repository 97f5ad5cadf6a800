package plugin

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/input"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/join"
)

type catalogFlags struct {
	metrics, nodes, ec2 string
	labels              []string
	cluster             clusterFlags
}

func catalogCommand() *cobra.Command {
	var c catalogFlags
	cmd := &cobra.Command{
		Use:   "catalog --metrics FILE [--ec2 FILE] [--nodes FILE] [--cluster]",
		Short: "Write a catalog file from saved metrics, Nodes or a cloud listing",
		Long: `Write a catalog of instance types to standard output.

Prices and availability come from a saved scrape of Karpenter's metrics. Labels and
capacity come from Nodes, which cover the types now running, and from EC2's listing,
which covers them all. An offering without a price is left out, with a warning.`,
		Example: `  # Save the metrics of Karpenter's leader
  kubectl get --raw /api/v1/namespaces/kube-system/pods/LEADER:8080/proxy/metrics > metrics.txt

  # On any cloud: describe the types by the cluster's Nodes
  kubectl overlay catalog --metrics metrics.txt --cluster > catalog.json

  # On AWS: describe every type
  aws ec2 describe-instance-types --output json > types.json
  kubectl overlay catalog --metrics metrics.txt --ec2 types.json > catalog.json`,
		Args:              c.cluster.noArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&c.metrics, "metrics", "", "A `FILE` with a scrape of Karpenter's /metrics, or - for standard input")
	flags.StringVar(&c.ec2, "ec2", "", "A `FILE` with the output of aws ec2 describe-instance-types")
	flags.StringVar(&c.nodes, "nodes", "", "A `FILE` with the output of kubectl get nodes -o json or -o yaml")
	flags.StringSliceVar(&c.labels, "label", nil, "A further Node label `KEY` that describes the instance type")
	c.cluster.register(cmd, "Read the cluster's Nodes")
	return cmd
}

func (c *catalogFlags) run(cmd *cobra.Command) error {
	if c.metrics == "" {
		return errors.New("catalog needs --metrics FILE, a saved scrape of Karpenter's metrics: it is where prices come from")
	}
	if fromStdin := slices.DeleteFunc([]string{c.metrics, c.ec2, c.nodes}, func(p string) bool { return p != input.Stdin }); len(fromStdin) > 1 {
		return errors.New("only one of --metrics, --ec2 and --nodes can read standard input")
	}
	b := join.New()
	read := func(path string, add func(name string, data []byte) error) error {
		if path == "" {
			return nil
		}
		name, data, err := input.ReadText(path, cmd.InOrStdin(), join.MaxSize)
		if err != nil {
			return err
		}
		return add(name, data)
	}
	addNodes := func(name string, data []byte) error {
		nodes, err := manifest.Parse(name, data)
		if err != nil {
			return err
		}
		return b.AddNodes(name, nodes, c.labels)
	}
	if err := errors.Join(read(c.metrics, b.AddMetrics), read(c.ec2, b.AddEC2), read(c.nodes, addNodes), c.addCluster(cmd, b)); err != nil {
		return err
	}
	file, warnings, err := b.Catalog()
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		printLines(cmd.ErrOrStderr(), "warning: "+warning)
	}
	return file.Write(cmd.OutOrStdout())
}

func (c *catalogFlags) addCluster(cmd *cobra.Command, b *join.Builder) error {
	cluster, err := c.cluster.client(cmd)
	if err != nil || cluster == nil {
		return err
	}
	nodes, err := input.List(cmd.Context(), cluster, corev1.SchemeGroupVersion.WithResource("nodes"))
	if err != nil {
		return err
	}
	return b.AddNodes("the cluster", nodes, c.labels)
}
