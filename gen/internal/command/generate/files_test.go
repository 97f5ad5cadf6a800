package generate_test

import (
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/command/generate"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func TestEmbedFileFitsInWithItsNeighbours(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := fixture.Module(t, fixture.Widget("", "")+`-- crdsmith.yaml --
packages: [./api/...]
check: "off"
output: {clients: false, tests: false}
-- crds/load.go --
package manifests

func Load() []byte { return Widget }
-- crds/script.go --
//go:build ignore

package main

var FS int
`)
	g.Expect(run(t, dir, generate.Options{NoCache: true})).NotTo(gomega.BeNil())
	fixture.Go(t, dir, "build", "./crds")

	fixture.Write(t, dir, "crds/mine.go", "package manifests\n\nvar FS int\n")
	_, err := run(t, dir, generate.Options{NoCache: true})
	g.Expect(err).To(gomega.MatchError(
		gomega.ContainSubstring("mine.go:3:5: the file that embeds the CRDs needs the name FS")))
}

func TestVendoredPackagesAreLeftAlone(t *testing.T) {
	g := gomega.NewWithT(t)
	const source = "// +kubebuilder:object:generate=true\npackage v1\n\ntype T struct{}\n"
	dir := filepath.Join(fixture.Module(t, `-- op/go.mod --
module example.com/op

go 1.26

require (
	example.com/inside v0.0.0
	example.com/outside v0.0.0
	k8s.io/apimachinery v0.0.0
)

replace (
	example.com/inside => ./inside
	example.com/outside => ../outside
	k8s.io/apimachinery => ../apimachinery
)
-- op/crdsmith.yaml --
packages: [./api/..., example.com/inside/v1, example.com/outside/v1]
check: "off"
output: {crds: false, clients: false, tests: false, docs: false}
-- op/api/v1/types.go --
// +groupName=example.com
package v1

import (
	_ "example.com/inside/v1"
	_ "example.com/outside/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type Widget struct {
	metav1.TypeMeta   "json:\",inline\""
	metav1.ObjectMeta "json:\"metadata\""
}
-- apimachinery/go.mod --
module k8s.io/apimachinery
-- apimachinery/pkg/apis/meta/v1/types.go --
package v1

type TypeMeta struct{}
type ObjectMeta struct{}
-- op/inside/go.mod --
module example.com/inside
-- op/inside/v1/types.go --
`+source+`-- outside/go.mod --
module example.com/outside
-- outside/v1/types.go --
`+source), "op")
	g.Expect(run(t, dir, generate.Options{NoCache: true})).NotTo(gomega.BeNil())
	g.Expect(filepath.Join(dir, "inside/v1/zz_generated.deepcopy.go")).To(gomega.BeARegularFile())

	fixture.Go(t, dir, "mod", "vendor")
	g.Expect(run(t, dir, generate.Options{Verify: true})).NotTo(gomega.BeNil())
}
