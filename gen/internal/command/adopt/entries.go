package adopt

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// entryDefaults has what each sort of entry is when the file sets nothing but its folder.
var entryDefaults = map[reflect.Type]reflect.Value{
	reflect.TypeFor[config.CRDFolder]():     reflect.ValueOf(config.CRDFolder{}),
	reflect.TypeFor[config.Clientset]():     reflect.ValueOf(config.NewClientset("")),
	reflect.TypeFor[config.RoleFile]():      reflect.ValueOf(config.NewRoleFile()),
	reflect.TypeFor[config.WebhookFolder](): reflect.ValueOf(config.NewWebhookFolder()),
}

// formatEntries returns what follows the key of an output that may have several folders. It leaves out the defaults.
func formatEntries(list any) (string, error) {
	entries := reflect.ValueOf(list)
	if entries.Len() == 0 {
		return " false", nil
	}
	sequence := &yaml.Node{Kind: yaml.SequenceNode}
	for _, entry := range entries.Seq2() {
		mapping, err := changedKeys(entry)
		if err != nil {
			return "", err
		}
		if entries.Len() == 1 && len(mapping.Content) == 2 {
			return fmt.Sprintf(" %q", mapping.Content[1].Value), nil
		}
		sequence.Content = append(sequence.Content, mapping)
	}
	return formatBlock(4, sequence)
}

// changedKeys returns an entry's folder, and each other field that is not the default.
func changedKeys(entry reflect.Value) (*yaml.Node, error) {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for field, value := range entry.Fields() {
		setting := value.Interface()
		isDefault := reflect.DeepEqual(setting, entryDefaults[entry.Type()].FieldByIndex(field.Index).Interface())
		if isDefault && field.Name != "Dir" {
			continue
		}
		if setting == config.Folder("") {
			setting = false
		}
		spelt := &yaml.Node{}
		if err := spelt.Encode(setting); err != nil {
			return nil, err
		}
		key := &yaml.Node{Kind: yaml.ScalarNode, Value: field.Tag.Get("yaml")}
		mapping.Content = append(mapping.Content, key, spelt)
	}
	return mapping, nil
}

// formatHeader returns what follows the key header.
func formatHeader(header config.Header) (string, error) {
	spelt, err := formatBlock(0, header)
	return strings.TrimPrefix(spelt, "\n"), err
}

// formatBlock returns a value as YAML, on indented lines of its own.
func formatBlock(indent int, value any) (string, error) {
	var spelt bytes.Buffer
	encoder := yaml.NewEncoder(&spelt)
	encoder.SetIndent(2)
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	var text strings.Builder
	for line := range strings.Lines(spelt.String()) {
		text.WriteString("\n")
		if line != "\n" {
			text.WriteString(strings.Repeat(" ", indent) + strings.TrimSuffix(line, "\n"))
		}
	}
	return text.String(), nil
}
