package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/gen/internal/command/validate"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/version"
)

type validateFlags struct {
	files, old, crds                []string
	release, namespace, subresource string
	recursive, noDecode             bool
	format                          *format
}

func validateCommand() *cobra.Command {
	var f validateFlags
	cmd := &cobra.Command{
		Use:   "validate -f PATH... [PACKAGE...]",
		Short: "Judge manifests as the apiserver would, without one",
		Long: `Validate runs the apiserver's own code on manifests: metadata, unknown fields, defaults,
list types and CEL. An object that is also in --old is judged as an update, with transition
rules and ratcheting. Each object that is admitted is then decoded into its Go type.

Packages and CRDs are chosen as for check. With --crds and no PACKAGE, no Go code is needed.`,
		Example: `  crdsmith validate -f config/samples
  helm template chart | crdsmith validate -f - --crds crds

  kubectl get widgets -A -o yaml > live.yaml
  crdsmith validate -f widgets.yaml --old live.yaml --kubernetes-version 1.33`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVarP(&f.files, "filename", "f", nil, "a file, a folder, or - for standard input")
	flags.BoolVarP(&f.recursive, "recursive", "R", false, "read subfolders too")
	flags.StringSliceVar(&f.old, "old", nil, "the objects as they are stored now, read like -f")
	flags.StringArrayVar(&f.crds, "crds", nil, "judge by the CRDs in this folder or file; may be repeated")
	flags.StringVar(&f.release, "kubernetes-version", release.Newest.String(), "the release to judge as")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "the namespace of objects that name none, if not default")
	flags.StringVar(&f.subresource, "subresource", "", "status, to judge a write of the status")
	flags.BoolVar(&f.noDecode, "no-decode", false, "do not compile and run the Go types")
	f.format = addFormatFlag(cmd, "json", "sarif")
	return cmd
}

func (f *validateFlags) run(cmd *cobra.Command, args []string) error {
	// A shell turns -f *.yaml into one flag and several arguments. No package is named like a manifest.
	var patterns []string
	for _, arg := range args {
		if manifest.HasExtension(arg) && len(f.old) == 0 {
			f.files = append(f.files, arg)
		} else if manifest.HasExtension(arg) {
			return fmt.Errorf("%s could belong to -f or to --old: give it a flag, or quote the pattern", arg)
		} else {
			patterns = append(patterns, arg)
		}
	}
	opts, err := f.options(cmd)
	if err != nil {
		return err
	}
	projects, err := withProgress(cmd, func(status func(string)) ([]*project.Project, error) {
		status("loading packages")
		switch {
		case len(f.crds) > 0 && len(patterns) == 0:
			return loadCRDs(f.crds...)
		case len(f.crds) > 1:
			return nil, errors.New("with a PACKAGE, give --crds only once")
		}
		return loadToJudge(cmd.Context(), patterns, cmp.Or(f.crds...), false)
	})
	if err != nil {
		return err
	}
	out := validate.NewWriter(cmd.OutOrStdout(), f.format.name, version.String())
	if err := validate.Run(cmd.Context(), projects, opts, out.Add); err != nil {
		return errors.Join(err, out.Flush())
	}
	return exitWith(out.Finish(), out.HasErrors())
}

func (f *validateFlags) options(cmd *cobra.Command) (opts validate.Options, err error) {
	switch {
	case len(f.files) == 0:
		return opts, errors.New("give the manifests with -f")
	case f.subresource != "" && f.subresource != "status":
		return opts, errors.New("--subresource can only be status")
	case slices.Contains(f.files, manifest.Stdin) && slices.Contains(f.old, manifest.Stdin):
		return opts, errors.New("only one of -f and --old can read standard input")
	}
	opts = validate.Options{
		Stdin: cmd.InOrStdin(), Namespace: f.namespace, Status: f.subresource != "", Decode: !f.noDecode,
	}
	opts.Release, err = release.Parse(f.release)
	if err != nil {
		return opts, fmt.Errorf("--kubernetes-version: %w", err)
	}
	opts.Files, err = manifest.Search{Recursive: f.recursive}.Files(f.files)
	if err != nil {
		return opts, err
	}
	opts.Old, err = manifest.Search{Recursive: f.recursive, AllowEmpty: true}.Files(f.old)
	return opts, err
}
