package adopt

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// FormatWaivers returns the waivers key of a crdsmith.yaml, or nothing if there are none.
func FormatWaivers(waivers []config.Waiver) ([]byte, error) {
	if len(waivers) == 0 {
		return nil, nil
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(map[string][]config.Waiver{"waivers": waivers}); err != nil {
		return nil, fmt.Errorf("writing the waivers: %w", err)
	}
	err := encoder.Close()
	return text.Bytes(), err
}
