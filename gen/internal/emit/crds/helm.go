package crds

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"strings"

	"go.yaml.in/yaml/v3"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// HelmEmitter writes each CRD as a template of a chart. Unlike the files in a chart's folder crds, Helm upgrades those.
var HelmEmitter = emit.Emitter{Name: "helm", Run: runHelm}

const (
	// ifEnabled works in a chart that has no such value, and in one where crds is a plain switch.
	ifEnabled = `{{- $enabled := .Values.crds }}
{{- if kindIs "map" $enabled }}{{ $enabled = $enabled.enabled }}{{ end }}
{{- if ne (toString $enabled) "false" }}
---
`
	// Helm removes these words from what a template gives.
	noValue = "<no value>"
	// injectCA names cert-manager's certificate as NAMESPACE/NAME.
	injectCA = "cert-manager.io/inject-ca-from"
	// maxRelease is the most that a Secret holds, which is where Helm keeps a release.
	maxRelease = 1 << 20
)

func runHelm(_ context.Context, pass *emit.Pass) (output.Files, error) {
	files := output.Files{}
	for _, folder := range pass.Config.Output.Helm {
		preamble, err := emit.YAMLPreamble(pass.Config, folder.Header)
		if err != nil {
			return nil, err
		}
		templates := output.Files{}
		for _, crd := range crdsOf(pass, folder) {
			body, err := templateOf(pass.Config, crd)
			if err != nil {
				return nil, err
			}
			templates[folder.Dir.Join(fileName(crd))] = []byte(asText(preamble) + ifEnabled + body + "{{ end -}}\n")
		}
		if size := releaseSize(templates); size > maxRelease*3/4 {
			pass.Problems.Warnf(pass.Config.PosOfOutput(string(folder.Dir)), "these templates take about %d KiB of "+
				"the 1024 that a Helm release may have; give this folder a maxDescLen", size>>10)
		}
		if err := files.Add(templates); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// asText keeps the template engine from reading anything in s.
func asText(s string) string { return strings.ReplaceAll(s, "{{", `{{ "{{" }}`) }

func templateOf(cfg *config.Config, crd *apiextv1.CustomResourceDefinition) (string, error) {
	plain, err := manifestOf(cfg, crd)
	if err != nil {
		return "", err
	}
	// A word that is nowhere in the CRD holds the place of the namespace.
	word := "release-namespace"
	for bytes.Contains(plain, []byte(word)) {
		word += "x"
	}
	crd = crd.DeepCopy()
	// Otherwise an uninstall deletes the CRD, and with it every object of its kind.
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, "helm.sh/resource-policy", "keep")
	if service := conversionService(crd); service != nil {
		if certificate, beside := strings.CutPrefix(crd.Annotations[injectCA], service.Namespace+"/"); beside {
			crd.Annotations[injectCA] = word + "/" + certificate
		}
		service.Namespace = word
	}
	manifest, err := manifestOf(cfg, crd)
	if err != nil {
		return "", err
	}
	manifest, err = hideNoValue(manifest)
	return strings.NewReplacer(
		word+"/", "{{ .Release.Namespace }}/", ": "+word+"\n", ": {{ .Release.Namespace | quote }}\n",
	).Replace(asText(string(manifest))), err
}

func conversionService(crd *apiextv1.CustomResourceDefinition) *apiextv1.ServiceReference {
	if c := crd.Spec.Conversion; c != nil && c.Webhook != nil && c.Webhook.ClientConfig != nil {
		return c.Webhook.ClientConfig.Service
	}
	return nil
}

// hideNoValue spells noValue with an escape, which takes a string in double quotes.
func hideNoValue(manifest []byte) ([]byte, error) {
	if !bytes.Contains(manifest, []byte(noValue)) {
		return manifest, nil
	}
	var document yaml.Node
	if err := yaml.Unmarshal(manifest, &document); err != nil {
		return nil, err
	}
	var quote func(*yaml.Node)
	quote = func(n *yaml.Node) {
		if strings.Contains(n.Value, noValue) {
			n.Style = yaml.DoubleQuotedStyle
		}
		for _, child := range n.Content {
			quote(child)
		}
	}
	quote(&document)
	var quoted bytes.Buffer
	encoder := yaml.NewEncoder(&quoted)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := encoder.Encode(&document)
	return bytes.ReplaceAll(quoted.Bytes(), []byte(noValue), []byte(`\x3cno value>`)), err
}

// releaseSize estimates what Helm stores: each template in base64 and again rendered, all zipped and in base64.
func releaseSize(templates output.Files) int {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	// A buffer takes every write.
	for _, name := range templates.Paths() {
		_, _ = w.Write(base64.StdEncoding.AppendEncode(nil, templates[name]))
		_, _ = w.Write(templates[name])
	}
	_ = w.Close()
	return base64.StdEncoding.EncodedLen(zipped.Len())
}
