package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
	"github.com/crdsmith/crdsmith/internal/quantity"
	"github.com/crdsmith/crdsmith/internal/text"
)

// sources are the flags that preview, explain and flatten share.
type sources struct {
	paths, before []string
	recursive     bool
	cluster       clusterFlags
	catalog       string

	capacityTypes, refusedResources []string

	engine  string
	strict  bool
	ignored []string

	nodePool string
	size     map[string]string
	output   string
	formats  []string
}

var (
	manifestFiles = cobra.FixedCompletions([]string{"json", "yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
	catalogFiles  = cobra.FixedCompletions([]string{"json", "yaml", "yml", "gz"}, cobra.ShellCompDirectiveFilterFileExt)
	engines       = []string{string(preview.Stock), string(preview.Crdsmith)}
)

func oneOf(values []string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

// registerInput adds the flags that say which files to read, and how to judge them.
func (s *sources) registerInput(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVarP(&s.paths, "filename", "f", nil,
		"A `PATH` with NodeOverlays and NodePools: a file, a folder, or - for standard input")
	flags.BoolVarP(&s.recursive, "recursive", "R", false, "Read the subfolders of each folder too")
	flags.StringVar(&s.catalog, "catalog", "", "A `FILE` of instance types and prices, as the catalog command writes")
	flags.StringSliceVar(&s.capacityTypes, "capacity-types", nil,
		"`VALUES` of karpenter.sh/capacity-type that the provider adds")
	flags.StringSliceVar(&s.refusedResources, "refused-resources", nil,
		"Further resource `NAMES` that the provider lets no overlay set")
	flags.BoolVar(&s.strict, "strict", false, "Exit with 1 on a warning too")
	flags.StringSliceVar(&s.ignored, "ignore-warnings", nil, "Leave out the warnings with these `CODES`")
	complete(cmd, "filename", manifestFiles)
	complete(cmd, "catalog", catalogFiles)
	complete(cmd, "ignore-warnings", oneOf(preview.WarningCodes()))
}

// register adds the flags of preview and explain.
func (s *sources) register(cmd *cobra.Command, formats ...string) {
	s.registerInput(cmd)
	s.formats = formats
	flags := cmd.Flags()
	flags.StringSliceVar(&s.before, "before", nil,
		"A `PATH` with the files as they were; an object that only it has counts as deleted")
	flags.StringVar(&s.engine, "engine", "",
		"Judge by one `ENGINE`, stock (Karpenter's own) or crdsmith; by default both must accept")
	flags.StringVar(&s.nodePool, "nodepool", "", "Show the offerings of the pool with this `NAME` only")
	flags.StringVarP(&s.output, "output", "o", formats[0], "The output `FORMAT`: "+strings.Join(formats, ", "))
	s.cluster.register(cmd, "Read the cluster's overlays and pools, and apply the files to them offline")
	complete(cmd, "before", manifestFiles)
	complete(cmd, "engine", oneOf(engines))
	complete(cmd, "output", oneOf(formats))
	complete(cmd, "nodepool", s.completePools)
}

// check finds the flags that are wrong, or do not go together.
func (s *sources) check() error {
	for _, code := range s.ignored {
		if codes := preview.WarningCodes(); !slices.Contains(codes, code) {
			return fmt.Errorf("no warning has the code %q%s", code, text.DidYouMean(code, codes))
		}
	}
	switch {
	case s.formats != nil && !slices.Contains(s.formats, s.output):
		return fmt.Errorf("unknown output format %q; use one of %s", s.output, strings.Join(s.formats, ", "))
	case s.engine != "" && !slices.Contains(engines, s.engine):
		return fmt.Errorf("unknown engine %q; use %s", s.engine, strings.Join(engines, " or "))
	case len(s.paths) == 0 && len(s.before) > 0:
		return errors.New("--before needs the files as they are: give them with -f PATH")
	case len(s.paths) == 0 && !s.cluster.enabled:
		return errors.New("nothing to read: give -f PATH, --cluster or both")
	case len(s.size) > 0 && s.catalog == "":
		return errors.New("--size needs a catalog: give one with --catalog")
	case readStdinTwice(s.paths, s.before, []string{s.catalog}):
		return errors.New("only one of -f, --before and --catalog can read standard input")
	default:
		return nil
	}
}

// readStdinTwice reports whether the paths of more than one flag name standard input.
func readStdinTwice(flags ...[]string) bool {
	readers := slices.DeleteFunc(flags, func(paths []string) bool { return !slices.Contains(paths, manifest.Stdin) })
	return len(readers) > 1
}

// options returns all but the catalog.
func (s *sources) options() (preview.Options, error) {
	opts := preview.Options{
		Rules: karpenterrules.Extended(s.capacityTypes, s.refusedResources),
		Pool:  s.nodePool, Engine: preview.Engine(s.engine), Strict: s.strict, Ignored: s.ignored,
		Size: corev1.ResourceList{},
	}
	for name, written := range s.size {
		invalid := fmt.Errorf("--size: %s must be a quantity from 0 up, such as 8 or 32Gi, not %q", name, written)
		if quantity.TooCostly(written) {
			return opts, invalid
		}
		amount, err := resource.ParseQuantity(written)
		if err != nil || amount.Sign() < 0 {
			return opts, invalid
		}
		opts.Size[corev1.ResourceName(strings.TrimSpace(name))] = amount
	}
	return opts, s.check()
}
