package crds

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"
)

// quoteEqualsSigns quotes each string that is only an equals sign. YAML 1.1 gives a bare one a type of its own, on
// which PyYAML fails, and the library that writes the manifest does not know that.
func quoteEqualsSigns(manifest []byte) []byte {
	var document yaml.Node
	mayHaveOne := bytes.Contains(manifest, []byte(" =\n")) || bytes.Contains(manifest, []byte(" =:"))
	if !mayHaveOne || yaml.Unmarshal(manifest, &document) != nil {
		return manifest
	}
	lines := slices.Collect(bytes.Lines(manifest))
	// Going backwards keeps the columns right where a key and its value share a line.
	var quote func(*yaml.Node)
	quote = func(n *yaml.Node) {
		for _, child := range slices.Backward(n.Content) {
			quote(child)
		}
		if n.Kind != yaml.ScalarNode || n.Style != 0 || n.Value != "=" || n.Line > len(lines) {
			return
		}
		line := bytes.Runes(lines[n.Line-1])
		if at := n.Column - 1; at < len(line) && line[at] == '=' {
			lines[n.Line-1] = []byte(string(line[:at]) + `"="` + string(line[at+1:]))
		}
	}
	quote(&document)
	return bytes.Join(lines, nil)
}
