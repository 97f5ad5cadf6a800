package quantity_test

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/quantity"
)

func TestTooCostly(t *testing.T) {
	g := gomega.NewWithT(t)
	longest := strings.Repeat("9", quantity.MaxLength)
	for _, text := range []string{"", "1.5Gi", "2E", "1e9999", "1e-9999", "1e0000003", "node12345", longest} {
		g.Expect(quantity.TooCostly(text)).To(gomega.BeFalse(), "%.20s", text)
	}
	for _, text := range []string{"1e10000", "1.E+010000", "e99999", `" 1e-999999999 "`, longest + "9"} {
		g.Expect(quantity.TooCostly(text)).To(gomega.BeTrue(), "%.20s", text)
	}
}
