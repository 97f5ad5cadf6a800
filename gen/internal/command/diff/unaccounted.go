package diff

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
)

// The keys that this package accounts for: it compares them, or they bear on no object and no request.
// A key that is added to one of these lists needs code that does so.
var (
	specKeys       = strings.Fields("group names scope versions conversion preserveUnknownFields")
	namesKeys      = strings.Fields("plural singular shortNames kind listKind categories")
	conversionKeys = strings.Fields("strategy webhook")
	webhookKeys    = strings.Fields("clientConfig conversionReviewVersions")
	versionKeys    = strings.Fields(`name served storage deprecated deprecationWarning schema subresources
		additionalPrinterColumns selectableFields`)
	scaleKeys = strings.Fields("specReplicasPath statusReplicasPath labelSelectorPath")
	ruleKeys  = strings.Fields("rule message messageExpression reason fieldPath optionalOldSelf")
	// combinedKeywords may stand in allOf, anyOf, oneOf and not.
	combinedKeywords = strings.Fields(`type format enum pattern minLength maxLength minimum maximum exclusiveMinimum
		exclusiveMaximum multipleOf minItems maxItems minProperties maxProperties required properties items
		allOf anyOf oneOf not`)
	nodeKeywords = append(strings.Fields(`description title example externalDocs default nullable additionalProperties
		x-kubernetes-preserve-unknown-fields x-kubernetes-embedded-resource x-kubernetes-int-or-string
		x-kubernetes-list-type x-kubernetes-list-map-keys x-kubernetes-map-type x-kubernetes-validations`),
		combinedKeywords...)
)

// unaccounted warns of each other key whose value differs. It reads the manifests as they were written, since a key
// of a later Kubernetes release does not survive decoding.
func (c *comparison) unaccounted(old, next *crd) {
	was, is := otherKeys(c.before.Content(old)), otherKeys(c.after.Content(next))
	all := maps.Clone(was)
	maps.Copy(all, is)
	for _, id := range slices.Sorted(maps.Keys(all)) {
		if reflect.DeepEqual(was[id].value, is[id].value) {
			continue
		}
		in := c.after
		if is[id].value == nil {
			in = c.before
		}
		key := all[id]
		c.reportAt(in, next, key.field, report.Finding{
			Severity: report.Warning, Cause: "unknown-keyword", Place: report.Place{Version: key.version},
			Message: fmt.Sprintf("%s changes; cannot decide what that does, since diff does not know the key here",
				key.name),
			Remedy: fix("check its spelling and its place, and what your servers make of it"),
		})
	}
}

// otherKey is a key that is not accounted for.
type otherKey struct {
	name, version string
	// field is where the manifest has it.
	field string
	value any
}

// keyWalk collects such keys, by where they are. That does not depend on the order of the versions.
type keyWalk struct {
	found map[string]otherKey
	// version is the name of the version that is being walked, and entry is where the manifest has it.
	version, entry string
}

func otherKeys(manifest map[string]any) map[string]otherKey {
	w := keyWalk{found: map[string]otherKey{}}
	spec := w.object("spec", manifest["spec"], specKeys)
	w.object("spec.names", spec["names"], namesKeys)
	conversion := w.object("spec.conversion", spec["conversion"], conversionKeys)
	w.object("spec.conversion.webhook", conversion["webhook"], webhookKeys)
	versions, _ := spec["versions"].([]any)
	for i, raw := range versions {
		version, _ := raw.(map[string]any)
		w.version, _ = version["name"].(string)
		w.entry = fmt.Sprintf("spec.versions[%d]", i)
		w.object("", version, versionKeys)
		subresources := w.object(".subresources", version["subresources"], []string{"status", "scale"})
		w.object(".subresources.status", subresources["status"], nil)
		w.object(".subresources.scale", subresources["scale"], scaleKeys)
		schema := w.object(".schema", version["schema"], []string{"openAPIV3Schema"})
		w.schema(".schema.openAPIV3Schema", schema["openAPIV3Schema"], false)
	}
	return w.found
}

// object notes the keys of a raw object that are not known, and returns the object.
func (w keyWalk) object(at string, raw any, known []string) map[string]any {
	object, _ := raw.(map[string]any)
	for name, value := range object {
		if !slices.Contains(known, name) {
			w.note(at, name, value)
		}
	}
	return object
}

func (w keyWalk) note(at, name string, value any) {
	if value != nil && value != false {
		field := at + "." + name
		w.found[w.version+" "+field] = otherKey{name: name, version: w.version, field: w.entry + field, value: value}
	}
}

// schema walks a node, or a schema that allOf or its like combines with one.
func (w keyWalk) schema(at string, raw any, isCombined bool) {
	known := nodeKeywords
	if isCombined {
		known = combinedKeywords
	}
	s := w.object(at, raw, known)
	if s == nil {
		return
	}
	properties, _ := s["properties"].(map[string]any)
	for name, property := range properties {
		w.schema(at+".properties["+name+"]", property, isCombined)
	}
	w.schema(at+".additionalProperties", s["additionalProperties"], isCombined)
	if _, isOne := s["items"].(map[string]any); isOne && (isCombined || s["type"] == "array") {
		w.schema(at+".items", s["items"], isCombined)
	} else {
		w.note(at, "items", s["items"])
	}
	w.schema(at+".not", s["not"], true)
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		entries, _ := s[keyword].([]any)
		for i, entry := range entries {
			w.schema(fmt.Sprintf("%s.%s[%d]", at, keyword, i), entry, true)
		}
	}
	rules, _ := s["x-kubernetes-validations"].([]any)
	for i, rule := range rules {
		w.object(fmt.Sprintf("%s.x-kubernetes-validations[%d]", at, i), rule, ruleKeys)
	}
}
