package admit_test

import (
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

func TestAStatusWriteDoesNotDependOnTheOneBefore(t *testing.T) {
	g := gomega.NewWithT(t)
	const size = `{type: object, properties: {size: {type: integer, maximum: 5}}}`
	fresh := func() *admit.Validator {
		crd := widget.CRD(`{type: object, properties: {spec: ` + size + `, status: ` + size + `}}`)
		v, err := admit.New(crd, "v1", release.Newest)
		g.Expect(err).To(gomega.Succeed())
		return v
	}
	objects := []string{
		"spec: {size: 1}, status: {size: 1}", "spec: {size: 1}, status: {size: 9}", "spec: {size: 1}, status: {x: 1}",
		"spec: {size: 9}, status: {size: 1}", "spec: {size: 2}, status: {size: 1}", "spec: {x: 1}, status: {size: 1}",
	}
	for _, first := range objects {
		for _, second := range objects {
			used, object := fresh(), widget.Object(second)
			clear(used.Store(widget.Object(first), true).Stored)
			g.Expect(used.Strict().Store(object, true)).To(gomega.Equal(fresh().Strict().Store(object, true)))
			g.Expect(used.Store(object, true)).To(gomega.Equal(fresh().Store(object, true)))
		}
	}
}
