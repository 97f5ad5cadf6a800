package pin_test

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/suiterun/pin"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

func TestAnEditBreaksTheNearestPinAboveIt(t *testing.T) {
	const schema = `{type: object, properties: {spec: {type: object, properties: {
	  size: {type: integer, maximum: 9, description: old},
	  pods: {type: array, items: {type: object, default: {a: 1, b: 2}, properties: {
	    env: {type: object, additionalProperties: {type: string, maxLength: 5}}}}}}}}}`
	pins := pin.At(widget.CRD(schema), "v1", []string{"", "spec", "spec.pods[*]"})
	for _, c := range []struct {
		old, edited string
		broken      []string
	}{
		{"description: old", "description: new", nil},
		{"a: 1, b: 2", "b: 2, a: 1", nil},
		{"maximum: 9", "maximum: 10", []string{"spec"}},
		{"size:", "count:", []string{"spec"}},
		{"maxLength: 5", "maxLength: 6", []string{"spec.pods[*]"}},
		{"b: 2", "b: 3", []string{"spec.pods[*]"}},
		{"env:", "more: {type: string}, env:", []string{"spec.pods[*]"}},
		{"{spec:", "{status: {type: object}, spec:", []string{""}},
	} {
		edited := widget.CRD(strings.Replace(schema, c.old, c.edited, 1))
		gomega.NewWithT(t).Expect(pin.Broken(edited, "v1", pins)).To(gomega.Equal(c.broken), c.edited)
	}

	renamed := widget.CRD(schema)
	renamed.Spec.Names.ShortNames = []string{"w"}
	gomega.NewWithT(t).Expect(pin.Broken(renamed, "v1", pins)).To(gomega.HaveExactElements(""))
}

func TestServingAnotherVersionBreaksThePinAtTheRoot(t *testing.T) {
	g := gomega.NewWithT(t)
	crd := widget.Spec("{type: object}")
	retired := crd.Spec.Versions[0]
	retired.Name, retired.Served, retired.Storage = "v1alpha1", false, false
	crd.Spec.Versions = append(crd.Spec.Versions, retired)
	pins := pin.At(crd, "v1", []string{"", "spec"})

	crd.Spec.Versions[1].Served = true
	g.Expect(pin.Broken(crd, "v1", pins)).To(gomega.HaveExactElements(""))
}
