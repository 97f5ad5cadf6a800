package marker

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"golang.org/x/tools/go/packages"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// index reads a file, and returns a function that gives the markers of the type or field with a name.
func index(t *testing.T, source string) (*Index, func(name string) []model.Marker) {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "types.go", "package v1\n"+source, parser.ParseComments)
	gomega.NewWithT(t).Expect(err).To(gomega.Succeed())
	x := Read(fset, &loader.Package{Package: &packages.Package{PkgPath: "example.com/v1", Syntax: []*ast.File{file}}})
	return x, func(name string) (found []model.Marker) {
		for node := range ast.Preorder(file) {
			if id, ok := node.(*ast.Ident); ok && id.Name == name {
				found = append(found, x.On(id.Pos())...)
			}
		}
		return found
	}
}

// onField reads one marker above a field, on line 3.
func onField(t *testing.T, markerText string) (*Index, []model.Marker) {
	t.Helper()
	x, on := index(t, "type T struct {\n\t// "+markerText+"\n\tF string\n}")
	return x, on("F")
}

func TestMarkersBelongToTheirDeclaration(t *testing.T) {
	g := gomega.NewWithT(t)
	x, on := index(t, `
// +crdsmith:parser=Detached

// A has a doc comment too.
// +crdsmith:parser=Doc
type A struct {
	// +crdsmith:parser=Both
	X, Y string
	Z string
	// +crdsmith:parser=Embedded
	*other.E
}

type (
	// +crdsmith:parser=Grouped
	B string
	C string
)`)
	g.Expect(x.Problems).To(gomega.BeEmpty())
	for name, want := range map[string]string{
		"A": "Detached Doc", "X": "Both", "Y": "Both", "Z": "", "E": "Embedded", "B": "Grouped", "C": "",
	} {
		var got []string
		for _, m := range on(name) {
			got = append(got, string(m.Value.(Parser)))
		}
		g.Expect(strings.Join(got, " ")).To(gomega.Equal(want), name)
	}
}

var valid = map[string]any{
	`+crdsmith:format=duration,or=Never`:           Format{Name: "duration", Or: "Never"},
	`+crdsmith:format="cron"`:                      Format{Name: "cron"},
	"+crdsmith:matches:pattern=`^\\d$`,message=no": Matches{Pattern: `^\d$`, Message: "no"},
	`+crdsmith:keys:maxLength=4`:                   Keys{MaxLength: 4},
	`+crdsmith:admit:value="2",old="1"`:            Admit{Value: "2", Old: new("1")},
	`+crdsmith:parser=example.com/a/v3.Parse`:      Parser("example.com/a/v3.Parse"),
	`+crdsmith:at=[*].key +crdsmith:format=cron`: gomega.And(
		gomega.HaveField("Path", "[*].key"), gomega.HaveField("Marker.Value", Format{Name: "cron"})),
}

func TestValues(t *testing.T) {
	g := gomega.NewWithT(t)
	for markerText, want := range valid {
		x, found := onField(t, markerText)
		g.Expect(x.Problems).To(gomega.BeEmpty(), markerText)
		g.Expect(found).To(gomega.ConsistOf(gomega.HaveField("Value", want)), markerText)
		g.Expect(found[0].Pos.String()).To(gomega.Equal("types.go:3:5"))
	}
}

var invalid = map[string]string{
	`+crdsmith:format=a b`:                   "want +crdsmith:format=NAME",
	`+crdsmith:at=key`:                       "want a path and a marker",
	`+crdsmith:at=key +crdsmith:fromat=cron`: "did you mean +crdsmith:format?",
	`+crdsmith:at=key +other`:                "unknown marker +other",
	`+crdsmith:parser=parse`:                 "want an exported function",
	`+crdsmith:refuse:value=a,message=" "`:   "message must give a part",
	`+crdsmith:waive:rule=poison,reason=""`:  "a waiver needs a reason",
	`+crdsmith:overlay:count=nodes`:          "want pools, types or offerings",
	`+crdsmith:admti:value=a`:                "did you mean +crdsmith:admit?",
	`+kubebuilder:validation:MaxLength=many`: "+kubebuilder:validation:MaxLength: ",
	`+kubebuilder:subresource:status`:        "warning: +kubebuilder:subresource:status has no effect here",
}

func TestMistakesAreReportedAtTheMarker(t *testing.T) {
	g := gomega.NewWithT(t)
	for markerText, want := range invalid {
		x, found := onField(t, markerText)
		g.Expect(found).To(gomega.BeEmpty(), markerText)
		g.Expect(x.Problems).To(gomega.HaveLen(1), markerText)
		g.Expect(x.Problems[0].String()).
			To(gomega.And(gomega.HavePrefix("types.go:3:5: "), gomega.ContainSubstring(want)))
	}
}

func TestOnlyKubebuilderMarkersAreMisspelt(t *testing.T) {
	g := gomega.NewWithT(t)
	x, _ := onField(t, "+kubebuilder:validation:Maximun=1")
	g.Expect(x.Misspelt).To(gomega.ConsistOf(gomega.HaveField("Fix", "// +kubebuilder:validation:Maximum=1")))
	for _, markerText := range []string{"+kubebuilder:rbac:groups=a", "+k8s:openapi-gen=true", "+1 for this"} {
		x, _ := onField(t, markerText)
		g.Expect(append(x.Problems, x.Misspelt...)).To(gomega.BeEmpty(), markerText)
	}
}

// A marker in our namespace is read or reported, but never both and never neither.
func FuzzMarker(f *testing.F) {
	for markerText := range valid {
		f.Add(strings.TrimPrefix(markerText, "+"+Prefix))
	}
	for markerText := range invalid {
		f.Add(strings.TrimPrefix(markerText, "+"+Prefix))
	}
	f.Fuzz(func(t *testing.T, rest string) {
		// Go source holds no such characters within a line.
		rest = strings.NewReplacer("\n", "", "\r", "", "\x00", "", "\ufeff", "").Replace(string([]rune(rest)))
		x, found := onField(t, "+"+Prefix+rest)
		gomega.NewWithT(t).Expect(len(found) + len(x.Problems)).To(gomega.Equal(1))
		for _, m := range found {
			if c, ok := m.Value.(Constraint); ok {
				_ = c.Constrain(&apiextv1.JSONSchemaProps{Type: "string"}) // It may refuse, but not panic.
			}
		}
	})
}

func TestATagThatContradictsAnotherGetsAWarning(t *testing.T) {
	for markers, want := range map[string]int{
		"+k8s:optional|+k8s:required": 1,
		"+k8s:required|+optional":     1,
		"+k8s:required|+required":     0,
	} {
		x, _ := onField(t, strings.ReplaceAll(markers, "|", "\n// "))
		g := gomega.NewWithT(t)
		g.Expect(x.Misspelt).To(gomega.HaveLen(want), markers)
		g.Expect(x.Misspelt.HasErrors()).To(gomega.BeFalse(), markers)
	}
}
