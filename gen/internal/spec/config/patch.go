package config

import (
	"errors"
	"go/token"
	"path/filepath"
	"regexp"

	"k8s.io/apimachinery/pkg/labels"
)

// Patch changes CRDs. It is written as an item of a kustomization's patches.
type Patch struct {
	// Path names a file, and Patch is the text itself. Either is a strategic merge patch or a JSON patch.
	Path   string `yaml:"path,omitempty"`
	Patch  string `yaml:"patch,omitempty"`
	Target Target `yaml:"target,omitempty"`

	Pos token.Position `yaml:"-"`
}

// File returns the path of the patch's file, for a crdsmith.yaml in dir, or "" if it names none.
func (p Patch) File(dir string) string {
	if p.Path == "" {
		return ""
	}
	return filepath.Join(dir, p.Path)
}

// Target chooses the CRDs of a patch. The first four are regular expressions for the whole text, and tell of the CRD
// itself: its kind is CustomResourceDefinition.
type Target struct {
	Group              string `yaml:"group,omitempty"`
	Version            string `yaml:"version,omitempty"`
	Kind               string `yaml:"kind,omitempty"`
	Name               string `yaml:"name,omitempty"`
	LabelSelector      string `yaml:"labelSelector,omitempty"`
	AnnotationSelector string `yaml:"annotationSelector,omitempty"`
}

// Selects reports whether t takes the CRD with this metadata.
func (t Target) Selects(name string, crdLabels, annotations map[string]string) (selected bool, err error) {
	selected = true
	for _, pair := range [][2]string{
		{t.Group, "apiextensions.k8s.io"}, {t.Version, "v1"}, {t.Kind, "CustomResourceDefinition"}, {t.Name, name},
	} {
		matched, fault := regexp.MatchString("^(?:"+pair[0]+")$", pair[1])
		selected, err = selected && (matched || pair[0] == ""), errors.Join(err, fault)
	}
	sets := []labels.Set{crdLabels, annotations}
	for i, expression := range []string{t.LabelSelector, t.AnnotationSelector} {
		selector, fault := labels.Parse(expression)
		selected, err = selected && fault == nil && selector.Matches(sets[i]), errors.Join(err, fault)
	}
	return selected, err
}

func (r *reader) validatePatches(cfg *Config) {
	for i := range cfg.Patches {
		p := &cfg.Patches[i]
		p.Pos = r.posOfItem("patches", i)
		if (p.Path == "") == (p.Patch == "") {
			r.problems.Errorf(p.Pos, "a patch needs either a path or, under the key patch, its text")
		}
		if _, err := p.Target.Selects("", nil, nil); err != nil {
			r.problems.Errorf(p.Pos, "target: %v", err)
		}
	}
}
