package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// maxLinks ends a chain of links that leads back to itself.
const maxLinks = 255

// resolve returns the path at which a write to the absolute path would land. Unlike
// filepath.EvalSymlinks it also follows links to what does not exist yet.
func resolve(path string) (string, error) {
	rest := ""
	for links := 0; links < maxLinks; {
		existing, err := filepath.EvalSymlinks(filepath.Dir(path))
		if errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path) {
			rest = filepath.Join(filepath.Base(path), rest)
			path = filepath.Dir(path)
			continue
		}
		if err != nil {
			return "", fmt.Errorf("following %s: %w", path, err)
		}
		path = filepath.Join(existing, filepath.Base(path))
		target, isLink := linkTarget(path)
		if !isLink {
			return filepath.Join(path, rest), nil
		}
		path = target
		links++
	}
	return "", fmt.Errorf("following %s: too many links", path)
}

func linkTarget(path string) (target string, isLink bool) {
	target, err := os.Readlink(path)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	return target, err == nil
}

// ownFolders returns the folders above path that are not also above the project, or the project's own.
func (p *Plan) ownFolders(path string) (folders []string) {
	isShared := func(dir string) bool { return config.Within(p.realRoot, dir) || dir == filepath.Dir(dir) }
	for dir := filepath.Dir(path); !isShared(dir); dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	return folders
}

// vendored reports whether path is in a folder that `go mod vendor` or `go work vendor` fills.
// An API package may be called vendor too, but then it is not beside a go.mod.
func (p *Plan) vendored(path string) bool {
	return slices.ContainsFunc(p.ownFolders(path), func(dir string) bool {
		parent := filepath.Dir(dir)
		return filepath.Base(dir) == "vendor" && (holds(parent, "go.mod") || holds(parent, "go.work"))
	})
}

func holds(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
