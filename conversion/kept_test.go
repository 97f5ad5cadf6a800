package conversion_test

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/conversion"
	"github.com/crdsmith/crdsmith/conversion/table"
)

// plan stands for both versions. v1 lacks size, extra and the action of a stage.
type plan struct {
	Size   *resource.Quantity `json:"size,omitempty"`
	Extra  *struct{}          `json:"extra,omitempty"`
	Modes  []string           `json:"modes,omitempty"`
	Zones  map[string]string  `json:"zones,omitempty"`
	Stages []struct {
		After  metav1.Duration `json:"after"`
		Action string          `json:"action,omitempty"`
	} `json:"stages,omitempty"`
}

func planKind(name string) table.Kind {
	at := func(path string) table.Side { return table.Side{Paths: []string{path}} }
	whole := table.Rule{Shape: table.Struct, Older: at(""), Newer: at("")}
	stages := table.Side{Paths: []string{"stages"}, Keys: []string{"after"}}
	mode := table.Rule{Older: at(""), Newer: at("")}
	mode.Older.Values = map[string]string{`"Quick"`: `"Fast"`, `"Hasty"`: `"Fast"`}
	mode.Newer.Values = map[string]string{`"Fast"`: `"Quick"`, `"Auto"`: ""}
	return table.Kind{Group: "example.com", Name: name, Steps: []table.Step{{
		Older: table.Version{Name: "v1", ThroughGo: table.Through[plan]()},
		Newer: table.Version{Name: "v2", ThroughGo: table.Through[plan]()},
		Rules: []table.Rule{
			whole, {Newer: at("size")}, {Newer: at("extra")},
			{Shape: table.Elements, Older: at("modes"), Newer: at("modes"), Rules: []table.Rule{mode}},
			{Shape: table.Elements, Older: at("zones"), Newer: at("zones"), Rules: []table.Rule{mode}},
			{Shape: table.Elements, Older: stages, Newer: stages, Rules: []table.Rule{whole, {Newer: at("action")}}},
		},
	}}}
}

var plans = conversion.New(planKind("Plan"), planKind("Run"))

func newPlan(version, fields string) string {
	return `{"apiVersion": "example.com/` + version + `", "kind": "Plan", "metadata": {}, ` + fields + "}"
}

func convertTo(g gomega.Gomega, version, object string) string {
	converted, err := plans.ConvertJSON([]byte(object), "example.com/"+version)
	g.Expect(err).To(gomega.Succeed())
	return string(converted)
}

func edited(g gomega.Gomega, object, from, to string) string {
	g.Expect(object).To(gomega.ContainSubstring(from))
	return strings.Replace(object, from, to, 1)
}

func TestAnItemKeepsItsValuesWhenGoRespellsItsKey(t *testing.T) {
	g := gomega.NewWithT(t)
	shown := convertTo(g, "v1", newPlan("v2", `"stages": [{"after": "1m", "action": "a"}, {"after": "2m"}]`))
	written := edited(g, shown, `{"after":"1m"},{"after":"2m"}`, `{"after":"2m0s"},{"after":"1m0s"}`)
	g.Expect(convertTo(g, "v2", written)).
		To(gomega.MatchJSON(newPlan("v2", `"stages": [{"after": "2m0s"}, {"after": "1m0s", "action": "a"}]`)))
}

func TestAListWithAHiddenItemKeepsTheValuesOfTheOthers(t *testing.T) {
	g := gomega.NewWithT(t)
	shown := convertTo(g, "v2", newPlan("v1", `"modes": ["Hasty"]`))
	stored := convertTo(g, "v1", edited(g, shown, `["Fast"]`, `["Fast","Auto"]`))
	g.Expect(stored).To(gomega.ContainSubstring(`"modes":["Hasty"]`))
	g.Expect(convertTo(g, "v1", convertTo(g, "v2", stored))).To(gomega.MatchJSON(stored))
}

func TestAHiddenEntrySurvivesAnEditOfItsMap(t *testing.T) {
	g := gomega.NewWithT(t)
	shown := convertTo(g, "v1", newPlan("v2", `"zones": {"a": "Auto", "b": "Fast"}`))
	for edit, want := range map[string]string{
		`{"b":"Slow"}`: `{"a": "Auto", "b": "Slow"}`,
		`{"c":"Slow"}`: `{"a": "Auto", "c": "Slow"}`,
		`{"a":"Slow"}`: `{"a": "Slow"}`,
		`{}`:           `{"a": "Auto"}`,
	} {
		g.Expect(convertTo(g, "v2", edited(g, shown, `{"b":"Quick"}`, edit))).
			To(gomega.MatchJSON(newPlan("v2", `"zones": `+want)), edit)
	}
}

func TestAnnotationsCopiedToAnotherKindSetNothing(t *testing.T) {
	g := gomega.NewWithT(t)
	owner := convertTo(g, "v1", newPlan("v2", `"size": "1Gi"`))
	run := edited(g, owner, `"kind":"Plan"`, `"kind":"Run"`)
	g.Expect(convertTo(g, "v2", run)).To(gomega.MatchJSON(edited(g, run, "example.com/v1", "example.com/v2")))
}

func TestKeptNumbersAreReadAsAServerReadsThem(t *testing.T) {
	g := gomega.NewWithT(t)
	original := newPlan("v2", `"size": 9007199254740993, "extra": {"n": 77}`)
	shown := convertTo(g, "v1", original)
	g.Expect(convertTo(g, "v2", shown)).To(gomega.ContainSubstring(`"size":9007199254740993`))
	g.Expect(convertTo(g, "v2", edited(g, shown, "9007199254740993", "1e-999999999"))).
		To(gomega.ContainSubstring(`"size":0`))

	converted, err := plans.ConvertJSON([]byte(edited(g, shown, ":77", ":1e999")), "example.com/v2")
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("extra of v2 is dropped")))
	g.Expect(converted).To(gomega.MatchJSON(newPlan("v2", `"size": 9007199254740993`)))
}
