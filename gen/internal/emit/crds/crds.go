// Package crds emits the CRD manifests, a kustomization, and a Go package that embeds them.
package crds

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
)

// FileName is the name of a CRD's manifest, as controller-gen has it.
func FileName(crd *apiextv1.CustomResourceDefinition) string {
	return crd.Spec.Group + "_" + crd.Spec.Names.Plural + ".yaml"
}

// Emit returns the files of the CRD folder.
func Emit(ctx *emit.Context) (output.Files, error) {
	out := ctx.Config.Output
	files := output.Files{}
	if out.CRDs == "" {
		return files, nil
	}
	var names []string
	for _, crd := range ctx.API.CRDs {
		manifest, err := Manifest(crd)
		if err != nil {
			return nil, err
		}
		files[out.CRDs.Join(FileName(crd))] = manifest
		names = append(names, FileName(crd))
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
		files[out.CRDs.Join("kustomization.yaml")] = append([]byte(output.YAMLStamp), kustomization...)
	}
	if !out.Embed {
		return files, nil
	}
	var err error
	files[out.CRDs.Join("zz_generated.embed.go")], err = ctx.Render(embedFile(ctx, names))
	return files, err
}

// Manifest returns a CRD as stamped YAML, without the fields that the server fills in.
func Manifest(crd *apiextv1.CustomResourceDefinition) ([]byte, error) {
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

func embedFile(ctx *emit.Context, names []string) *jen.File {
	pkg := emit.PackageName(ctx.Config.Output.CRDs)
	f := jen.NewFile(pkg)
	f.PackageComment("Package " + pkg + " embeds the CustomResourceDefinitions as YAML.")
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	f.Comment("FS holds one manifest for each kind, named GROUP_PLURAL.yaml.")
	f.Comment("//")
	f.Comment("//go:embed " + strings.Join(quoted, " "))
	f.Var().Id("FS").Qual("embed", "FS")

	uses := map[string]int{"FS": 1}
	for _, crd := range ctx.API.CRDs {
		uses[crd.Spec.Names.Kind]++
	}
	for i, crd := range ctx.API.CRDs {
		id := crd.Spec.Names.Kind
		if uses[id] > 1 {
			id += "_" + strings.NewReplacer(".", "_", "-", "_").Replace(crd.Spec.Group)
		}
		f.Line().Comment(id + " is the manifest of " + crd.Name + ".")
		f.Comment("//")
		f.Comment("//go:embed " + quoted[i])
		f.Var().Id(id).Index().Byte()
	}
	return f
}
