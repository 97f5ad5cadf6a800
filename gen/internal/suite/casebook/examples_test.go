package casebook

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// Each line that ends a marker with =>, and only those, must be reported with the text after it.
const fields = `
	// +kubebuilder:validation:Maximum=9
	// +kubebuilder:validation:XValidation:rule="self >= oldSelf",message="cannot shrink"
	// +crdsmith:admit:value="9"
	// +crdsmith:admit:name=grows,old="1",value="2"
	// +crdsmith:refuse:old="2",value="1",message="cannot shrink"
	// +crdsmith:admit:value="10" => want the object admitted, but the server says: spec.size: Invalid value: 10
	// +crdsmith:refuse:value="8",message="less than" => want spec.size refused with "less than", but it is admitted
	// +crdsmith:refuse:value="10",message="too big" => should be less than or equal to 9
	// +crdsmith:refuse:value="10",field=x,message="less than" => (leave out field)
	// +crdsmith:admit:old="10",value="9" => the old object is refused
	// +crdsmith:admit:value="[" => value: yaml:
	// +crdsmith:admit:value="" => it is empty
	Size int ´json:"size"´
	// +crdsmith:admit:value="{name: a}"
	// +crdsmith:refuse:value="{}",field=name,message="Required"
	// +crdsmith:refuse:value="{}",message="Required" => (add field="name")
	// +crdsmith:admit:value="{name: a, alias: b}" => unknown field "spec.owner.alias"
	// +crdsmith:admit:value="{name: a, name: b}" => already set
	Owner *Owner ´json:"owner,omitempty"´
	// +crdsmith:refuse:value="[{}]",field="[0].name",message="Required"
	// +crdsmith:refuse:value="[{}]",message="Required" => (add field="[0].name")
	Past []Owner ´json:"past,omitempty"´
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:XValidation:rule="int(self) > 0",message="must be positive"
	// +crdsmith:admit:value="007"
	// +crdsmith:refuse:value="x",message="must be positive" => a rule could not be evaluated
	Count string ´json:"count,omitempty"´`

func TestExamplesAreCheckedAtTheirMarkers(t *testing.T) {
	g := gomega.NewWithT(t)
	var source []string
	var want []any
	for i, line := range strings.Split(fields, "\n")[1:] {
		code, message, isWrong := strings.Cut(line, " => ")
		source = append(source, code)
		if isWrong {
			want = append(want, gomega.And(
				gomega.HaveField("Pos.Line", fixture.SpecLine+i),
				gomega.HaveField("Message", gomega.ContainSubstring(message)),
			))
		}
	}
	archive := fixture.Widget(strings.Join(source, "\n"), `type Owner struct { Name string ´json:"name"´ }`)
	cfg, _, api := fixture.API(t, fixture.Module(t, archive))
	g.Expect(HasExamples(api.Kinds[0])).To(gomega.BeTrue())
	book, err := New(api.Kinds[0])
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(book.AddExamples()).To(gomega.ConsistOf(want...))

	got, err := book.Table(NewSources(cfg.Dir))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	var rows []string
	for _, field := range got.Fields {
		for _, row := range field.Cases {
			rows = append(rows, row.Name+" at "+strings.TrimPrefix(field.Source, "api/v1/types.go#")+row.Marker)
		}
	}
	g.Expect(rows).To(gomega.HaveExactElements(
		"example admits 007 at WidgetSpec.Count-2",
		"example admits a minimal value at WidgetSpec.Owner-5",
		"example refuses 0 keys at WidgetSpec.Owner-4",
		"example refuses list of 0 keys at WidgetSpec.Past-2",
		"example admits 9 at WidgetSpec.Size-10",
		"example admits grows at WidgetSpec.Size-9",
		"example refuses a change from 2 to 1 at WidgetSpec.Size-8",
	))
}
