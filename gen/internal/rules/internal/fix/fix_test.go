package fix

import (
	"go/token"
	"go/types"
	"regexp"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// field returns the node of a field with elements, declared in file.
func field(t types.Type, file string) *model.Node {
	root := &model.Node{Pos: token.Position{Filename: "own.go", Line: 1}}
	n := &model.Node{Name: "f", Path: model.Path{"f"}, Parent: root, Go: &model.Go{Type: t}}
	n.Pos = token.Position{Filename: file, Line: 2}
	n.Elem = &model.Node{Name: model.Each, Path: n.Path.Child(model.Each), Parent: n, Pos: n.Pos}
	root.Go = &model.Go{Type: types.NewStruct(nil, nil)}
	return n
}

func owns(pos token.Position) bool { return pos.Filename == "own.go" }

func TestMarkersReachTheNode(t *testing.T) {
	text := types.Typ[types.String]
	list, table := field(types.NewSlice(text), "own.go"), field(types.NewMap(text, text), "own.go")
	const marker = Validation + "MinLength=1"
	for name, test := range map[string]struct {
		node               *model.Node
		generated, advised bool
		fix                string
		line               int
	}{
		"a field":         {node: list, fix: marker, line: 2},
		"items":           {node: list.Elem, fix: Validation + "items:MinLength=1", line: 2},
		"generated items": {node: list.Elem, generated: true, fix: "+crdsmith:at=[*] " + marker, line: 2},
		"a map's values":  {node: table.Elem, advised: true, fix: "+crdsmith:at=[*] " + marker, line: 2},
		"a dependency's":  {node: field(text, "other.go"), advised: true, fix: "+crdsmith:at=f " + marker, line: 1},
	} {
		g := gomega.NewWithT(t)
		r := Source{Owns: owns, Generated: test.generated}.At(test.node).Markers(marker)
		g.Expect(r.Fix).To(gomega.Equal("// "+test.fix), name)
		g.Expect(r.At.Line).To(gomega.Equal(test.line), name)
		g.Expect(r.Advice != "").To(gomega.Equal(test.advised), name)
	}
}

func TestRewriteKeepsTheRestOfTheMarker(t *testing.T) {
	g := gomega.NewWithT(t)
	n, pos := field(types.Typ[types.String], "own.go"), token.Position{Filename: "own.go", Line: 7}
	rule := apiextv1.ValidationRule{Rule: "old", Message: `say "no"`, FieldPath: ".a", OptionalOldSelf: new(true)}
	n.SetOrigin(model.Setting{Rule: rule.Rule}, pos)
	r := Source{Owns: owns}.At(n).Rewrite(rule, "new")
	g.Expect(r.Fix).To(gomega.Equal(
		"// " + Validation + "XValidation:rule=`new`" + `,message="say \"no\"",fieldPath=".a",optionalOldSelf=true`))
	g.Expect(r.Replaces).To(gomega.ConsistOf(pos))
}

func TestBoundRepeats(t *testing.T) {
	for pattern, want := range map[string]string{
		`^([0-9]+[hm])+$`:        `^([0-9]{1,5}[hm]){1,8}$`,
		`^\d*(\.\d+)?s$`:         `^\d{0,5}(\.\d{1,9})?s$`,
		`^[a-z0-9]+:\d{2,}$`:     `^[a-z0-9]+:\d{2,5}$`,
		`^\d{1,3}\d{7,}[+*]\)+$`: `^\d{1,3}\d{7,}[+*]\)+$`,
	} {
		gomega.NewWithT(t).Expect(BoundRepeats(pattern, 5)).To(gomega.Equal(want))
	}
}

var anchored = map[string]string{
	`^on|off$`:     `^(on|off)$`,
	`(?i)^a|b`:     `(?i)^(a|b)`,
	`^a|b\$`:       `^(a|b\$)`,
	`^(on|off)$`:   "",
	`^on$|^off$`:   "",
	`on|off`:       "",
	`^[|]$`:        "",
	`^unclosed(|$`: "",
}

func TestAnchor(t *testing.T) {
	for pattern, want := range anchored {
		gomega.NewWithT(t).Expect(Anchor(pattern)).To(gomega.Equal(want), pattern)
	}
}

// Go's regexp is the judge: anchoring never lets in a string that the pattern kept out.
func FuzzAnchor(f *testing.F) {
	for pattern := range anchored {
		f.Add(pattern, "on")
		f.Add(pattern, "only")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if meant := Anchor(pattern); meant != "" && regexp.MustCompile(meant).MatchString(text) {
			gomega.NewWithT(t).Expect(text).To(gomega.MatchRegexp(pattern))
		}
	})
}
