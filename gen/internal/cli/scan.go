package cli

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // kubectl's auth providers, such as oidc
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/crdsmith/crdsmith/gen/internal/command/scan"
	"github.com/crdsmith/crdsmith/internal/text"
)

type scanFlags struct {
	crds          string
	format        *format
	noDecode      bool
	allNamespaces bool
	loading       *clientcmd.ClientConfigLoadingRules
	overrides     clientcmd.ConfigOverrides
}

func scanCommand() *cobra.Command {
	f := scanFlags{loading: clientcmd.NewDefaultClientConfigLoadingRules()}
	cmd := &cobra.Command{
		Use:   "scan [PACKAGE...]",
		Short: "Find the stored objects that Go cannot decode, or a new CRD would refuse or prune",
		Long: `Scan lists a cluster's objects as raw JSON, and writes nothing. It names each object and
field that the Go types cannot decode, or that the new CRD would refuse or prune, and
prints the kubectl command that opens it for repair.

Packages and CRDs are chosen as for check. Every namespace is scanned, unless one is given.`,
		Example: `  # A controller logs only: failed to list *v1.Widget: unknown unit "hr"
  crdsmith scan ./api/...

  # Before installing stricter CRDs, on a machine without Go
  crdsmith scan --crds crds --no-decode --context production`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.crds, "crds", "", "judge by the CRDs in this folder or file")
	flags.BoolVar(&f.noDecode, "no-decode", false, "judge by --crds alone, without Go types")
	f.format = addFormatFlag(cmd, "json")
	flags.StringVar(&f.loading.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "the kubeconfig file to use")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "scan every namespace, even if one is given")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&f.overrides, flags, names)
	return cmd
}

func (f *scanFlags) run(cmd *cobra.Command, patterns []string) error {
	if f.noDecode && (f.crds == "" || len(patterns) > 0) {
		return errors.New("--no-decode needs --crds, and takes no PACKAGE")
	}
	opts, err := f.options(cmd)
	if err != nil {
		return err
	}
	r, err := withProgress(cmd, func(status func(string)) (*scan.Report, error) {
		status("loading packages")
		projects, err := loadToJudge(cmd.Context(), patterns, f.crds, f.noDecode)
		if err != nil {
			return nil, err
		}
		opts.Progress = status
		return scan.Run(cmd.Context(), projects, opts)
	})
	if err != nil {
		return err
	}
	write := r.WriteText
	if f.format.name == "json" {
		write = r.WriteJSON
	}
	err = write(cmd.OutOrStdout())
	if err == nil && len(r.Unchecked) > 0 {
		return fmt.Errorf("the scan is incomplete: %s unchecked", text.Count(len(r.Unchecked), "version"))
	}
	return exitWith(err, len(r.Findings) > 0)
}

// options says which cluster to scan.
func (f *scanFlags) options(cmd *cobra.Command) (opts scan.Options, err error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(f.loading, &f.overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return opts, errors.New("no cluster to scan: set KUBECONFIG or give --kubeconfig")
	} else if err != nil {
		return opts, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.WarningHandler = rest.NewWarningWriter(cmd.ErrOrStderr(), rest.WarningWriterOptions{Deduplicate: true})
	config.QPS = -1 // a scan makes one request at a time, so it needs no throttle of its own
	if !f.allNamespaces {
		opts.Namespace = f.overrides.Context.Namespace
	}
	opts.KubectlFlags = kubectlFlags(cmd.Flags())
	documents, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return opts, err
	}
	opts.Discovery = documents.RESTClient()
	opts.Client, err = dynamic.NewForConfig(config)
	return opts, err
}

// kubectlFlags returns the given flags that kubectl needs to reach the same cluster as the same user.
// They are printed, so tokens and passwords are left out.
func kubectlFlags(flags *pflag.FlagSet) (words []string) {
	for _, name := range []string{
		"kubeconfig", "context", "cluster", "user", "server", "proxy-url", "as", "as-uid", "as-group",
		"certificate-authority", "client-certificate", "client-key", "tls-server-name", "insecure-skip-tls-verify",
	} {
		flag := flags.Lookup(name)
		if !flag.Changed {
			continue
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if name == "server" || name == "proxy-url" {
				value = withoutCredentials(value)
			}
			words = append(words, "--"+name+"="+value)
		}
	}
	return words
}

func withoutCredentials(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return address
	}
	parsed.User = nil
	return parsed.String()
}
