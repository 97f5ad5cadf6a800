package gobuild

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
)

// workspace is a go.work, and the folders of its modules. Both are empty if there is none.
type workspace struct {
	file    string
	modules []string
}

// workFile returns the go.work that governs the absolute folder dir, or "".
func workFile(dir string) string {
	switch set := os.Getenv("GOWORK"); set {
	case "off":
	case "", "auto":
		if top := nearest(dir, "go.work"); top != "" {
			return filepath.Join(top, "go.work")
		}
	default:
		return set
	}
	return ""
}

func workspaceOf(dir string) (workspace, error) {
	work := workspace{file: workFile(dir)}
	if work.file == "" {
		return work, nil
	}
	data, err := os.ReadFile(work.file)
	if err != nil {
		return work, err
	}
	parsed, err := modfile.ParseWork(work.file, data, nil)
	if err != nil {
		return work, err
	}
	for _, use := range parsed.Use {
		work.modules = append(work.modules, absolute(filepath.Dir(work.file), use.Path))
	}
	return work, nil
}

// LeftOut reports whether a go.work governs the module in dir, and does not use it.
func LeftOut(dir string) bool {
	work, err := workspaceOf(dir)
	return err == nil && work.file != "" && !slices.Contains(work.modules, dir)
}

// joinModules returns a go.work for modules that the project has none for. It lies in the user's cache
// folder under a name that its content decides, so that the caches of later runs know it again.
func joinModules(modules []string) (string, error) {
	goVersion, uses := "1.18", ""
	for _, dir := range modules {
		goMod, err := GoMod(dir)
		if err != nil {
			return "", err
		}
		if goMod.Go != nil && version.Compare("go"+goMod.Go.Version, "go"+goVersion) > 0 {
			goVersion = goMod.Go.Version
		}
		uses += "use " + modfile.AutoQuote(filepath.ToSlash(dir)) + "\n"
	}
	content := "go " + goVersion + "\n\n" + uses

	store, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("the packages are in several modules, and there is no folder for a go.work: %w", err)
	}
	dir := filepath.Join(store, "crdsmith", "workspace", fmt.Sprintf("%.8x", sha256.Sum256([]byte(content))))
	file := filepath.Join(dir, "go.work")
	if holds(dir, "go.work") {
		return file, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// Another run must not read half of it.
	staged, err := os.CreateTemp(dir, "staged-")
	if err != nil {
		return "", err
	}
	_, err = staged.WriteString(content)
	if err := errors.Join(err, staged.Close()); err != nil {
		return "", err
	}
	return file, os.Rename(staged.Name(), file)
}
