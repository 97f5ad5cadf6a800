package output

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// findLeftovers plans the removal of what earlier runs wrote, and this one does not.
func (p *Plan) findLeftovers() error {
	listed, err := readList(p.targets[ListName])
	if err != nil {
		return err
	}
	// A run stages its list first and moves it last, so the staged list of a killed run names all that it touched.
	stagedLists := abandoned([]string{p.targets[ListName]})
	for _, file := range stagedLists {
		names, err := readList(file)
		if err != nil {
			return err
		}
		listed = append(listed, names...)
	}
	slices.Sort(listed)

	var touched []string
	for name, target := range p.targets {
		if name != ListName {
			touched = append(touched, target)
		}
	}
	for _, name := range slices.Compact(listed) {
		if _, wanted := p.files[name]; wanted {
			continue
		}
		// A path that leads nowhere holds nothing to remove.
		if target, err := resolve(p.abs(name)); err == nil {
			p.planLeftover(name, target)
			touched = append(touched, target)
		}
	}
	for _, file := range slices.Concat(abandoned(touched), stagedLists) {
		if p.mayRemove(file, p.realRoot) || p.isOutputFolder(filepath.Dir(file)) {
			p.Remove = append(p.Remove, p.relative(file))
		}
	}
	if slices.Contains(p.Create, ListName) {
		p.noteUnlisted()
	}
	return nil
}

// planLeftover decides about a listed path that is not among the outputs.
func (p *Plan) planLeftover(name, target string) {
	if !stampedFile(target) || p.isOutput(target) {
		return
	}
	_, isLink := linkTarget(p.abs(name))
	top := p.realRoot
	if strings.HasPrefix(name, stepUp) {
		top = config.Repository(p.realRoot)
	}
	if isLink || !p.mayRemove(target, top) {
		p.Kept = append(p.Kept, name)
	} else if !slices.Contains(p.Remove, p.relative(target)) {
		p.Remove = append(p.Remove, p.relative(target))
	}
}

// noteUnlisted points out what may be left over in a project that has no list to tell by.
func (p *Plan) noteUnlisted() {
	folders := map[string]bool{}
	for name, target := range p.targets {
		if name != ListName {
			folders[filepath.Dir(target)] = true
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		entries, _ := os.ReadDir(dir) // The folder may be new.
		for _, entry := range entries {
			file := filepath.Join(dir, entry.Name())
			if !p.isOutput(file) && !slices.Contains(p.Remove, p.relative(file)) && stampedFile(file) {
				p.Kept = append(p.Kept, p.relative(file))
			}
		}
	}
}

// mayRemove reports whether a path without links is below top, and this project's to remove from.
func (p *Plan) mayRemove(path, top string) bool {
	isProject := func(dir string) bool { return holds(dir, config.FileName) }
	return config.Within(path, top) && !p.vendored(path) && !slices.ContainsFunc(p.ownFolders(path), isProject)
}

// isOutput reports whether file is an output by another name: through a link, or in other letter case.
func (p *Plan) isOutput(file string) bool {
	info, err := os.Stat(file)
	return err == nil && slices.ContainsFunc(slices.Collect(maps.Values(p.existing)), func(output os.FileInfo) bool {
		return os.SameFile(info, output)
	})
}

func (p *Plan) isOutputFolder(dir string) bool {
	for _, target := range p.targets {
		if filepath.Dir(target) == dir {
			return true
		}
	}
	return false
}

func stampedFile(file string) bool {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	content, err := os.ReadFile(file)
	return err == nil && Stamped(content)
}

// relative names a path without links by its way from the project's folder.
func (p *Plan) relative(path string) string {
	rel, err := filepath.Rel(p.realRoot, path)
	if err != nil {
		return path // It is on another drive.
	}
	return filepath.ToSlash(rel)
}

// located is the inverse of relative.
func (p *Plan) located(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.realRoot, filepath.FromSlash(name))
}
