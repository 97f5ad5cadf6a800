package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/catalogindex"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/input"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// completionTimeout keeps a cluster that does not answer from freezing the shell.
const completionTimeout = 5 * time.Second

// sources are the flags that preview and explain share.
type sources struct {
	paths     []string
	recursive bool
	cluster   clusterFlags
	catalog   string
	nodePool  string
	output    string
	formats   []string

	capacityTypes, refusedResources []string
}

func (s *sources) register(cmd *cobra.Command, formats ...string) {
	flags := cmd.Flags()
	flags.StringSliceVarP(&s.paths, "filename", "f", nil, "A `PATH` with NodeOverlays and NodePools: a file, a folder, or - for standard input")
	flags.BoolVarP(&s.recursive, "recursive", "R", false, "Read the subfolders of each folder too")
	flags.StringVar(&s.catalog, "catalog", "", "A `FILE` of instance types and prices, as the catalog command writes")
	flags.StringVar(&s.nodePool, "nodepool", "", "Show the offerings of the pool with this `NAME` only")
	flags.StringVarP(&s.output, "output", "o", formats[0], "The output `FORMAT`: "+strings.Join(formats, ", "))
	flags.StringSliceVar(&s.capacityTypes, "capacity-types", nil, "`VALUES` of karpenter.sh/capacity-type that the provider adds")
	flags.StringSliceVar(&s.refusedResources, "refused-resources", nil, "Further resource `NAMES` that the provider lets no overlay set")
	s.cluster.register(cmd, "Read the cluster's overlays and pools; a file replaces the object of the same name")
	s.formats = formats

	files := cobra.FixedCompletions([]string{"json", "yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
	complete(cmd, "filename", files)
	complete(cmd, "catalog", files)
	complete(cmd, "output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	complete(cmd, "nodepool", s.completePools)
}

// report reads every source, and prints the faults in them.
func (s *sources) report(cmd *cobra.Command) (*preview.Report, error) {
	switch {
	case !slices.Contains(s.formats, s.output):
		return nil, fmt.Errorf("unknown output format %q; use one of %s", s.output, strings.Join(s.formats, ", "))
	case len(s.paths) == 0 && !s.cluster.enabled:
		return nil, errors.New("nothing to read: give -f PATH, --cluster or both")
	case s.catalog == input.Stdin && slices.Contains(s.paths, input.Stdin):
		return nil, errors.New("-f and --catalog cannot both read standard input")
	}
	var (
		index      *catalogindex.Index
		catalogErr error
		reading    sync.WaitGroup
	)
	if s.catalog != "" {
		// The catalog takes about as long to read as the manifests take to validate.
		reading.Go(func() {
			var file *catalog.File
			if file, catalogErr = s.readCatalog(cmd); catalogErr == nil {
				index = catalogindex.New(file)
			}
		})
	}
	in, err := s.load(cmd.Context(), cmd)
	reading.Wait()

	var report *preview.Report
	if err = errors.Join(err, catalogErr); err == nil {
		report, err = preview.New(in, preview.Options{Rules: karpenterrules.Extended(s.capacityTypes, s.refusedResources), Catalog: index, Pool: s.nodePool})
	}
	if err == nil {
		printLines(cmd.ErrOrStderr(), report.Errors...)
	} else if in != nil {
		for _, fault := range in.Errors {
			printLines(cmd.ErrOrStderr(), fault.Error())
		}
	}
	return report, err
}

func (s *sources) load(ctx context.Context, cmd *cobra.Command) (*input.Input, error) {
	cluster, err := s.cluster.client(cmd)
	if err != nil {
		return nil, err
	}
	return input.Load(ctx, input.Options{Paths: s.paths, Recursive: s.recursive, Stdin: cmd.InOrStdin(), Cluster: cluster})
}

func (s *sources) readCatalog(cmd *cobra.Command) (*catalog.File, error) {
	if s.catalog == input.Stdin {
		return catalog.Read("<stdin>", cmd.InOrStdin())
	}
	return catalog.ReadFile(s.catalog)
}

// finish turns the error of writing a report, and the report's own verdict, into the command's.
func finish(report *preview.Report, writeErr error) error {
	if writeErr == nil && report.Failed() {
		return errFindings
	}
	return writeErr
}

func (s *sources) completePools(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	s.paths = slices.DeleteFunc(s.paths, func(path string) bool { return path == input.Stdin })
	var names []string
	if in, _ := s.load(ctx, cmd); in != nil {
		names = in.Proposed.Pools.Names()
	}
	return completions(names, prefix)
}

func (s *sources) completeTypes(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if len(args) == 0 && s.catalog != input.Stdin {
		if file, err := s.readCatalog(cmd); err == nil {
			for _, t := range file.InstanceTypes {
				names = append(names, t.Name)
			}
		}
	}
	return completions(names, prefix)
}

// completions leaves out names that a shell could take for more than a word.
func completions(names []string, prefix string) ([]string, cobra.ShellCompDirective) {
	names = slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, prefix) || len(content.IsLabelValue(name)) > 0
	})
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}
