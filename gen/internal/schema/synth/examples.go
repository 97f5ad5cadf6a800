package synth

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Parse reads the value of an example: the text as it stands for a string, and YAML or JSON for any other node.
func Parse(n *model.Node, text string) (value any, _ error) {
	if n.Schema.Type == "string" {
		return text, nil
	}
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("it is empty; write YAML or JSON, such as {} or []")
	}
	raw, err := yaml.YAMLToJSONStrict([]byte(text))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(raw, &value)
	return value, err
}

// orExample returns value if it is valid, and otherwise an author's example that is.
func (b *Builder) orExample(n *model.Node, value any) any {
	for example := range model.Markers[marker.Admit](n) {
		if b.Valid(n, value) {
			break
		}
		other, err := Parse(n, example.Value)
		keys, isObject := other.(map[string]any)
		if isObject && n.Parent == nil {
			other = merged(value, keys)
		}
		if err == nil && other != nil && b.Valid(n, other) {
			return other
		}
	}
	return value
}
