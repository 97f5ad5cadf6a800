package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// contents is what the inputs and outputs come to on disk at one moment, in order.
type contents struct {
	// files count by their content, and names by being there.
	files, names []string
}

func (c *Cache) contentsOf(in inputs, outputs []string) contents {
	found := contents{files: slices.Clone(in.Files)}
	folders := slices.Clone(in.Folders)
	for _, name := range outputs {
		found.files = append(found.files, c.abs(name))
		// A hand-written neighbour, such as a lister's expansion, changes the Go code that is generated.
		if filepath.Ext(name) == ".go" {
			folders = append(folders, filepath.Dir(c.abs(name)))
		}
	}
	for _, tree := range in.Trees {
		folders = append(folders, packageFolders(tree)...)
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		found.addFolder(folder)
	}
	for _, pattern := range in.Embeds {
		found.addEmbedded(pattern)
	}
	slices.Sort(found.files)
	found.files = slices.Compact(found.files)
	return found
}

// packageFolders returns the folders that the wildcard ... searches below tree.
func packageFolders(tree string) (folders []string) {
	// The go command cannot see into an unreadable folder either.
	_ = fs.WalkDir(os.DirFS(tree), ".", func(name string, d fs.DirEntry, _ error) error {
		switch {
		case d == nil || !d.IsDir():
		case name != "." && (d.Name() == "testdata" || hidden(d.Name())):
			return fs.SkipDir
		default:
			folders = append(folders, filepath.Join(tree, name))
		}
		return nil
	})
	return folders
}

// hidden matches the names that the go command skips. Editors' lock and swap files are among them.
func hidden(name string) bool { return strings.IndexAny(name, "._") == 0 }

func (found *contents) addFolder(folder string) {
	entries, _ := os.ReadDir(folder) // A folder that is gone has no files.
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case entry.IsDir() || entry.Name()[0] == '.':
		case filepath.Ext(path) == ".go":
			// Those that no build takes count too: an edit may change their build constraints.
			found.files = append(found.files, path)
		default:
			// Only the go command knows whether it would take a new file, such as one for cgo.
			found.names = append(found.names, path)
		}
	}
}

// addEmbedded adds the names that a go:embed pattern matches. Those that are embedded are among the files.
func (found *contents) addEmbedded(pattern string) {
	matches, _ := filepath.Glob(pattern) // The go command has refused a malformed pattern.
	for _, match := range matches {
		_ = filepath.WalkDir(match, func(path string, _ fs.DirEntry, _ error) error {
			found.names = append(found.names, path)
			return nil
		})
	}
}
