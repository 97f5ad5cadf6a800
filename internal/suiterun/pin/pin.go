// Package pin computes the digests by which a suite notices any change to a CRD, also where it has no case.
//
// A pin covers the schema at its path and below, down to the next pins. The one at the root also covers the CRD's
// names and scope, the version's columns and subresources, and which other versions are served. Descriptions never
// count, so that a comment can be reworded without a change to the suite.
package pin

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/crdtest/table"
)

// At returns the pins of one version of a CRD, at paths such as spec.ports[*]. The root is the empty path.
func At(crd *apiextv1.CustomResourceDefinition, version string, paths []string) []table.Pin {
	sums := digests{"": sha256.New()}
	for _, path := range paths {
		sums[path] = sha256.New()
	}
	for _, entry := range crd.Spec.Versions {
		if entry.Name != version || entry.Schema == nil || entry.Schema.OpenAPIV3Schema == nil {
			continue
		}
		sums[""].Write(outsideSchema(crd, entry))
		sums.add(sums[""], "", entry.Schema.OpenAPIV3Schema)
	}
	pins := make([]table.Pin, len(paths))
	for i, path := range paths {
		pins[i] = table.Pin{Path: path, Digest: hex.EncodeToString(sums[path].Sum(nil)[:6])}
	}
	return pins
}

// Broken returns the paths of those pins that one version of a CRD does not match.
func Broken(crd *apiextv1.CustomResourceDefinition, version string, pins []table.Pin) (broken []string) {
	var paths []string
	for _, p := range pins {
		paths = append(paths, p.Path)
	}
	for i, actual := range At(crd, version, paths) {
		if actual != pins[i] {
			broken = append(broken, actual.Path)
		}
	}
	return broken
}

// digests has a running sum for the path of each pin.
type digests map[string]hash.Hash

// add counts s towards its own pin if it has one, and otherwise towards the nearest above.
func (d digests) add(sum hash.Hash, path string, s *apiextv1.JSONSchemaProps) {
	if own, pinned := d[path]; pinned {
		sum = own
	}
	sum.Write(fmt.Appendf(nil, "%q%s", path, Keywords(s)))
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		d.add(sum, strings.TrimPrefix(path+"."+name, "."), new(s.Properties[name]))
	}
	if s.Items != nil && s.Items.Schema != nil {
		d.add(sum, path+"[*]", s.Items.Schema)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		d.add(sum, path+"[*]", s.AdditionalProperties.Schema)
	}
}

// Keywords encodes what s itself demands: all but its description, and the schemas of its fields and elements.
// The result is the same before and after a trip through a YAML file and an apiserver.
func Keywords(s *apiextv1.JSONSchemaProps) []byte {
	own := *s
	own.Description, own.Properties = "", nil
	if s.Items != nil && s.Items.Schema != nil {
		own.Items = nil
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		own.AdditionalProperties = nil
	}
	encoded := encode(&own)
	if s.Default == nil && s.Example == nil && len(s.Enum) == 0 && len(s.AllOf) == 0 {
		return encoded
	}
	// These hold raw JSON, which has many spellings.
	var decoded any
	_ = json.Unmarshal(encoded, &decoded) // it has just been encoded
	return encode(decoded)
}

// outsideSchema leaves out selectableFields, which older servers drop, and the conversion, which is set on installing.
func outsideSchema(crd *apiextv1.CustomResourceDefinition, entry apiextv1.CustomResourceDefinitionVersion) []byte {
	entry.Schema, entry.SelectableFields = nil, nil
	spec := apiextv1.CustomResourceDefinitionSpec{
		Names: crd.Spec.Names, Scope: crd.Spec.Scope, Versions: []apiextv1.CustomResourceDefinitionVersion{entry},
	}
	// A version that is added or switched on by hand has no suite that would notice.
	for _, other := range crd.Spec.Versions {
		if other.Served && other.Name != entry.Name {
			spec.Versions = append(spec.Versions, apiextv1.CustomResourceDefinitionVersion{Name: other.Name})
		}
	}
	apiextv1.SetDefaults_CustomResourceDefinitionSpec(&spec)
	return encode(spec)
}

func encode(value any) []byte {
	encoded, _ := json.Marshal(value) // a CRD always encodes
	return encoded
}
