package check

import (
	"fmt"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// fixtures is one module that holds the Go files in the testdata folder of every rule, so that they
// share one load and one probe. The module has no crdsmith.yaml, keeps its API in internal packages,
// and has no deepcopy code yet.
//
// Each folder becomes a package and an API group. Each type XSpec in it becomes the spec of a kind,
// with XStatus as its status if there is such a type. A comment states what is expected:
//
//	// want [waived] SEVERITY RULE PATH [VALUE]       a finding
//	// want tested PATH REASON                        a field that is neither proved nor unsafe
//	// remains [waived] SEVERITY RULE PATH [VALUE]    a finding that is there after all fixes are pasted
//
// A "want" after code is about that line. On a line of its own, it is about the next line that has no
// expectation. Whatever is reported and not expected fails the test, but see judgedEverywhere.
type fixtures struct {
	dir string
	// want has entries such as "poison/v1/range.go:4: error poison spec.small 128". Those of remains
	// have no line, since pasting moves the lines.
	want, remains []string
}

const apiFolder = "pkg/internal/api"

var (
	specType    = regexp.MustCompile(`(?m)^type (\w+)Spec struct`)
	expectation = regexp.MustCompile(`^(.*?)// (want|remains) (.*)`)
)

func newFixtures(t *testing.T) *fixtures {
	t.Helper()
	fx := &fixtures{dir: standalone(t, "")}
	folders, err := filepath.Glob("../../rules/*/testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range append(folders, "../../rules/testdata") {
		group := filepath.Base(filepath.Dir(folder))
		kinds := fmt.Sprintf(packageSource, group)
		files, err := filepath.Glob(filepath.Join(folder, "*.go"))
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range files {
			name, source := group+"/v1/"+filepath.Base(file), fixture.Read(t, "", file)
			fixture.Write(t, fx.dir, apiFolder+"/"+name, source)
			fx.readExpectations(name, source)
			kinds += kindsOf(group, source)
		}
		fixture.Write(t, fx.dir, apiFolder+"/"+group+"/v1/kinds.go", kinds)
	}
	return fx
}

const packageSource = `// +groupName=%s.example.com
// +kubebuilder:object:generate=true
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)
`

const kindSource = `
// +kubebuilder:object:root=true
%[3]s
type %[1]s struct {
	metav1.TypeMeta   ´json:",inline"´
	metav1.ObjectMeta ´json:"metadata,omitempty"´
	Spec %[2]sSpec ´json:"spec"´
	%[4]s
}

var _ runtime.Object = &%[1]s{}
`

// kindsOf declares a kind for each spec in source. A report names no group, so each kind's name has it.
func kindsOf(group, source string) (kinds string) {
	for _, match := range specType.FindAllStringSubmatch(source, -1) {
		name := match[1]
		var statusMarker, statusField string
		if strings.Contains(source, "\ntype "+name+"Status struct") {
			statusMarker = "// +kubebuilder:subresource:status"
			statusField = "Status " + name + `Status ´json:"status,omitempty"´`
		}
		kinds += fmt.Sprintf(kindSource, strings.ToUpper(group[:1])+group[1:]+name, name, statusMarker, statusField)
	}
	return strings.ReplaceAll(kinds, "´", "`")
}

func (fx *fixtures) readExpectations(file, source string) {
	var pending []string
	for i, line := range strings.Split(source, "\n") {
		if match := expectation.FindStringSubmatch(line); match != nil {
			code, word, text := match[1], match[2], match[3]
			if word == "remains" {
				fx.remains = append(fx.remains, file+": "+text)
			} else {
				pending = append(pending, text)
			}
			if strings.TrimSpace(code) == "" {
				continue
			}
		}
		for _, text := range pending {
			fx.want = append(fx.want, fmt.Sprintf("%s:%d: %s", file, i+1, text))
		}
		pending = nil
	}
}

// judgedEverywhere are the rules that must not raise a false alarm in any fixture. Any other rule is
// judged only in its own folder, so that a new one need not edit the fixtures of the rest.
var judgedEverywhere = []string{"poison", "unparsable", "round-trip", "cel-error", "pattern", "install", "waiver"}

// judged returns r without the findings that the fixtures say nothing about.
func (fx *fixtures) judged(r *report.Report) *report.Report {
	r.Findings = slices.DeleteFunc(r.Findings, func(f report.Finding) bool {
		inOwnFolder := strings.HasPrefix(fx.file(f.Pos), strings.ReplaceAll(f.Rule, "-", "")+"/")
		// Any plain integer has such a finding, under controller-gen alone.
		if !inOwnFolder && f.Cause == string(admitted.NearInteger) {
			r.Fields = slices.DeleteFunc(r.Fields, func(field report.Field) bool { return field.Place == f.Place })
			return true
		}
		return !inOwnFolder && !slices.Contains(judgedEverywhere, f.Rule)
	})
	return r
}

// file and line write a position as the entries of remains and of want have it.
func (fx *fixtures) file(pos token.Position) string {
	name, _ := filepath.Rel(filepath.Join(fx.dir, apiFolder), pos.Filename)
	return filepath.ToSlash(name) + ": "
}

func (fx *fixtures) line(pos token.Position) string {
	return fmt.Sprintf("%s:%d: ", strings.TrimSuffix(fx.file(pos), ": "), pos.Line)
}

// entries writes the findings of r as expectations, each after its position.
func entries(r *report.Report, position func(token.Position) string) (all []string) {
	for _, f := range slices.Concat(r.Findings, r.Waived) {
		all = append(all, position(f.Pos)+entry(f))
	}
	return all
}

func entry(f report.Finding) string {
	if len(f.Value) > 44 {
		f.Value = fmt.Sprintf("(%d characters)", len(f.Value))
	}
	text := strings.TrimSpace(fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Path, " ", f.Value))
	if f.Reason != "" {
		return "waived " + text
	}
	return text
}
