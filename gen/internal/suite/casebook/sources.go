package casebook

import (
	"errors"
	"go/token"
	"path/filepath"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/suiterun/sourceline"
)

// Sources writes positions in a project's Go files as a table has them: by a declaration, and a count of lines
// from it. An edit elsewhere in a file then changes no row.
type Sources struct {
	dir   string
	files map[string]*sourceline.File
	// err has the files that could not be read.
	err error
}

// NewSources returns the Sources of the project in dir.
func NewSources(dir string) *Sources { return &Sources{dir: dir, files: map[string]*sourceline.File{}} }

// ofNode returns the declaration of n, as file.go#Type.Field. If a dependency declares n, it returns the nearest
// of the project's own declarations above n, since the files of a dependency lie elsewhere on each machine.
func (s *Sources) ofNode(n *model.Node) string {
	for ; n != nil; n = n.Parent {
		if declaration, _ := s.locate(n.Pos); declaration != "" {
			return declaration
		}
	}
	return ""
}

// ofMarker returns a marker's position as seen from source: -2, #Type-2 or file.go#Type-2.
func (s *Sources) ofMarker(pos token.Position, source string) string {
	declaration, distance := s.locate(pos)
	file, name, found := strings.Cut(declaration, "#")
	switch {
	case declaration == source:
		return distance
	case found && strings.HasPrefix(source, file+"#"):
		return "#" + name + distance
	}
	return declaration + distance
}

// locate returns empty strings for a position outside the project.
func (s *Sources) locate(pos token.Position) (declaration, distance string) {
	relative, err := filepath.Rel(s.dir, pos.Filename)
	relative = filepath.ToSlash(relative)
	inDependency := strings.HasPrefix(relative, "vendor/") || strings.Contains(relative, "@")
	if err != nil || !filepath.IsLocal(relative) || inDependency {
		return "", ""
	}
	file, seen := s.files[relative]
	if !seen {
		file, err = sourceline.Read(pos.Filename)
		s.files[relative] = file
		s.err = errors.Join(s.err, err)
	}
	if file == nil {
		return "", ""
	}
	name, distance := file.Of(pos.Line)
	if name == "" {
		return "", ""
	}
	return relative + "#" + name, distance
}
