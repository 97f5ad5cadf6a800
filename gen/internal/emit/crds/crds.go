// Package crds emits the CRD manifests, a kustomization, and a Go package that embeds them.
package crds

import (
	"context"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	crdgen "sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// fileName is the name of a CRD's manifest, as controller-gen has it.
func fileName(crd *apiextv1.CustomResourceDefinition) string {
	return crd.Spec.Group + "_" + crd.Spec.Names.Plural + ".yaml"
}

// Emitter writes the files of each CRD folder.
var Emitter = emit.Emitter{Name: "crds", Run: run}

func run(_ context.Context, pass *emit.Pass) (output.Files, error) {
	files := output.Files{}
	for _, folder := range pass.Config.Output.CRDs {
		more, err := folderFiles(pass, folder)
		if err != nil {
			return nil, err
		}
		if err := files.Add(more); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// crdsOf returns the CRDs of a folder: those with a version in one of its packages.
func crdsOf(pass *emit.Pass, folder config.CRDFolder) (crds []*apiextv1.CustomResourceDefinition) {
	chosen := pass.Program.Select(pass.Config.Dir, folder.Packages...)
	isChosen := func(kind *model.Kind) bool {
		return kind.Package != nil && slices.Contains(chosen, pass.Program.Package(kind.Package.Path))
	}
	for _, resource := range pass.API.Resources {
		if len(folder.Packages) == 0 || slices.ContainsFunc(resource.Versions, isChosen) {
			crds = append(crds, shortened(resource.CRD, folder.MaxDescLen))
		}
	}
	if len(crds) == 0 {
		pass.Problems.Errorf(pass.Config.PosOfOutput(string(folder.Dir)), "the packages of %s hold no kind", folder.Dir)
	}
	return crds
}

func shortened(crd *apiextv1.CustomResourceDefinition, maxDescLen *int) *apiextv1.CustomResourceDefinition {
	if maxDescLen == nil {
		return crd
	}
	crd = crd.DeepCopy()
	for _, version := range crd.Spec.Versions {
		if version.Schema != nil {
			crdgen.TruncateDescription(version.Schema.OpenAPIV3Schema, *maxDescLen)
		}
	}
	return crd
}

func folderFiles(pass *emit.Pass, folder config.CRDFolder) (output.Files, error) {
	out, crds := pass.Config.Output, crdsOf(pass, folder)
	preamble, err := emit.YAMLPreamble(pass.Config, folder.Header)
	if len(crds) == 0 || err != nil {
		return nil, err
	}
	files := output.Files{}
	var names []string
	for _, crd := range crds {
		manifest, err := manifestOf(pass.Config, crd)
		if err != nil {
			return nil, err
		}
		// The rule install explains this, but it can be waived.
		if slices.Contains(names, fileName(crd)) {
			pass.Problems.Errorf(pass.Config.Pos(), "two kinds have the CRD %s; give one of them another plural, "+
				"with +kubebuilder:resource:path", crd.Name)
		}
		files[folder.Dir.Join(fileName(crd))] = append([]byte(preamble+"---\n"), manifest...)
		names = append(names, fileName(crd))
	}
	if out.Kustomization {
		kustomization, err := yaml.Marshal(struct {
			APIVersion string   `json:"apiVersion"`
			Kind       string   `json:"kind"`
			Resources  []string `json:"resources"`
		}{"kustomize.config.k8s.io/v1beta1", "Kustomization", names})
		if err != nil {
			return nil, err
		}
		files[folder.Dir.Join("kustomization.yaml")] = append([]byte(preamble), kustomization...)
	}
	if !out.Embed {
		return files, nil
	}
	embed, err := embedFile(pass, folder.Dir, crds)
	if err != nil {
		return nil, err
	}
	files[folder.Dir.Join("zz_generated.embed.go")] = embed
	return files, nil
}

// manifestOf returns a CRD as YAML, without the fields that the server fills in.
func manifestOf(cfg *config.Config, crd *apiextv1.CustomResourceDefinition) ([]byte, error) {
	type spec struct {
		apiextv1.CustomResourceDefinitionSpec
		// This hides the spec's own field, which cannot say false.
		PreserveUnknownFields *bool `json:"preserveUnknownFields,omitempty"`
	}
	preserves := cfg.CRD.PreserveUnknownFields
	if crd.Spec.PreserveUnknownFields {
		preserves = new(true)
	}
	manifest, err := yaml.Marshal(struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     spec              `json:"spec"`
	}{crd.TypeMeta, crd.ObjectMeta, spec{crd.Spec, preserves}})
	if cfg.Harden {
		manifest = quoteEqualsSigns(manifest)
	}
	return manifest, err
}
