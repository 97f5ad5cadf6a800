package docs_test

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/docs"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func TestPageShowsConstraintsAndKeepsTextAsText(t *testing.T) {
	g := gomega.NewWithT(t)
	cfg, _, api := fixture.API(t, fixture.Module(t, fixture.Widget(`
	// Size is <b>big</b> | [x](http://e) *very*
	//
	// # no heading
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:XValidation:rule="self != 7",message="7 is #unlucky"
	// +crdsmith:admit:old="1",value="2"
	// +crdsmith:refuse:value="7",message="unlucky"
	Size int64 ´json:"size"´
	// +kubebuilder:validation:Pattern="^a´b$"
	Tick string ´json:"tick,omitempty"´`, "")))

	files, err := docs.Emitter.Run(t.Context(), &emit.Pass{API: api, Config: cfg})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(string(files["docs/api/example.com_v1_widget.md"])).To(gomega.HaveSuffix("### `spec.size`\n\n" +
		`Size is \<b\>big\</b\> \| \[x\](http://e) \*very\*` + "\n\n" + `\# no heading` + "\n\n" +
		"- Type: integer (int64), required\n- Default: `3`\n- Value: at least 1\n" +
		"- Rule: 7 is \\#unlucky (`self != 7`)\n" +
		"- Admitted: a change from `1` to `2`\n- Refused: `7`, with `unlucky`\n\n" +
		"### `spec.tick`\n\n- Type: string\n- Pattern: `` ^a`b$ ``\n"))
}

func TestPageHasTheWholeCommentWithItsListsAndCode(t *testing.T) {
	g := gomega.NewWithT(t)
	cfg, _, api := fixture.API(t, fixture.Module(t, fixture.Widget(`
	// Policy is one of:
	// * ´Keep<T>´, which is
	//   the *default*
	//     1. first
	//     2. second
	// * ´´a´b´´ or a lone ´
	//
	// It goes up to
	// 10. For example:
	//
	//	policy:
	//	  keep: ´´´
	//
	// ~~~yaml
	// a: <b>
	// ~~~
	// - last
	Policy string ´json:"policy"´`, "")+`
-- crdsmith.yaml --
packages: [./api/...]
crd: {maxDescLen: 0}
`))
	files, err := docs.Emitter.Run(t.Context(), &emit.Pass{API: api, Config: cfg})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(api.Kinds[0].Root.Child("spec").Child("policy").Schema.Description).To(gomega.BeEmpty())
	g.Expect(string(files["docs/api/example.com_v1_widget.md"])).To(gomega.HaveSuffix(strings.ReplaceAll(`
Policy is one of:

- ´Keep<T>´, which is the \*default\*
  1. first
  2. second
- ´´ a´b ´´ or a lone \´

It goes up to 10. For example:

´´´´
policy:
  keep: ´´´
´´´´

´´´yaml
a: <b>
´´´

- last

<!-- -->

- Type: string, required
`, "´", "`")))
}
