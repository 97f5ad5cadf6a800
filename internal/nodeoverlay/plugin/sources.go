package plugin

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/catalogindex"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/input"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/plugin/preview"
	"github.com/crdsmith/crdsmith/overlay/catalog"
)

// completionTimeout keeps a cluster that does not answer from freezing the shell.
const completionTimeout = 5 * time.Second

// report reads every source, and prints the faults in them.
func (s *sources) report(cmd *cobra.Command) (*preview.Report, error) {
	opts, err := s.options()
	if err != nil {
		return nil, err
	}
	var (
		catalogErr error
		reading    sync.WaitGroup
	)
	if s.catalog != "" {
		// The catalog takes about as long to read as the manifests take to validate.
		reading.Go(func() { opts.Catalog, catalogErr = s.readIndex(cmd) })
	}
	in, loadErr := s.load(cmd.Context(), cmd)
	reading.Wait()

	var report *preview.Report
	err = errors.Join(loadErr, catalogErr)
	if err == nil {
		report, err = preview.New(in, opts)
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

func (s *sources) readIndex(cmd *cobra.Command) (*catalogindex.Index, error) {
	file, err := s.readCatalog(cmd)
	if err != nil {
		return nil, err
	}
	return catalogindex.New(file), nil
}

func (s *sources) load(ctx context.Context, cmd *cobra.Command) (*input.Input, error) {
	cluster, err := s.cluster.client(cmd)
	if err != nil {
		return nil, err
	}
	return input.Load(ctx, input.Options{
		Paths: s.paths, Before: s.before, Recursive: s.recursive, Stdin: cmd.InOrStdin(), Cluster: cluster,
	})
}

func (s *sources) readCatalog(cmd *cobra.Command) (*catalog.File, error) {
	if s.catalog == manifest.Stdin {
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
	s.paths = slices.DeleteFunc(s.paths, func(path string) bool { return path == manifest.Stdin })
	s.before = nil
	var names []string
	if in, _ := s.load(ctx, cmd); in != nil {
		names = in.Proposed.Pools.Names()
	}
	return completions(names, prefix)
}

func (s *sources) completeTypes(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if len(args) == 0 && s.catalog != manifest.Stdin {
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
