package admit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

// Fields that no write has make a schema wide, and must change no reply.
func TestAWideSchemaRepliesAsANarrowOne(t *testing.T) {
	g := gomega.NewWithT(t)
	withSpareFields := func(count int) *admit.Validator {
		var spare strings.Builder
		for i := range count {
			fmt.Fprintf(&spare, "spare%d: {type: string}, ", i)
		}
		pool := `{type: object, required: [name], x-kubernetes-validations: [
		  {rule: "!has(self.low) || self.low < self.high", fieldPath: .high},
		  {rule: "has(self.max__dash__age) == has(oldSelf.max__dash__age)"},
		  {rule: "self.name != 'fixed' || self == oldSelf"}],
		  properties: {` + spare.String() + `name: {type: string, maxLength: 5}, max-age: {type: string},
		    low: {type: integer, x-kubernetes-validations: [{rule: self != 7}]}, high: {type: integer, maximum: 9}}}`
		v, err := admit.New(widget.CRD(`{type: object, x-kubernetes-validations: [{rule: self.metadata.name != 'a'}],
		  properties: {status: `+pool+`, spec: {type: object, properties: {
		    byZone: {type: object, additionalProperties: `+pool+`},
		    pools: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: `+pool+`}}}}}`,
		), "v1", release.Newest)
		g.Expect(err).To(gomega.Succeed())
		return v
	}
	narrow, wide := withSpareFields(0), withSpareFields(400)

	pools := []string{
		"{name: a}", "{name: a, low: 1}", "{name: a, low: 1, high: 2}", "{name: a, low: 7, high: 2}", "{low: 7}",
		"{name: a, low: 11, high: 10}", "{name: a, max-age: x}", "{name: fixed}", "{name: fixed, high: 1}",
	}
	refused := 0
	for _, place := range []string{"status: %s", "spec: {byZone: {z: %s}}", "spec: {pools: [{name: b}, %s]}"} {
		isStatus := strings.HasPrefix(place, "status")
		for _, pool := range pools {
			object := widget.Object(fmt.Sprintf(place, pool))
			g.Expect(wide.Store(object, isStatus).Lines()).To(gomega.ConsistOf(narrow.Store(object, isStatus).Lines()))
			for _, oldPool := range pools {
				old := widget.Object(fmt.Sprintf(place, oldPool))
				want := narrow.Replace(old, object, isStatus).Lines()
				g.Expect(wide.Replace(old, object, isStatus).Lines()).To(gomega.ConsistOf(want), oldPool+" to "+pool)
				if want[0] != "admitted" {
					refused++
				}
			}
		}
	}
	g.Expect(refused).To(gomega.BeNumerically("~", 150, 60))
}

func TestRulesOfAWideSchemaReadFieldsAtAnyDepth(t *testing.T) {
	g := gomega.NewWithT(t)
	const list = `{type: array, items: {type: object, properties: {a: {type: integer}, b: {type: integer}}}}`
	var spare strings.Builder
	for i := range 400 {
		fmt.Fprintf(&spare, "spare%d: {type: string}, ", i)
	}
	for _, rule := range []string{
		"self.left.all(x, !has(x.b) || x.b != 7)",
		"(oldSelf.left + self.left).all(x, !has(x.b) || x.b != 7)",
		"(dyn(self.right) + dyn(self.left)).all(x, !has(x.b) || x.b != 7)",
	} {
		v, err := admit.New(widget.Spec(`{type: object, x-kubernetes-validations: [{rule: "`+rule+`"}],
		  properties: {`+spare.String()+`left: `+list+`, right: `+list+`}}`), "v1", release.Newest)
		g.Expect(err).To(gomega.Succeed())
		old := widget.Object("spec: {left: [{a: 1}], right: [{a: 1}]}")
		for b, admitted := range map[int]bool{6: true, 7: false} {
			object := widget.Object(fmt.Sprintf("spec: {left: [{a: 1}, {b: %d}], right: [{a: 1}]}", b))
			g.Expect(v.Replace(old, object, false).Admitted()).To(gomega.Equal(admitted), "%s with %d", rule, b)
		}
	}
}
