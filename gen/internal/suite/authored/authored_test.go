package authored_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/gen/internal/suite/authored"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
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
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:XValidation:rule="int(self) > 0",message="must be positive"
	// +crdsmith:admit:value="007"
	// +crdsmith:refuse:value="x",message="must be positive" => a rule could not be evaluated
	Count string ´json:"count,omitempty"´`

func TestExamplesAreCheckedAtTheirMarkers(t *testing.T) {
	var source []string
	want := map[int]string{}
	for i, line := range strings.Split(fields, "\n")[1:] {
		line, message, bad := strings.Cut(line, " => ")
		if source = append(source, line); bad {
			want[fixture.SpecLine+i] = message
		}
	}
	_, _, api := fixture.API(t, fixture.Module(t, fixture.Widget(strings.Join(source, "\n"), `type Owner struct { Name string ´json:"name"´ }`)))
	book, err := casebook.New(api.Kinds[0])
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range authored.Collect(book) {
		if message, ok := want[d.Pos.Line]; !ok || !strings.Contains(d.Message, message) {
			t.Errorf("got %s, want %q", d, message)
		}
		delete(want, d.Pos.Line)
	}
	if len(want) > 0 {
		t.Errorf("not reported, by line: %v", want)
	}

	var names []string
	for n := range api.Kinds[0].Root.All() {
		for _, e := range book.Entries(n) {
			names = append(names, strings.TrimPrefix(e.Name, casebook.ExamplePrefix))
		}
	}
	good := []string{"admits 007", "admits a minimal value", "refuses 0 keys", "admits 9", "admits grows", "refuses a change from 2 to 1"}
	if !slices.Equal(names, good) {
		t.Errorf("got the cases %q, want %q", names, good)
	}
}
