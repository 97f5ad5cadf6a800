package input

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/testing/scenario"
)

func overlayOf(name, spec string) string {
	return scenario.OverlayYAML(name, "requirements: [], "+spec)
}

func parse(t *testing.T, text string) manifest.Object {
	objects, err := manifest.Parse("f", []byte(text))
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return objects[0]
}

func TestApplyMerges(t *testing.T) {
	const price = `price: "1"`
	for name, test := range map[string]struct{ stored, lastApplied, written, want, refusal string }{
		"keeps what was patched in": {price + ", weight: 5", price, price, price + ", weight: 5", ""},
		"removes what it had set":   {price + ", weight: 5", price + ", weight: 5", price, price, ""},
		"removes a null":            {price + ", weight: 5", "", price + ", weight: null", price, ""},
		"passes over a later field": {price + ", later: 1", "", price, price, ""},
		"refuses a typo":            {price, "", "wieght: 1", "", `unknown field "spec.wieght"`},
		"keeps a created price":     {price, "", `priceAdjustment: "+1"`, "", "not both"},
	} {
		t.Run(name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			stored := parse(t, overlayOf("a", test.stored)).Content
			if test.lastApplied != "" {
				annotation, err := json.Marshal(parse(t, overlayOf("a", test.lastApplied)).Content)
				g.Expect(err).NotTo(gomega.HaveOccurred())
				annotations := request.Object{corev1.LastAppliedConfigAnnotation: string(annotation)}
				stored["metadata"] = request.Object{"name": "a", "annotations": annotations}
			}
			server, err := overlayKind.server()
			g.Expect(err).NotTo(gomega.HaveOccurred())
			got, causes := server.write(stored, nil, parse(t, overlayOf("a", test.written)))
			if test.refusal != "" {
				g.Expect(causes).To(gomega.ContainElement(gomega.MatchError(gomega.ContainSubstring(test.refusal))))
				return
			}
			g.Expect(causes).To(gomega.BeEmpty())
			g.Expect(got["spec"]).To(gomega.Equal(parse(t, overlayOf("a", test.want)).Content["spec"]))
		})
	}
}

func TestEarlierFiles(t *testing.T) {
	g := gomega.NewWithT(t)
	before := filepath.Join(t.TempDir(), "before.yaml")
	earlier := overlayOf("edited", "weight: 1") + overlayOf("gone", "") + overlayOf("mended", "wieght: 1") +
		overlayOf("broken", "")
	g.Expect(os.WriteFile(before, []byte(earlier), 0o600)).To(gomega.Succeed())
	later := overlayOf("edited", "") + overlayOf("mended", "") + overlayOf("broken", "wieght: 1")

	in, err := Load(t.Context(),
		Options{Paths: []string{manifest.Stdin}, Before: []string{before}, Stdin: strings.NewReader(later)})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(in.Current.Overlays.Names()).To(gomega.HaveExactElements("broken", "edited", "gone"))
	g.Expect(in.Proposed.Overlays.Names()).To(gomega.HaveExactElements("broken", "edited", "mended"))
	g.Expect(in.Proposed.Overlays["edited"]["spec"]).NotTo(gomega.HaveKey("weight"))
	g.Expect(in.Errors).To(gomega.ConsistOf(gomega.MatchError(gomega.HavePrefix("<stdin>:15:"))))

	in, err = Load(t.Context(), Options{Paths: []string{t.TempDir()}, Before: []string{before}})
	g.Expect(err).NotTo(gomega.HaveOccurred(), "the last overlay may be deleted")
	g.Expect(in.Proposed.Overlays).To(gomega.BeEmpty())
}
