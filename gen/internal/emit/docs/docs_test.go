package docs_test

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/docs"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

const widgetPage = "example.com_v1_widget.md"

// pagesOf returns the pages of a module by their names, with ´ for each backquote. It follows every link between them.
func pagesOf(t *testing.T, archive string) map[string]string {
	t.Helper()
	g := gomega.NewWithT(t)
	cfg, prog, api := fixture.API(t, fixture.Module(t, strings.ReplaceAll(archive, "´", "`")))
	files, err := docs.Emitter.Run(t.Context(), &emit.Pass{API: api, Config: cfg, Program: prog})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	pages := map[string]string{}
	for name, content := range files {
		pages[path.Base(name)] = strings.ReplaceAll(string(content), "`", "´")
	}
	for name, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([\w.]*)(?:#(\w+))?\)`).FindAllStringSubmatch(page, -1) {
			target := strings.ReplaceAll(pages[cmp.Or(link[1], name)], ".", "")
			g.Expect(target).To(gomega.MatchRegexp(`(?im)^#+ `+cmp.Or(link[2], ".*")+`$`), name+": "+link[0])
		}
	}
	return pages
}

func TestPageShowsConstraintsAndKeepsTextAsText(t *testing.T) {
	pages := pagesOf(t, fixture.Widget(`
	// Size is <b>big</b> | [x](http://e/a_b#c) *very*
	//
	// # no heading
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:XValidation:rule="self != 7",message="7 is #unlucky"
	// +crdsmith:admit:old="1",value="2"
	// +crdsmith:refuse:value="7",message="unlucky"
	Size int64 ´json:"size"´
	// +kubebuilder:validation:items:Pattern="^a´b$"
	Ticks []string ´json:"ticks,omitempty"´`, ""))
	gomega.NewWithT(t).Expect(pages[widgetPage]).To(gomega.HaveSuffix(`
- **´size´**: int64, required

  Size is \<b\>big\</b\> \| \[x\](<http://e/a_b#c>) \*very\*

  \# no heading

  - Default: ´3´
  - Minimum: 1
  - Rule: 7 is \#unlucky (´self != 7´)
  - Admitted: a change from ´1´ to ´2´
  - Refused: ´7´, with ´unlucky´

- **´ticks´**: list of string

  - Each item:
    - Pattern: ´´ ^a´b$ ´´
`))
}

func TestPageHasTheWholeCommentWithItsListsAndCode(t *testing.T) {
	pages := pagesOf(t, fixture.Widget(`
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
`)
	gomega.NewWithT(t).Expect(pages[widgetPage]).To(gomega.HaveSuffix(`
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
`))
}

func TestTextAfterAListOrALabelStandsApart(t *testing.T) {
	pages := pagesOf(t, fixture.Widget(`
	// Mode is one of:
	//   - On, which
	//     runs
	//   - Off
	// It can change.
	// Note: not twice.
	Mode string ´json:"mode"´
	Last string ´json:"last"´`, ""))
	gomega.NewWithT(t).Expect(pages[widgetPage]).To(gomega.HaveSuffix(`
  - On, which runs
  - Off

  It can change.

  Note: not twice.

- **´last´**: string, required
`))
}

func TestADeprecationComesFirst(t *testing.T) {
	pages := pagesOf(t, fixture.Widget(`
	// Host is a name.
	//
	// Deprecated: use url,
	// which has a port.
	// +optional
	Host string ´json:"host,omitempty"´
	// Port is a number.
	// ---
	// Deprecated: use url.
	Port string ´json:"port,omitempty"´`, ""))
	gomega.NewWithT(t).Expect(pages[widgetPage]).To(gomega.And(
		gomega.ContainSubstring("string\n\n  **Deprecated:** use url, which has a port.\n\n  Host is a name.\n"),
		gomega.ContainSubstring("string\n\n  **Deprecated:** use url.\n\n  Port is a number.\n")))
}

func TestEachTypeIsDescribedOnce(t *testing.T) {
	g := gomega.NewWithT(t)
	pages := pagesOf(t, fixture.Widget(`
	Main Worker ´json:"main"´
	// +crdsmith:at=[*].size +kubebuilder:validation:Maximum=3
	Spares []Worker ´json:"spares"´
	// +crdsmith:at=matchLabels +kubebuilder:validation:MaxProperties=2
	Selector metav1.LabelSelector ´json:"selector"´
	Memory resource.Quantity ´json:"memory"´
	Mode Mode ´json:"mode"´`, `
// Worker does the work. It never rests.
// +kubebuilder:validation:MinProperties=1
type Worker struct {
	// +kubebuilder:validation:Minimum=1
	Size int32 ´json:"size,omitempty"´
}

// +kubebuilder:validation:Enum=Fast;Slow
type Mode string

const (
	// Fast skips the checks.
	Fast Mode = "Fast"
	Slow Mode = "Slow"
)

// Gadget is small. It has one worker.
// +kubebuilder:object:root=true
type Gadget struct {
	metav1.TypeMeta   ´json:",inline"´
	metav1.ObjectMeta ´json:"metadata,omitempty"´
	Spec Worker ´json:"spec"´
}`))
	g.Expect(pages).To(gomega.HaveLen(3))
	g.Expect(pages["example.com_v1.md"]).To(gomega.And(gomega.ContainSubstring(`
- [Gadget](example.com_v1_gadget.md): Gadget is small.
- [Widget](example.com_v1_widget.md)
`), gomega.HaveSuffix(`
## Worker

Worker does the work. It never rests.

- Used in: [Gadget](example.com_v1_gadget.md), [WidgetSpec](example.com_v1_widget.md#widgetspec)
- Entries: at least 1

Fields:

- **´size´**: int32

  - Minimum: 1
  - Only at ´spec.spares[*].size´ of [Widget](example.com_v1_widget.md):
    - Maximum: 3
`)))
	g.Expect(pages[widgetPage]).To(gomega.And(
		gomega.ContainSubstring("- **´spares´**: list of [Worker](example.com_v1.md#worker), required\n"),
		gomega.ContainSubstring("- **´mode´**: [Mode](#mode) (string), required\n"),
		gomega.ContainSubstring("Values:\n\n- ´\"Fast\"´: Fast skips the checks.\n- ´\"Slow\"´\n"),
		gomega.MatchRegexp(`\[LabelSelector\]\(https://kubernetes.io/\S+/v1.\d+/#labelselector-v1-meta\)`),
		gomega.ContainSubstring("  - ´selector.matchLabels´:\n    - Type: map of string\n    - Entries: at most 2\n"),
		gomega.ContainSubstring("/k8s.io/apimachinery/pkg/api/resource#Quantity) (integer or string)"),
		gomega.Not(gomega.ContainSubstring("**´matchExpressions´**")),
		gomega.Not(gomega.ContainSubstring("Pattern"))))
}

func TestTheIndexHasThePackageComment(t *testing.T) {
	pages := pagesOf(t, fixture.Widget(`Size int32 ´json:"size"´`, "")+`
-- api/v1/a.go --
// Copyright the authors.
package v1
-- api/v1/doc.go --
// Package v1 has ´Widget´.
// +k8s:openapi-gen=true
// ---
// A note for ourselves.
package v1
`)
	gomega.NewWithT(t).Expect(pages["example.com_v1.md"]).To(
		gomega.ContainSubstring("# example.com/v1\n\nPackage v1 has ´Widget´.\n\n## Kinds"))
}
