package plugin

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// clusterFlags are --cluster and kubectl's flags for reaching one.
type clusterFlags struct {
	enabled bool
	config  *genericclioptions.ConfigFlags
	kubectl *pflag.FlagSet
}

func (c *clusterFlags) register(cmd *cobra.Command, usage string) {
	cmd.Flags().BoolFunc("cluster", usage, c.enable)
	c.config = genericclioptions.NewConfigFlags(false)
	c.kubectl = pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	// kubectl's own --cluster goes by another name here.
	c.config.ClusterName = nil
	c.config.AddFlags(c.kubectl)
	c.config.ClusterName = c.kubectl.String("cluster-name", "", "The name of the kubeconfig cluster to use")

	// Listed in help, these would bury the command's own flags.
	c.kubectl.VisitAll(func(f *pflag.Flag) { f.Hidden = f.Name != "context" && f.Name != "kubeconfig" })
	cmd.Flags().AddFlagSet(c.kubectl)
	cmd.SetUsageTemplate(cmd.UsageTemplate() + `
kubectl's other connection flags work too, such as --server, --token, --as and --request-timeout.
Its --cluster NAME is --cluster-name here.
`)
	complete(cmd, "context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := c.config.ToRawKubeConfigLoader().RawConfig()
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
}

// clusterHint is for those who write kubectl's --cluster NAME or --cluster=NAME.
const clusterHint = "--cluster takes no value (choose a cluster with --context or --cluster-name)"

func (c *clusterFlags) enable(value string) error {
	enabled, err := strconv.ParseBool(value)
	if err != nil {
		return errors.New(clusterHint)
	}
	c.enabled = enabled
	return nil
}

// client returns nil without --cluster.
func (c *clusterFlags) client(cmd *cobra.Command) (dynamic.Interface, error) {
	if !c.enabled {
		var unused []string
		cmd.Flags().Visit(func(f *pflag.Flag) {
			if c.kubectl != nil && c.kubectl.Lookup(f.Name) != nil {
				unused = append(unused, "--"+f.Name)
			}
		})
		if len(unused) > 0 {
			cmd.PrintErrf("warning: no cluster is read without --cluster, in spite of %s\n",
				strings.Join(unused, " and "))
		}
		return nil, nil
	}
	config, err := c.config.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.WarningHandler = rest.NewWarningWriter(cmd.ErrOrStderr(), rest.WarningWriterOptions{Deduplicate: true})
	return dynamic.NewForConfig(config)
}

// complete registers a flag's completion, which fails only for a flag that does not exist.
func complete(cmd *cobra.Command, flag string, f cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, f); err != nil {
		panic(err)
	}
}

// noArgs also catches the habit of writing kubectl's --cluster NAME.
func (c *clusterFlags) noArgs(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case c.enabled:
		return fmt.Errorf("unexpected argument %q: %s, and each file needs its flag", args[0], clusterHint)
	default:
		return fmt.Errorf("unexpected argument %q: each file needs its flag", args[0])
	}
}
