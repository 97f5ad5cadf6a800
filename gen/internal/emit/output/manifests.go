package output

import (
	"bytes"
	"path"
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/internal/manifest"
)

// isEarlierManifest reports whether a file without a stamp is an earlier state of the output with this name.
// A stamp is a comment, which a script that rewrites YAML drops, and controller-gen gives roles and webhooks none.
// The file must hold no other object, and either be on our list or be spelt as only a program would.
func (p *Plan) isEarlierManifest(name string, old []byte) bool {
	if path.Ext(name) != ".yaml" && path.Ext(name) != ".yml" {
		return false
	}
	was, oldErr := manifest.Parse(name, old)
	is, newErr := manifest.Parse(name, p.files[name])
	if oldErr != nil || newErr != nil || len(was) == 0 {
		return false
	}
	for _, o := range was {
		same := func(n manifest.Object) bool {
			return n.Kind() == o.Kind() && n.Name() == o.Name() && n.Namespace() == o.Namespace()
		}
		if o.Name() == "" || !slices.ContainsFunc(is, same) {
			return false
		}
	}
	listed, _ := readList(p.abs(ListName)) // findLeftovers reports a list that cannot be read.
	return slices.Contains(listed, name) || isSpeltByControllerGen(old, was)
}

var openingComments = regexp.MustCompile(`^(?:\s*#.*\n|\s*\n)*`)

func isSpeltByControllerGen(content []byte, objects []manifest.Object) bool {
	var spelt []byte
	for _, o := range objects {
		document, err := yaml.Marshal(o.Content)
		if err != nil {
			return false
		}
		spelt = slices.Concat(spelt, []byte("---\n"), document)
	}
	return bytes.Equal(openingComments.ReplaceAll(unixLines(content), nil), spelt)
}
