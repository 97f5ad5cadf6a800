package emit

import (
	"fmt"
	"go/scanner"
	"go/token"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/internal/manifest"
)

const maxHeaderSize = manifest.MiB

// readHeader returns a header's text, and a name for it in messages.
func readHeader(cfg *config.Config, header config.Header) (text, name string, err error) {
	text, name = string(header), "a header in "+config.FileName
	if file := header.File(cfg.Dir); file != "" {
		data, err := manifest.ReadTextFile(file, maxHeaderSize)
		if err != nil {
			return "", "", fmt.Errorf("%s: header: %w", config.FileName, err)
		}
		text, name = string(data), file
	}
	// The year is configured, as for controller-gen: output must not depend on the date.
	return strings.ReplaceAll(text, " YEAR", " "+cfg.Year), name, nil
}

// GoHeader returns the text of a header, which must hold only Go comments.
func GoHeader(cfg *config.Config, header config.Header) (string, error) {
	text, name, err := readHeader(cfg, header)
	if err != nil {
		return "", err
	}
	var problems report.List
	var s scanner.Scanner
	file := token.NewFileSet().AddFile(name, -1, len(text))
	s.Init(file, []byte(text), func(pos token.Position, message string) { problems.Errorf(pos, "%s", message) }, 0)
	if pos, tok, _ := s.Scan(); tok != token.EOF {
		problems.Errorf(file.Position(pos),
			"the header goes into Go files as it is, so it can hold only // and /* */ comments")
	}
	return text, problems.Err()
}

// YAMLPreamble returns the top of a YAML file: a header, which must hold only comments, and the stamp.
func YAMLPreamble(cfg *config.Config, header config.Header) (string, error) {
	text, name, err := readHeader(cfg, header)
	if err != nil || strings.TrimSpace(text) == "" {
		return output.YAMLStamp, err
	}
	var problems report.List
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line != "" && line != "---" && line[0] != '#' {
			problems.Errorf(token.Position{Filename: name, Line: i + 1, Column: 1},
				"the header goes into YAML files as it is, so it can hold only # comments")
			break
		}
	}
	return strings.TrimSpace(text) + "\n\n" + output.YAMLStamp, problems.Err()
}
