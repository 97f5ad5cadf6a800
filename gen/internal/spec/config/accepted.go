package config

import (
	"go/token"
	"os"
	"reflect"
	"strings"

	"github.com/crdsmith/crdsmith/internal/manifest"
)

// Acceptance says that some findings of diff are intended. It covers those that match each key that it has.
type Acceptance struct {
	Cause   string `yaml:"cause"`
	Group   string `yaml:"group"`
	Kind    string `yaml:"kind"`
	Version string `yaml:"version"`
	// Path may end in **, for all at and below it.
	Path    string `yaml:"path"`
	Message string `yaml:"message"`
	Reason  string `yaml:"reason"`

	Pos token.Position `yaml:"-"`
}

// LoadAccepted reads the file of diff --accept. A fault in it comes back as a report.List.
func LoadAccepted(file string) ([]Acceptance, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := manifest.ReadText(file, f, manifest.MiB)
	if err != nil {
		return nil, err
	}
	var content struct {
		Accepted []Acceptance `yaml:"accepted"`
	}
	r := reader{file: file}
	r.parse(data)
	if r.doc != nil && r.doc.Tag != "!!map" {
		r.problems.Errorf(r.pos(r.doc), "want the key accepted, with a list below it")
	} else if r.doc != nil {
		r.checkKeys(r.doc, reflect.TypeOf(content))
		r.report(r.doc.Decode(&content))
	}
	if len(r.problems) > 0 {
		return nil, r.problems
	}
	for i := range content.Accepted {
		a := &content.Accepted[i]
		a.Pos = r.posOfItem("accepted", i)
		if a.Cause == "" || a.Kind+a.Path+a.Message == "" || strings.TrimSpace(a.Reason) == "" {
			r.problems.Errorf(a.Pos, "an entry needs a cause, a reason, and a kind, a path or a message")
		}
	}
	return content.Accepted, r.problems.Err()
}
