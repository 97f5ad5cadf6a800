package output

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
)

// Apply carries the plan out. It writes every file aside before it moves any
// into place, so a full disk or a read-only folder leaves the old output whole.
func (p *Plan) Apply() error {
	names := slices.Concat(p.Create, p.Update)
	staged := make([]string, 0, len(names))
	defer func() {
		for _, tmp := range staged {
			_ = os.Remove(tmp)
		}
	}()
	for _, name := range names {
		dir, base := filepath.Split(p.abs(name))
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		tmp := filepath.Join(dir, "."+base+"."+strconv.Itoa(os.Getpid())+".tmp")
		staged = append(staged, tmp)
		if err := os.WriteFile(tmp, p.files[name], 0o644); err != nil {
			return err
		}
	}
	for i, name := range names {
		if err := os.Rename(staged[i], p.abs(name)); err != nil {
			return err
		}
	}
	staged = nil
	for _, name := range p.Remove {
		if err := os.Remove(p.abs(name)); err != nil {
			return err
		}
		// Remove refuses a folder that still holds something, which ends the climb.
		for dir := path.Dir(name); dir != "." && os.Remove(p.abs(dir)) == nil; {
			dir = path.Dir(dir)
		}
	}
	return nil
}
