package build

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/text"
)

type crdList = []*apiextv1.CustomResourceDefinition

// patch applies the options and patches of crdsmith.yaml to the CRDs as controller-gen would write them, which is
// what a project's patches were written for. All later stages take the result for what the markers said.
func (b *builder) patch(crds crdList, cfg *config.Config) crdList {
	for _, def := range crds {
		def.Spec.PreserveUnknownFields = cfg.CRD.PreserveUnknownFields != nil && *cfg.CRD.PreserveUnknownFields
	}
	// A kind that is missing has had its error, and is no fault of its patch.
	if len(cfg.Patches) == 0 || b.allProblems().HasErrors() {
		return crds
	}
	for _, p := range cfg.Patches {
		documents, err := readPatch(p, cfg.Dir)
		for _, document := range documents {
			err = errors.Join(err, applyPatch(crds, p.Target, document))
		}
		if err != nil {
			b.problems.Errorf(p.Pos, "%s: %v", strings.TrimSpace("patch "+p.Path), err)
		}
	}
	return crds
}

// readPatch returns the documents of a patch, as JSON.
func readPatch(p config.Patch, dir string) (documents [][]byte, err error) {
	source := []byte(p.Patch)
	if file := p.File(dir); file != "" {
		source, err = manifest.ReadTextFile(file, manifest.MiB)
		if err != nil {
			return nil, err
		}
	}
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(source)))
	for {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) && len(documents) == 0 {
			return nil, errors.New("it is empty")
		}
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err == nil {
			document, err = yaml.YAMLToJSONStrict(document)
		}
		if err != nil {
			return nil, err
		}
		if string(document) != "null" {
			documents = append(documents, document)
		}
	}
}

// applyPatch replaces each CRD that a document is for.
func applyPatch(crds crdList, target config.Target, document []byte) error {
	change, target, err := parsePatch(document, target)
	if err != nil {
		return err
	}
	var names []string
	applied := false
	for i, def := range crds {
		names = append(names, def.Name)
		if selected, _ := target.Selects(def.Name, def.Labels, def.Annotations); !selected {
			continue
		}
		patched, err := changeCRD(def, change)
		if err != nil {
			return fmt.Errorf("on %s: %w", def.Name, err)
		}
		crds[i], applied = patched, true
	}
	if !applied {
		return fmt.Errorf("it is for none of the CRDs, which are %s", text.Abridge(names, 10))
	}
	return nil
}

// parsePatch returns what a document does to JSON, and to which CRDs.
func parsePatch(document []byte, target config.Target) (func([]byte) ([]byte, error), config.Target, error) {
	hasTarget := target != config.Target{}
	if document[0] == '[' {
		operations, err := jsonpatch.DecodePatch(document)
		if err == nil && !hasTarget {
			err = errors.New("a JSON patch needs a target, such as {name: widgets.example.com}")
		}
		return operations.Apply, target, err
	}
	var head identity
	if json.Unmarshal(document, &head) != nil || head.Metadata.Name == "" && !hasTarget {
		return nil, target, errors.New("want a list of operations, or a part of a CRD with its metadata.name")
	}
	if !hasTarget {
		target = config.Target{Kind: head.Kind, Name: regexp.QuoteMeta(head.Metadata.Name)}
	}
	merge := func(original []byte) ([]byte, error) {
		merged, err := strategicpatch.StrategicMergePatch(original, document, apiextv1.CustomResourceDefinition{})
		if err != nil {
			return nil, err
		}
		// As in kustomize, the patch's own name and kind only say what it is for.
		var own identity
		if err := json.Unmarshal(original, &own); err != nil {
			return nil, err
		}
		kept, _ := json.Marshal(own) // It is made of strings.
		return jsonpatch.MergePatch(merged, kept)
	}
	return merge, target, nil
}

type identity struct {
	metav1.TypeMeta
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
}

func changeCRD(
	def *apiextv1.CustomResourceDefinition, change func([]byte) ([]byte, error),
) (*apiextv1.CustomResourceDefinition, error) {
	data, err := json.Marshal(def)
	if err != nil {
		return nil, err
	}
	// controller-gen's manifests have an annotation, so a patch may count on the map.
	data, err = jsonpatch.MergePatch(data, []byte(`{"metadata":{"annotations":{}}}`))
	if err != nil {
		return nil, err
	}
	data, err = change(data)
	if err != nil {
		return nil, err
	}
	patched := &apiextv1.CustomResourceDefinition{}
	unknown, err := kjson.UnmarshalStrict(data, patched)
	if err := errors.Join(append(unknown, err)...); err != nil {
		return nil, err
	}
	if patched.Spec.Group != def.Spec.Group || patched.Spec.Names.Kind != def.Spec.Names.Kind {
		return nil, errors.New("the group and the kind are those of the Go type; change them there")
	}
	for _, version := range patched.Spec.Versions {
		isOld := func(old apiextv1.CustomResourceDefinitionVersion) bool { return old.Name == version.Name }
		if !slices.ContainsFunc(def.Spec.Versions, isOld) {
			return nil, fmt.Errorf("no package declares the version %q", version.Name)
		}
		if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
			return nil, fmt.Errorf("%s is left without a schema; a merge replaces the whole list of versions, "+
				"so change one with a JSON patch", version.Name)
		}
	}
	if len(patched.Spec.Versions) == 0 {
		return nil, errors.New("no version is left")
	}
	return patched, nil
}
