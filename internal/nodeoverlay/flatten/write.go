package flatten

import (
	"bytes"
	"fmt"
	"io"

	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/internal/text"
)

// Write writes the overlays as YAML documents, each under a comment with its origin. On an error it writes nothing.
func Write(w io.Writer, overlays []Overlay) error {
	var out bytes.Buffer
	for _, o := range overlays {
		document, err := yaml.Marshal(o.Object)
		if err != nil {
			return fmt.Errorf("overlay %s: %w", o.Object.Name, err)
		}
		fmt.Fprintf(&out, "---\n# %s\n%s", text.Line(o.Origin), document)
	}
	_, err := out.WriteTo(w)
	return err
}
