package adopt

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

var (
	makeComment = regexp.MustCompile(`#.*`)
	crdFolder   = regexp.MustCompile(`output:crd:(?:artifacts:config|dir)=["']?([\w./-]+)(?:["'\s]|$)`)
	headerFile  = regexp.MustCompile(`object:\S*headerFile=["']?([\w./-]+)`)
	crdOption   = regexp.MustCompile(
		`[:,](allowDangerousTypes|generateEmbeddedObjectMeta|ignoreUnexportedFields|maxDescLen)=(true|\d+)`)
)

// readMakefile carries over the arguments that the project gives controller-gen.
func readMakefile(cfg *config.Config) error {
	data, err := os.ReadFile(filepath.Join(cfg.Dir, "Makefile"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	applyMakefile(cfg, string(data))
	return nil
}

func applyMakefile(cfg *config.Config, makefile string) {
	makefile = makeComment.ReplaceAllString(makefile, "")
	if m := crdFolder.FindStringSubmatch(makefile); m != nil && filepath.IsLocal(m[1]) {
		cfg.Output.CRDs[0].Dir = config.Folder(path.Clean(m[1]))
	}
	if m := headerFile.FindStringSubmatch(makefile); m != nil && filepath.IsLocal(m[1]) && exists(cfg.Dir, m[1]) {
		cfg.Header = path.Clean(m[1])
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
