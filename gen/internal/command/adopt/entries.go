package adopt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// formatEntries returns what follows the key of an output that may have several folders. It leaves out the defaults.
func formatEntries(list any) (string, error) {
	entries := reflect.ValueOf(list)
	if entries.Len() == 0 {
		return " false", nil
	}
	defaults := reflect.Zero(entries.Type().Elem())
	if _, isClients := list.(config.Clientsets); isClients {
		defaults = reflect.ValueOf(config.NewClientset(""))
	}
	var text strings.Builder
	for _, entry := range entries.Seq2() {
		lines, err := changedKeys(entry, defaults)
		if err != nil {
			return "", err
		}
		if entries.Len() == 1 && len(lines) == 1 {
			return strings.TrimPrefix(lines[0], "dir:"), nil
		}
		text.WriteString("\n    - " + strings.Join(lines, "\n      "))
	}
	return text.String(), nil
}

// changedKeys returns a line for each field of a struct that is not as in defaults. JSON is YAML on one line.
func changedKeys(entry, defaults reflect.Value) (lines []string, err error) {
	for field, value := range entry.Fields() {
		if reflect.DeepEqual(value.Interface(), defaults.FieldByIndex(field.Index).Interface()) {
			continue
		}
		spelt, err := json.Marshal(value.Interface())
		if err != nil {
			return nil, err
		}
		if bytes.Equal(spelt, []byte(`""`)) {
			spelt = []byte("false")
		}
		lines = append(lines, fmt.Sprintf("%s: %s", field.Tag.Get("yaml"), spelt))
	}
	return lines, nil
}
