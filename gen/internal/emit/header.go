package emit

import (
	"fmt"
	"go/scanner"
	"go/token"
	"path/filepath"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/internal/manifest"
)

const maxHeaderSize = manifest.MiB

// readHeader returns the header file's text, which must hold only Go comments, or "" if cfg names none.
func readHeader(cfg *config.Config) (string, error) {
	if cfg.Header == "" {
		return "", nil
	}
	name := filepath.Join(cfg.Dir, cfg.Header)
	data, err := manifest.ReadTextFile(name, maxHeaderSize)
	if err != nil {
		return "", fmt.Errorf("%s: header: %w", config.FileName, err)
	}

	var problems report.List
	var s scanner.Scanner
	file := token.NewFileSet().AddFile(name, -1, len(data))
	s.Init(file, data, func(pos token.Position, message string) { problems.Errorf(pos, "%s", message) }, 0)
	if pos, tok, _ := s.Scan(); tok != token.EOF {
		problems.Errorf(file.Position(pos),
			"the header goes into Go files as it is, so it can hold only // and /* */ comments")
	}
	// The year is configured, as for controller-gen: output must not depend on the date.
	return strings.ReplaceAll(string(data), " YEAR", " "+cfg.Year), problems.Err()
}
