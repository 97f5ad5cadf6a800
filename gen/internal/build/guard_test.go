package build_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/client-go/discovery"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

var guarded = strings.Replace(fixture.Widget(`
	Count  int32                          ´json:"count,omitempty"´
	// +kubebuilder:validation:Enum=30
	Choice int32                          ´json:"choice,omitempty"´
	Port   *intstr.IntOrString            ´json:"port,omitempty"´
	Grid   [][][]int64                    ´json:"grid,omitempty"´
	Ports  map[string][]intstr.IntOrString ´json:"ports,omitempty"´
	// +listType=set
	Set    []int32                        ´json:"set,omitempty"´
	// +listType=map
	// +listMapKey=id
	// +listMapKey=namespace
	Keyed  []Keyed                        ´json:"keyed,omitempty"´
	Odd    []Odd                          ´json:"odd,omitempty"´
	Pod    *corev1.PodTemplateSpec        ´json:"pod,omitempty"´
	Pods   map[string][]corev1.Pod        ´json:"pods,omitempty"´
	Times  [][]metav1.Time                ´json:"times,omitempty"´
	// +kubebuilder:validation:Format=ipv4
	IP     string                         ´json:"ip,omitempty"´
	// +kubebuilder:validation:Format=ipv4
	IPs    []string                       ´json:"ips,omitempty"´`, `
type Keyed struct {
	ID        int32  ´json:"id"´
	Namespace string ´json:"namespace"´
}

// Odd has the fields that make CEL find a valid item unequal to itself.
type Odd struct {
	Count int32  ´json:"count,omitempty"´
	Data  []byte ´json:"data,omitempty"´
	// +nullable
	Note *string ´json:"note,omitempty"´
	// +listType=set
	Times []metav1.Time ´json:"times,omitempty"´
	Name  string ´json:"a__b__c,omitempty"´
	Pod   *corev1.PodSpec ´json:"pod,omitempty"´
}`), "import (", "import (\n\tcorev1 \"k8s.io/api/core/v1\"", 1) +
	"-- crdsmith.yaml --\npackages: [./api/...]\ncrd: {maxDescLen: 0}\n"

// Only a real server shows these gaps, and only one before 1.36 shows all of them.
func TestGuardsOnARealServer(t *testing.T) {
	g := gomega.NewWithT(t)
	p, installs := loadProject(t, fixture.Module(t, guarded))
	g.Expect(append(installs, p.Findings...).Err()).To(gomega.Succeed())
	api := p.API
	reread := model.FromCRDs(api.CRDs...).Kinds[0].Root
	g.Expect(reread.Schema).To(gomega.Equal(api.Kinds[0].Root.Schema), "a guard is taken for a constraint")

	manifest, err := json.Marshal(api.CRDs[0])
	g.Expect(err).NotTo(gomega.HaveOccurred())
	file := filepath.Join(t.TempDir(), "widget.json")
	g.Expect(os.WriteFile(file, manifest, 0o600)).To(gomega.Succeed())
	server, err := crdtest.Start(file)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { g.Expect(server.Stop()).To(gomega.Succeed()) })
	client := discovery.NewDiscoveryClientForConfigOrDie(server.Config).RESTClient()
	create := func(spec, value string) error {
		body := `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"w"},"spec":{` +
			strings.ReplaceAll(spec, "X", value) + "}}"
		return client.Post().AbsPath("/apis/example.com/v1/namespaces/default/widgets").Param("dryRun", "All").
			SetHeader("Content-Type", "application/json").Body([]byte(body)).Do(t.Context()).Error()
	}
	check := func(good, bad string, specs ...string) {
		for _, spec := range specs {
			g.Expect(create(spec, good)).To(gomega.Succeed(), spec)
			g.Expect(create(spec, bad)).To(gomega.MatchError(gomega.ContainSubstring("is invalid")), spec)
		}
	}

	const oddities = `"data":"+/+/","note":null,"times":["2024-01-01T00:00:00Z"],"a__b__c":"a"`
	container := func(fields string) string { return `{"containers":[{"name":"a",` + fields + `}]}` }
	check("30", "30.000000000000004",
		`"count":X`, `"choice":X`, `"port":X`, `"grid":[[],[[1],[2,X]]]`, `"ports":{"a":["http",X]}`, `"set":[1,X]`,
		`"keyed":[{"id":X,"namespace":"a"},{"id":30,"namespace":"b"}]`,
		`"odd":[{`+oddities+`,"count":X}]`,
		`"odd":[{`+oddities+`,"pod":`+container(`"livenessProbe":{"periodSeconds":X}`)+`}]`,
		`"pod":{"spec":`+container(`"ports":[{"containerPort":1},{"containerPort":X}]`)+`}`,
		`"pod":{"spec":`+container(`"resources":{"limits":{"cpu":X}}`)+`}`,
		`"pod":{"spec":`+container(
			`"restartPolicyRules":[{"action":"a","exitCodes":{"operator":"In","values":[X]}}]`)+`}`,
		`"pods":{"a":[{"spec":`+container(`"readinessProbe":{"httpGet":{"port":X}}`)+`}]}`,
	)
	check(`"2024-01-01T00:00:00Z"`, "[]", `"times":[[X]]`,
		`"pods":{"a":[{"spec":{"containers":[]},"status":{"startTime":X}}]}`)
	check(`"10.0.0.1"`, `["10.0.0.1"]`, `"ip":X`)
	check(`["10.0.0.1"]`, `"10.0.0.1"`, `"ips":X`)
	check(`"+/+/"`, "[256]", `"odd":[{"data":X}]`)
}
