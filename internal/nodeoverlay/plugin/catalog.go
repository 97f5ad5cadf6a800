package plugin

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/dynamic"

	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/input"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/join"
	"github.com/crdsmith/crdsmith/internal/text"
)

type catalogFlags struct {
	metrics, nodes, ec2 string
	labels              []string
	noPriceOverlays     bool
	cluster             clusterFlags
}

func catalogCommand() *cobra.Command {
	var c catalogFlags
	cmd := &cobra.Command{
		Use:   "catalog --metrics FILE (--cluster | --no-price-overlays) [--ec2 FILE] [--nodes FILE]",
		Short: "Write a catalog file from saved metrics, Nodes or a cloud listing",
		Long: `Write a catalog of instance types to standard output.

Prices and availability come from a saved scrape of Karpenter's metrics. Labels and
capacity come from Nodes, which cover the types now running, and from EC2's listing,
which covers them all. A label that no source gives is marked as unknown.

Karpenter's metrics show prices with overlays applied, and do not say so. A scrape is
taken only if --cluster finds no price overlay, or --no-price-overlays says there was none.`,
		Example: `  # Save the metrics of Karpenter's leader
  kubectl get --raw /api/v1/namespaces/kube-system/pods/LEADER:8080/proxy/metrics > metrics.txt

  # On any cloud: describe the types by the cluster's Nodes
  kubectl overlay catalog --metrics metrics.txt --cluster > catalog.json

  # On AWS: describe every type
  aws ec2 describe-instance-types --output json > types.json
  kubectl overlay catalog --metrics metrics.txt --ec2 types.json --cluster > catalog.json`,
		Args:              c.cluster.noArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&c.metrics, "metrics", "",
		"A `FILE` with a scrape of Karpenter's /metrics, or - for standard input")
	flags.StringVar(&c.ec2, "ec2", "", "A `FILE` with the output of aws ec2 describe-instance-types")
	flags.StringVar(&c.nodes, "nodes", "", "A `FILE` with the output of kubectl get nodes -o json or -o yaml")
	flags.StringSliceVar(&c.labels, "label", nil, "A further Node label `KEY` that describes the instance type")
	flags.BoolVar(&c.noPriceOverlays, "no-price-overlays", false,
		"Declare that Karpenter applied no price overlay when the metrics were saved")
	c.cluster.register(cmd, "Read the cluster's Nodes, and check that it has no price overlay")
	return cmd
}

func (c *catalogFlags) run(cmd *cobra.Command) error {
	if c.metrics == "" {
		return errors.New("catalog needs --metrics FILE, a saved scrape of Karpenter's metrics, for its prices")
	}
	if readStdinTwice([]string{c.metrics}, []string{c.ec2}, []string{c.nodes}) {
		return errors.New("only one of --metrics, --ec2 and --nodes can read standard input")
	}
	cluster, err := c.cluster.client(cmd)
	if err != nil {
		return err
	}
	if err := c.checkBasePrices(cmd, cluster); err != nil {
		return err
	}
	b := join.New()
	read := func(path string, add func(name string, data []byte) error) error {
		if path == "" {
			return nil
		}
		name, r, err := manifest.Open(path, cmd.InOrStdin())
		if err != nil {
			return err
		}
		defer func() { _ = r.Close() }()
		data, err := manifest.ReadUnpacked(name, r, join.MaxSize)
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
	err = errors.Join(
		read(c.metrics, b.AddMetrics), read(c.ec2, b.AddEC2), read(c.nodes, addNodes), c.addCluster(cmd, cluster, b))
	if err != nil {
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

// checkBasePrices fails unless the scrape is known to hold the provider's own prices.
func (c *catalogFlags) checkBasePrices(cmd *cobra.Command, cluster dynamic.Interface) error {
	const (
		risk = "Karpenter's metrics include its price overlays, which a preview would then apply twice"
		flag = "--no-price-overlays if none was in force when the metrics were saved"
	)
	if c.noPriceOverlays {
		return nil
	}
	if cluster == nil {
		return fmt.Errorf("%s.\nGive --cluster to check that there is none, or %s", risk, flag)
	}
	names, err := input.PriceOverlays(cmd.Context(), cluster)
	if err != nil {
		return fmt.Errorf("checking for price overlays: %w\nGive %s", err, flag)
	}
	if len(names) > 0 {
		return fmt.Errorf("the cluster has %s (%s). %s.\nSave the metrics of a Karpenter in the same region "+
			"that has none, or whose NodeOverlay gate is off, and give %s",
			text.Count(len(names), "price overlay"), text.Abridge(names, 5), risk, flag)
	}
	return nil
}

func (c *catalogFlags) addCluster(cmd *cobra.Command, cluster dynamic.Interface, b *join.Builder) error {
	if cluster == nil {
		return nil
	}
	nodes, err := input.List(cmd.Context(), cluster, corev1.SchemeGroupVersion.WithResource("nodes"))
	if err != nil {
		return err
	}
	err = b.AddNodes("the cluster", nodes, c.labels)
	if errors.Is(err, join.ErrNoNodes) {
		// The cluster may have been given only to check its overlays.
		return nil
	}
	return err
}
