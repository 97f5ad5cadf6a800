package validation_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// probe is a seed with one value changed.
type probe struct {
	node, change string
	object       map[string]any
}

// prober makes the probes of one kind. The schema tells it only which nodes there are, and which take free text.
type prober struct {
	probes []probe
	// seeded has an entry for each node, which is true once a seed has had a value there.
	seeded map[string]bool
}

// absent stands for a field that is left out.
type absent struct{}

// walk adds the probes of a node and of those below it. value is the seed's, or nil if the seed has none there.
// with returns the whole seed with another value at the node.
func (p *prober) walk(node string, schema *apiextv1.JSONSchemaProps, value any, with func(any) map[string]any) {
	if !p.seeded[node] {
		p.seeded[node] = value != nil
		if value != nil {
			p.probeNode(node, schema, value, with)
		}
	}
	fields, _ := value.(map[string]any)
	withField := func(name string) func(any) map[string]any {
		return func(field any) map[string]any { return with(replaced(fields, name, field)) }
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		p.walk(node+"."+name, new(schema.Properties[name]), fields[name], withField(name))
	}
	if schema.AdditionalProperties != nil {
		var key string
		if len(fields) > 0 {
			key = slices.Min(slices.Collect(maps.Keys(fields)))
		}
		p.walk(node+"[*]", schema.AdditionalProperties.Schema, fields[key], withField(key))
	}
	if schema.Items != nil {
		var first any
		if items, _ := value.([]any); len(items) > 0 {
			first = items[0]
		}
		p.walk(node+"[*]", schema.Items.Schema, first, func(item any) map[string]any {
			if item == (absent{}) {
				return with([]any{})
			}
			return with([]any{item})
		})
	}
}

func (p *prober) probeNode(node string, schema *apiextv1.JSONSchemaProps, value any, with func(any) map[string]any) {
	add := func(change string, changed any) { p.probes = append(p.probes, probe{node, change, with(changed)}) }
	add("left out", absent{})
	add("in a list", []any{value})
	add(unchanged, value)

	values := slices.Clone(everyType)
	switch seed := value.(type) {
	case float64:
		values = append(append(values, oddNumbers...), justAbove(seed))
	case string:
		if _, err := time.Parse(time.RFC3339, seed); err == nil {
			values = append(values, oddTimes...)
		}
	case []any:
		add("twice over", slices.Concat(seed, seed))
	case map[string]any:
		if schema.AdditionalProperties != nil {
			entry := slices.Collect(maps.Values(seed))[0]
			for _, key := range oddKeys {
				add(fmt.Sprintf("with the key %.20q", key), map[string]any{key: entry})
			}
		}
	}
	if schema.Type == "string" && len(schema.Enum) == 0 || schema.XIntOrString {
		values = append(values, oddStrings...)
	}
	for _, text := range values {
		add("= "+text, json.RawMessage(text))
	}
}

// unchanged is the probe that must be admitted, or else every refusal at its node may have another cause.
const unchanged = "as in the seed"

func replaced(fields map[string]any, name string, value any) map[string]any {
	changed := maps.Clone(fields)
	changed[name] = value
	if value == (absent{}) {
		delete(changed, name)
	}
	return changed
}
