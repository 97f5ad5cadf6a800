package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// Apply carries the plan out. It writes every file aside before it moves any
// into place, so a full disk or a read-only folder leaves the old output whole.
func (p *Plan) Apply() error {
	names := slices.Concat(p.Create, p.Update)
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == ListName })
	var list []string
	if len(others) < len(names) {
		list = []string{ListName}
	}
	defer func() {
		for _, name := range names {
			_ = os.Remove(p.staged(name))
		}
	}()

	// The list is staged first and moved last. If this run is killed, the old list and the staged
	// one between them tell the next run of every file that is ours.
	for _, name := range slices.Concat(list, others) {
		if err := p.stage(name); err != nil {
			return err
		}
	}
	if err := p.moveIntoPlace(others); err != nil {
		return err
	}
	for _, name := range p.Remove {
		if err := p.remove(p.located(name)); err != nil {
			return err
		}
	}
	return p.moveIntoPlace(list)
}

func (p *Plan) staged(name string) string { return stagedPath(p.targets[name], os.Getpid()) }

func (p *Plan) stage(name string) error {
	staged := p.staged(name)
	if err := os.MkdirAll(filepath.Dir(staged), 0o755); err != nil {
		return err
	}
	// What a killed run with our process ID left may be read-only.
	_ = os.Remove(staged)
	if err := os.WriteFile(staged, p.files[name], 0o644); err != nil {
		return err
	}
	if old := p.existing[name]; old != nil {
		return os.Chmod(staged, old.Mode().Perm())
	}
	return nil
}

func (p *Plan) moveIntoPlace(names []string) error {
	for _, name := range names {
		if err := os.Rename(p.staged(name), p.targets[name]); err != nil {
			return err
		}
	}
	return nil
}

// remove removes a file, and the folders of the project that this leaves empty.
func (p *Plan) remove(file string) error {
	if file == p.staged(ListName) && slices.Contains(slices.Concat(p.Create, p.Update), ListName) {
		return nil // A killed run with our process ID left it, and our own list has replaced it.
	}
	if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, dir := range p.ownFolders(file) {
		// Remove refuses a folder that still holds something.
		if !config.Within(dir, p.realRoot) || os.Remove(dir) != nil {
			break
		}
	}
	return nil
}
