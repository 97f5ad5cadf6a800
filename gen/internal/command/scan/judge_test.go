package scan

import (
	"fmt"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

func TestWhereAFindingIsAndWhatItMeans(t *testing.T) {
	g := gomega.NewWithT(t)
	j, err := newJudge(model.FromCRDs(widget.CRD(`{type: object,
    x-kubernetes-validations: [{rule: "!has(self.spec) || !has(self.spec.banned)"}],
    properties: {
      spec: {type: object, x-kubernetes-validations: [{rule: self.group == oldSelf.group}], properties: {
        banned: {type: boolean},
        group: {type: string, maxLength: 1},
        pools: {type: object, x-kubernetes-validations: [{rule: self == oldSelf}],
          additionalProperties: {type: object, required: [zone], properties: {zone: {type: string}}}}}},
      status: {type: object, properties: {ready: {type: integer, minimum: 0}}}}}`)).Kinds[0])
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for object, want := range map[string]string{
		"spec: {banned: true}":                      "refused  blocks=true immutable=false",
		"spec: {group: ab}":                         "refused spec.group blocks=false immutable=true",
		"spec: {pools: {a.b: {}}}":                  "refused spec.pools[a.b].zone blocks=false immutable=true",
		"spec: {pools: {a.b: {zone: z, extra: 1}}}": "pruned spec.pools[a.b].extra blocks=false immutable=true",
		"status: {ready: -1}":                       "refused status.ready blocks=true immutable=false",
	} {
		findings, err := j.judge(t.Context(), widget.Object(object), false)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(findings).To(gomega.HaveLen(1), object)
		f := findings[0]
		got := fmt.Sprintf("%s %s blocks=%t immutable=%t", f.Rule, f.at, f.BlocksStatus, j.isImmutable(f.at))
		g.Expect(got).To(gomega.Equal(want))
	}
}
