// Package crds emits the CRD manifests, a kustomization, and a Go package that embeds them.
package crds

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
)

// fileName is the name of a CRD's manifest, as controller-gen has it.
func fileName(crd *apiextv1.CustomResourceDefinition) string {
	return crd.Spec.Group + "_" + crd.Spec.Names.Plural + ".yaml"
}

// Emitter writes the files of the CRD folder.
var Emitter = emit.Emitter{Name: "crds", Run: run}

func run(_ context.Context, pass *emit.Pass) (output.Files, error) {
	out := pass.Config.Output
	files := output.Files{}
	if len(out.CRDs) == 0 {
		return files, nil
	}
	var names []string
	for _, resource := range pass.API.Resources {
		crd := resource.CRD
		manifest, err := manifestOf(crd)
		if err != nil {
			return nil, err
		}
		if pass.Config.Harden {
			manifest = quoteEqualsSigns(manifest)
		}
		// The rule install explains this, but it can be waived.
		if slices.Contains(names, fileName(crd)) {
			pass.Problems.Errorf(pass.Config.Pos(), "two kinds have the CRD %s; give one of them another plural, "+
				"with +kubebuilder:resource:path", crd.Name)
		}
		files[out.CRDs[0].Dir.Join(fileName(crd))] = manifest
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
		files[out.CRDs[0].Dir.Join("kustomization.yaml")] = append([]byte(output.YAMLStamp), kustomization...)
	}
	if !out.Embed {
		return files, nil
	}
	embed, err := embedFile(pass, names)
	if err != nil {
		return nil, err
	}
	files[out.CRDs[0].Dir.Join("zz_generated.embed.go")] = embed
	return files, nil
}

// manifestOf returns a CRD as stamped YAML, without the fields that the server fills in.
func manifestOf(crd *apiextv1.CustomResourceDefinition) ([]byte, error) {
	data, err := json.Marshal(crd)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	delete(fields, "status")
	body, err := yaml.Marshal(fields)
	return bytes.Join([][]byte{[]byte(output.YAMLStamp), body}, []byte("---\n")), err
}
