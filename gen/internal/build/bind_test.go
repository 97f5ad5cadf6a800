package build_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/build"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

func stockProblems(t *testing.T, archive string) string {
	t.Helper()
	prog, err := load.Packages(fixture.Module(t, archive), "./api/...")
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	_, problems := build.Stock(prog, config.CRDOptions{})
	return fmt.Sprint(problems.Err())
}

func TestOneJSONNameForTwoFields(t *testing.T) {
	problems := stockProblems(t, fixture.Widget(`
	From ´json:",inline"´
	To ´json:",inline"´`, `
type From struct { Host string ´json:"host,omitempty"´ }
type To struct { Host string ´json:"host,omitempty"´ }`))
	const want = `From.Host and To.Host both have the JSON name "host"`
	gomega.NewWithT(t).Expect(problems).To(gomega.ContainSubstring(want))
}

func TestAFieldThatHidesOneOfAnotherType(t *testing.T) {
	problems := stockProblems(t, fixture.Widget(`
	Ports string ´json:"ports,omitempty"´
	Common ´json:",inline"´`, `
type Common struct { Ports []string ´json:"ports,omitempty"´ }`))
	const want = `types.go:\d+:2: Ports hides Common.Ports, which has the JSON name "ports" too`
	gomega.NewWithT(t).Expect(problems).To(gomega.MatchRegexp(want))
}

func TestASchemaThatDoublesIsRefused(t *testing.T) {
	const depth = 70
	var types strings.Builder
	for i := range depth {
		fmt.Fprintf(&types, "type T%d struct {\nL *T%d ´json:\"l\"´\nR []T%[2]d ´json:\"r\"´\n}\n", i, i+1)
	}
	fmt.Fprintf(&types, "type T%d string", depth)
	problems := stockProblems(t, fixture.Widget(`Tree T0 ´json:"tree"´`, types.String()))
	gomega.NewWithT(t).Expect(problems).To(gomega.ContainSubstring("Widget would have more than 100000 fields"))
}
