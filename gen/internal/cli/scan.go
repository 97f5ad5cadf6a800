package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/crdsmith/crdsmith/gen/internal/command/scan"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
)

type scanFlags struct {
	crds      string
	format    *format
	noDecode  bool
	loading   *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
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
	clientcmd.BindOverrideFlags(&f.overrides, flags, clientcmd.RecommendedConfigOverrideFlags(""))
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
		projects, err := f.load(cmd.Context(), patterns)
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
	return exitWith(write(cmd.OutOrStdout()), len(r.Findings) > 0)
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
	opts.Namespace = f.overrides.Context.Namespace
	// Credentials are left out of what is printed.
	for _, name := range []string{"kubeconfig", "context", "cluster", "user", "server", "as"} {
		if flag := cmd.Flag(name); flag.Changed {
			opts.KubectlFlags = append(opts.KubectlFlags, "--"+name+"="+flag.Value.String())
		}
	}
	opts.Client, err = dynamic.NewForConfig(config)
	return opts, err
}

func (f *scanFlags) load(ctx context.Context, patterns []string) ([]*project.Project, error) {
	if f.noDecode {
		set, err := crdfile.Read(f.crds)
		if err != nil {
			return nil, err
		}
		return []*project.Project{project.OfCRDs(set)}, nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	projects, err := project.Request{Dir: dir, Patterns: patterns, CRDs: f.crds}.Load(ctx)
	for _, p := range projects {
		// Without its CRDs there is nothing to judge by. Lesser faults in an API are check's to report.
		if err == nil && len(p.Kinds) == 0 {
			err = append(p.Misspelt(), p.Findings...).Err()
		}
	}
	if findings, ok := errors.AsType[report.List](err); ok {
		// Exit code 1 is for faults in the cluster.
		err = errors.New(findings.Error())
	}
	if err != nil && f.crds != "" {
		err = fmt.Errorf("%w\n--no-decode scans by the CRDs alone", err)
	}
	return projects, err
}
