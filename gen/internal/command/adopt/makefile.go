package adopt

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

var (
	changeFolder = regexp.MustCompile(`\bcd +([\w./-]+) *(?:;|&&)`)
	makeComment  = regexp.MustCompile(`#.*`)
	crdFolder    = regexp.MustCompile(`output:crd:(?:artifacts:config|dir)=["']?([\w./-]+)(?:["'\s]|$)`)
	headerFile   = regexp.MustCompile(`object:\S*headerFile=["']?([\w./-]+)`)
	crdOption    = regexp.MustCompile(
		`[:,](allowDangerousTypes|generateEmbeddedObjectMeta|ignoreUnexportedFields|maxDescLen)=(true|\d+)`)
)

// readMakefile carries over the arguments that the project gives controller-gen, in the Makefile of a folder.
func readMakefile(cfg *config.Config, top string) error {
	data, err := os.ReadFile(filepath.Join(cfg.Dir, top, "Makefile"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	applyMakefile(cfg, top, string(data))
	return nil
}

func applyMakefile(cfg *config.Config, top, makefile string) {
	makefile = makeComment.ReplaceAllString(makefile, "")
	if folder := findPath(cfg, top, makefile, crdFolder); folder != "" {
		cfg.Output.CRDs[0].Dir = config.Folder(folder)
	}
	if file := findPath(cfg, top, makefile, headerFile); file != "" && exists(cfg.Dir, file) {
		cfg.Header = file
	}
	switches := map[string]*bool{
		"allowDangerousTypes":        &cfg.CRD.AllowDangerousTypes,
		"generateEmbeddedObjectMeta": &cfg.CRD.GenerateEmbeddedObjectMeta,
		"ignoreUnexportedFields":     &cfg.CRD.IgnoreUnexportedFields,
	}
	for _, m := range crdOption.FindAllStringSubmatch(makefile, -1) {
		if on := switches[m[1]]; on != nil {
			*on = m[2] == "true"
		} else if n, err := strconv.Atoi(m[2]); err == nil {
			cfg.CRD.MaxDescLen = &n
		}
	}
}

// findPath returns the path in the first match of argument, as seen from crdsmith.yaml, if it is in the repository.
func findPath(cfg *config.Config, top, makefile string, argument *regexp.Regexp) string {
	for line := range strings.Lines(makefile) {
		found := argument.FindStringSubmatch(line)
		if found == nil || path.IsAbs(found[1]) {
			continue
		}
		from := filepath.Join(cfg.Dir, top)
		if cd := changeFolder.FindStringSubmatch(line); cd != nil {
			from = filepath.Join(from, cd[1])
		}
		target := filepath.Join(from, found[1])
		if rel, err := filepath.Rel(cfg.Dir, target); err == nil && config.Within(target, config.Repository(cfg.Dir)) {
			return filepath.ToSlash(rel)
		}
	}
	return ""
}
