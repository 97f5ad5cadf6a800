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
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/report/progress"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

type scanFlags struct {
	crds, format string
	noDecode     bool
	loading      *clientcmd.ClientConfigLoadingRules
	overrides    clientcmd.ConfigOverrides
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
	flags.StringVarP(&f.format, "output", "o", "text", "text or json")
	flags.StringVar(&f.loading.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "the kubeconfig file to use")
	clientcmd.BindOverrideFlags(&f.overrides, flags, clientcmd.RecommendedConfigOverrideFlags(""))
	return cmd
}

func (f *scanFlags) run(cmd *cobra.Command, patterns []string) error {
	write := (*scan.Report).WriteText
	switch {
	case f.format == "json":
		write = (*scan.Report).WriteJSON
	case f.format != "text":
		return fmt.Errorf("-o: want text or json, not %q", f.format)
	}
	if f.noDecode && (f.crds == "" || len(patterns) > 0) {
		return errors.New("--no-decode needs --crds, and takes no PACKAGE")
	}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(f.loading, &f.overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return errors.New("no cluster to scan: set KUBECONFIG or give --kubeconfig")
	} else if err != nil {
		return fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.WarningHandler = rest.NewWarningWriter(cmd.ErrOrStderr(), rest.WarningWriterOptions{Deduplicate: true})
	opts := scan.Options{Namespace: f.overrides.Context.Namespace}
	if opts.Client, err = dynamic.NewForConfig(config); err != nil {
		return err
	}
	// Credentials are left out of what is printed.
	for _, name := range []string{"kubeconfig", "context", "cluster", "user", "server", "as"} {
		if flag := cmd.Flag(name); flag.Changed {
			opts.KubectlFlags = append(opts.KubectlFlags, "--"+name+"="+flag.Value.String())
		}
	}

	line := progress.Start(cmd.ErrOrStderr())
	opts.Progress = line.Set
	line.Set("loading packages")
	var r *scan.Report
	inputs, err := f.inputs(cmd.Context(), patterns)
	if err == nil {
		r, err = scan.Run(cmd.Context(), inputs, opts)
	}
	line.Stop()
	if err == nil {
		err = write(r, cmd.OutOrStdout())
	}
	if err == nil && len(r.Findings) > 0 {
		return errReported
	}
	return err
}

func (f *scanFlags) inputs(ctx context.Context, patterns []string) ([]rules.Input, error) {
	if f.noDecode {
		set, err := crdfile.Read(f.crds)
		if err != nil {
			return nil, err
		}
		return []rules.Input{{API: model.FromCRDs(set.CRDs...)}}, nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	inputs, err := rules.Request{Dir: dir, Patterns: patterns, CRDs: f.crds}.Inputs(ctx)
	for _, in := range inputs {
		// Without its CRDs there is nothing to judge by. Lesser faults in an API are check's to report.
		if err == nil && len(in.API.Kinds) == 0 {
			err = in.Markers.Err()
		}
	}
	if problems, ok := errors.AsType[report.List](err); ok {
		// Exit code 1 is for faults in the cluster.
		err = errors.New(problems.Error())
	}
	if err != nil && f.crds != "" {
		err = fmt.Errorf("%w\n--no-decode scans by the CRDs alone", err)
	}
	return inputs, err
}
