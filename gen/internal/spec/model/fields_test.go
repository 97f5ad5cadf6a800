package model_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

func TestStructFields(t *testing.T) {
	const declarations = `package p
type Deep struct { F int "json:\"f\"" }
type Outer struct { Deep }
type Near struct { F int "json:\"f\"" }
type Other struct { Deep }
type Plain struct { F int }
type Tagged struct { G int "json:\"F\"" }
type hidden struct { H int }
type Word string
type Loop struct { *Loop; L int }
type T struct {`
	for fields, want := range map[string]string{
		`Outer; Near`:                         "f=Near.F",
		`Deep; Near`:                          "f=Deep.F rival",
		`Outer; Other`:                        "f=Outer.Deep.F rival",
		`Plain; Tagged`:                       "F=Tagged.G",
		`A, B int "json:\"a\""`:               "a=A rival",
		`Word; small int; X int "json:\"-\""`: "Word=Word",
		`Near "json:\"near\""`:                "near=Near",
		`N Near "json:\",inline\""`:           "N=N",
		`Q int "json:\"it's\""`:               "Q=Q",
		`hidden; *Near`:                       "H=hidden.H f=Near.F",
		`*hidden`:                             "H=hidden.H blocked",
		`Loop`:                                "L=Loop.L",
	} {
		g := gomega.NewWithT(t)
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, "p.go", declarations+fields+"}", 0)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		pkg, err := new(types.Config).Check("p", fset, []*ast.File{file}, nil)
		g.Expect(err).NotTo(gomega.HaveOccurred())

		var got []string
		for _, f := range model.StructFields(pkg.Scope().Lookup("T").Type().Underlying().(*types.Struct)) {
			got = append(got, f.Name+"="+strings.Join(f.Go.Selector, "."))
			if len(f.Rivals) > 0 {
				got = append(got, "rival")
			}
			if f.Blocker != nil {
				got = append(got, "blocked")
			}
		}
		g.Expect(strings.Join(got, " ")).To(gomega.Equal(want), fields)
	}
}
