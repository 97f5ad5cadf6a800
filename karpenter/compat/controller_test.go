package compat

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// A controller cannot mend what is refused, so a NodeClaim and a status have no limit that Karpenter's CRD lacks.
func TestWhatControllersWriteIsAdmitted(t *testing.T) {
	const (
		class = "nodeClassRef: {group: example.com, kind: NodeClass, name: default}"
		claim = "spec: {" + class + ", requirements: []}"
		pool  = "spec: {template: {" + claim + "}}"
	)
	long := strings.Repeat("a", 100)
	amounts := `{memory: -100Mi, cpu: -1, "not a name": 1`
	for i := range 1000 {
		amounts += fmt.Sprintf(", example.com/device%d: 1", i)
	}
	amounts += "}"
	taint := "{key: " + long + ", value: " + strings.Repeat(long, 4) + ", effect: NoSchedule},"
	taints := "[" + strings.Repeat(taint, 300) + "]"
	requires := func(requirement string) string { return "spec: {" + class + ", requirements: [" + requirement + "]}" }

	for _, test := range []struct{ kind, fields string }{
		{"NodeClaim", requires(`{key: a, operator: NotIn, values: ["t3*", ` + long + `]}`)},
		{"NodeClaim", requires(`{key: ` + long + `, operator: Exists}`)},
		{"NodeClaim", requires(`{key: a, operator: Gt, values: ["+5"]}`)},
		{"NodeClaim", requires(`{key: a, operator: Lte, values: ["9223372036854775807"]}`)},
		{"NodeClaim", "spec: {" + class + ", requirements: [], taints: " + taints + ", startupTaints: " + taints + "}"},
		{"NodeClaim", "spec: {" + class + ", requirements: [], resources: {requests: " + amounts + "}}"},
		{"NodeClaim", claim + ", status: {capacity: " + amounts + ", allocatable: " + amounts + "}"},
		{"NodePool", pool + ", status: {resources: " + amounts + "}"},
	} {
		g, k := gomega.NewWithT(t), kinds[test.kind]
		var object request.Object
		manifest := "apiVersion: karpenter.sh/v1\nkind: " + test.kind + "\nmetadata: {name: a}\n" +
			"<<: {" + test.fields + "}"
		g.Expect(yaml.Unmarshal([]byte(manifest), &object)).To(gomega.Succeed())
		g.Expect(server(k.theirs)(object).Causes).To(gomega.BeEmpty())
		ours := server(k.ours)(object)
		g.Expect(ours.Causes).To(gomega.BeEmpty())
		through(t, k.ours, ours.Stored)
	}
}

func TestOddNodeClaimsGetKarpentersVerdict(t *testing.T) {
	g, k := gomega.NewWithT(t), kinds["NodeClaim"]
	random, theirServer, ourServer := generator{rand.New(rand.NewPCG(3, 3)), 25}, server(k.theirs), server(k.ours)
	for range draws {
		drawn := random.object(k.theirs)
		if theirServer(drawn).Admitted() {
			g.Expect(ourServer(drawn).Causes).To(gomega.BeEmpty())
		}
	}
}
