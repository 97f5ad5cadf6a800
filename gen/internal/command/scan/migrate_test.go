package scan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/command/scan"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func pump(version, markers, spec, code string) string {
	return strings.ReplaceAll(fmt.Sprintf(`-- api/%[1]s/types.go --
// +groupName=example.com
package %[1]s

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
%[2]s
type Pump struct {
	metav1.TypeMeta   ´json:",inline"´
	metav1.ObjectMeta ´json:"metadata,omitempty"´
	Spec              Spec ´json:"spec"´
}

type Spec struct {
%[3]s
}
%[4]s
`, version, markers, spec, code), "´", "`")
}

const pumpConversion = `-- api/v1/conversion.go --
package v1

import (
	"strconv"

	"sigs.k8s.io/controller-runtime/pkg/conversion"

	v2 "example.com/fixture/api/v2"
)

func (p *Pump) ConvertTo(hub conversion.Hub) error {
	litres, err := strconv.ParseInt(p.Spec.Rate, 10, 32)
	*hub.(*v2.Pump) = v2.Pump{TypeMeta: hub.(*v2.Pump).TypeMeta, ObjectMeta: p.ObjectMeta}
	hub.(*v2.Pump).Spec.Litres = int32(litres)
	return err
}

func (p *Pump) ConvertFrom(hub conversion.Hub) error {
	p.ObjectMeta, p.Spec.Rate = hub.(*v2.Pump).ObjectMeta, strconv.Itoa(int(hub.(*v2.Pump).Spec.Litres))
	return nil
}
`

// The cluster has only v1, and no webhook yet.
func TestMigration(t *testing.T) {
	g := gomega.NewWithT(t)
	const oldSpec = "Rate string ´json:\"rate\"´\nNote string ´json:\"note,omitempty\"´"
	const newSpec = "// +kubebuilder:validation:Maximum=10\nLitres int32 ´json:\"litres\"´"
	dir := fixture.Module(t, pump("v1", "//", oldSpec, "")+pumpConversion+
		pump("v2", "// +kubebuilder:storageversion", newSpec, "func (*Pump) Hub() {}"))
	t.Chdir(dir)
	install(t, crdOf("Pump", "versions: ["+looseVersion+"]"))
	put(t, "Pump", "fine", `spec: {rate: "5"}`)

	code, out, stderr := run(t)
	g.Expect(out).To(gomega.ContainSubstring("Pump: migrating the storage from v1 to v2 is safe for 1 object"), stderr)
	g.Expect(code).To(gomega.BeZero(), out)

	put(t, "Pump", "wordy", "spec: {rate: fast}")
	put(t, "Pump", "large", `spec: {rate: "11"}`)
	put(t, "Pump", "noted", `spec: {rate: "5", note: oil}`)
	code, out, stderr = run(t, "-o", "json")
	var r scan.Report
	g.Expect(json.Unmarshal([]byte(out), &r)).To(gomega.Succeed(), stderr)
	var found []string
	for _, f := range r.Findings {
		words := strings.Fields(fmt.Sprintln(f.Version, f.Name, f.Rule, f.Property, f.Path))
		found = append(found, strings.Join(words, " "))
	}
	g.Expect(found).To(gomega.ConsistOf(
		"v1 wordy conversion converts", "v1 large conversion admitted spec", "v2 large refused spec.litres",
		"v1 noted conversion lossless spec.note",
	))
	g.Expect(r.Migrations).To(gomega.ConsistOf(
		scan.Migration{Group: "example.com", Kind: "Pump", From: "v1", To: "v2", Objects: 4, Unsafe: 3},
	))
	g.Expect(code).To(gomega.Equal(1), out)

	// With a password in the kind, no value is quoted.
	types := fixture.Read(t, dir, "api/v1/types.go")
	fixture.Write(t, dir, "api/v1/types.go",
		strings.Replace(types, "Note string", "// +kubebuilder:validation:Format=password\nNote string", 1))
	_, out, _ = run(t)
	g.Expect(out).To(gomega.ContainSubstring("is not safe for 3 of 4 objects"))
	g.Expect(out).NotTo(gomega.ContainSubstring("oil"))

	// A generated conversion keeps the note. It is run before generate has written it.
	const markedSpec = "// +crdsmith:convert:to=litres,up=strconv.Atoi,down=Spell\nRate string ´json:\"rate\"´\n" +
		"// +crdsmith:convert:removed\nNote string ´json:\"note,omitempty\"´"
	const spell = "func Spell(n int) (string, error) { return string(rune('0' + n)), nil }"
	t.Chdir(fixture.Module(t, pump("v1", "// +crdsmith:convertsTo=v2", markedSpec, spell)+
		pump("v2", "// +kubebuilder:storageversion", newSpec, "")+
		"-- crdsmith.yaml --\npackages: [./api/...]\nconversion: {service: {namespace: a, name: b}}\n"))
	_, out, stderr = run(t)
	g.Expect(out).To(gomega.ContainSubstring("is not safe for 2 of 4 objects"), stderr)
	g.Expect(out).To(gomega.ContainSubstring("spec.rate of v1 does not convert"))
}
