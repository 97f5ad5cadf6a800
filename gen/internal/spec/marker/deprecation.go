package marker

import (
	"go/ast"
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Deprecation is what a field's comment says after "Deprecated:". It is read from the source, since a description
// may be cut short before it.
type Deprecation string

// deprecationParagraph ends at an empty line or at a marker.
var deprecationParagraph = regexp.MustCompile(`(?m)^Deprecated:(.*(?:\n[^+\n].*)*)`)

// WithoutDeprecation returns a description less the paragraph that a Deprecation holds.
func WithoutDeprecation(description string) string {
	return deprecationParagraph.ReplaceAllString(description, "")
}

// deprecationIn returns the marker for the Deprecated: paragraph of a doc comment, if it has one.
func (x *Index) deprecationIn(doc *ast.CommentGroup) []model.Marker {
	parts := deprecationParagraph.FindStringSubmatch(doc.Text())
	if parts == nil {
		return nil
	}
	note := Deprecation(strings.TrimSpace(parts[1]))
	return []model.Marker{{Name: "Deprecated", Value: note, Pos: x.fset.Position(doc.Pos()), Package: x.pkg}}
}
