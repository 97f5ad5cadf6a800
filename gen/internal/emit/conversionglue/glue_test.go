package conversionglue_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/command/generate"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/conversion"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// gate unpacks the fixture, with each of some texts replaced once: old, new, old, new.
func gate(t *testing.T, changes ...string) *config.Config {
	t.Helper()
	g := gomega.NewWithT(t)
	archive := fixture.Read(t, "testdata", "gate.txtar")
	for i := 0; i < len(changes); i += 2 {
		g.Expect(archive).To(gomega.ContainSubstring(changes[i]))
		archive = strings.Replace(archive, changes[i], changes[i+1], 1)
	}
	cfg, err := config.Find(fixture.Module(t, archive))
	g.Expect(err).To(gomega.Succeed())
	return cfg
}

// The fixture's own tests say what becomes of each edit.
func TestAGeneratedConversionPassesCheckAndItsSuite(t *testing.T) {
	g, cfg := gomega.NewWithT(t), gate(t)
	rendered, err := generate.Render(t.Context(), cfg, nil)
	g.Expect(err).To(gomega.Succeed())
	g.Expect(rendered.Warnings).To(gomega.BeEmpty())
	g.Expect(string(rendered.Files["crds/example.com_gates.yaml"])).To(gomega.And(
		gomega.ContainSubstring("cert-manager.io/inject-ca-from: gates/serving"),
		gomega.MatchRegexp(`name: hook\s+namespace: gates\s+path: /convert-generated\s+port: 9443`),
	))
	g.Expect(string(rendered.Files["chart/example.com_gates.yaml"])).
		To(gomega.MatchRegexp(`name: hook\s+namespace: {{ .Release.Namespace \| quote }}\s+path: /convert-generated`))
	for name, content := range rendered.Files {
		fixture.Write(t, cfg.Dir, name, string(content))
	}
	g.Expect(fixture.Go(t, cfg.Dir, "test", "-v", "-count=1", "-vet=off", "-skip", "^TestGateV", "./validation-tests")).
		To(gomega.ContainSubstring("--- PASS: TestGateConversion/v3_through_v1/fullest"))
}

func TestCheckFindsWhatMarkersCannotShow(t *testing.T) {
	g := gomega.NewWithT(t)
	p, err := project.Load(gate(t, `if spec.Host == "" {`, `if spec.Host[0] == 0 {`,
		"\tLeft     *string", "\t// +kubebuilder:validation:MinLength=3\n\tLeft *string"))
	g.Expect(err).To(gomega.Succeed())
	r, err := p.CheckBy(t.Context(), conversion.Rule)
	g.Expect(err).To(gomega.Succeed())
	g.Expect(r.Findings).To(gomega.ContainElement(gomega.And(
		gomega.HaveField("Property", "converts"), gomega.HaveField("Message", gomega.ContainSubstring("panic: ")),
	)))
	g.Expect(r.Findings).To(gomega.ContainElement(gomega.And(
		gomega.HaveField("Property", "admitted"), gomega.HaveField("Label()", "Gate v1 spec.right"),
	)))
}

func TestAHandWrittenConversionGetsTheStanza(t *testing.T) {
	g := gomega.NewWithT(t)
	cfg := gate(t, "// +crdsmith:convertsTo=v2\n", "", "// +crdsmith:convertsTo=v3\n", "",
		"type Retry struct", "func (*Gate) Hub() {}\n\ntype Retry struct")
	p, err := project.Load(cfg)
	g.Expect(err).To(gomega.Succeed())
	service := p.API.CRDs[0].Spec.Conversion.Webhook.ClientConfig.Service
	g.Expect(service.Path).To(gomega.HaveValue(gomega.Equal("/convert")))
	g.Expect(p.Findings).To(gomega.HaveEach(gomega.HaveField("Message", gomega.ContainSubstring("has no effect"))))
}

// A mistake replaces text in the fixture. The error must stand on a line that holds at.
type mistake struct{ old, new, at, message string }

func TestMistakes(t *testing.T) {
	for name, mistakes := range map[string][]mistake{
		"fields": {
			{"\t// +crdsmith:convert:removed\n", "", "Phone", "spec.owner.phone has no counterpart in v2"},
			{"lacks=weight", "at=path +optional", "Weight", "lacks=weight above the type of spec.routes[*]"},
			{"to=state\n", "to=stat\n", "to=stat", `v2 has no field status.stat; did you mean "state"?`},
			{"to=left", "to=right", "to=right", "spec.right of v2 is accounted for twice: also by spec.left"},
			{"to=team", "to=routes[*].path", "to=routes", "leads into a list or a map"},
			{"to=.spec.strict", "to=.metadata.name", "to=.metadata", "metadata is the server's"},
			{"to=waits,list=true", "to=waits", "to=waits", "is a string, and spec.waits of v2 is a list"},
			{`,back={Fast: Quick, Auto: ""}`, "", "Hasty: Fast", `"Hasty" and "Quick" all become "Fast"`},
			{"\t// +crdsmith:convert:back={Patch: \"\"}\n", "", "Verbs", `v1 lacks "Patch"`},
			{"\t// +crdsmith:convert:key=header\n", "", "Matches", "must find their own item again"},
			{"up=Split", "up=Splits", "up=Splits", "has no function Splits"},
			{"down=FromState", "down=Pool", "down=Pool", "Pool must be a func(From) (To, error)"},
			{"Cipher *string `json:\"cipher,omitempty\"`", "Cipher string `json:\"cipher\"`", "Cipher", "is required"},
		},
		"more fields": {
			{"to=state\n", "to=.spec.team\n", "to=.spec.team", "cannot move into or out of status"},
			{"Quick: Fast,", "Quik: Fast,", "Quik", `spec.mode has no value "Quik"`},
			{"with=drain", "with=drains", "with=drains", `did you mean "drain"?`},
			{"key=header", "key=head", "key=head", `an item has no field "head"`},
			{"to=retry.limit", "to=retry.limit,list=true", "to=retry", "a list in just one version"},
			{"up=Split,down=Join", "up=Split", "up=Split", "functions come in a pair"},
			{"type Retry struct", "func (*Gate) Hub() {}\n\ntype Retry struct", "convertsTo", "hand-written"},
		},
		"no such version": {{"convertsTo=v3", "convertsTo=v4", "convertsTo=v4", `no version "v4" of Gate`}},
		"circle":          {{"convertsTo=v3", "convertsTo=v1", "convertsTo=v1", "go round in a circle"}},
		"version left out": {
			{"// +crdsmith:convertsTo=v3\n", "", "type Gate struct", "nothing converts between Gate v3 and v2"},
			{"conversion:\n  service: {namespace: gates, name: hook, port: 9443}\n  certificate: serving\n", "",
				"convertsTo=v2", "add conversion.service"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := gomega.NewWithT(t)
			var changes []string
			for _, m := range mistakes {
				changes = append(changes, m.old, m.new)
			}
			_, err := generate.Render(t.Context(), gate(t, changes...), nil)
			problems, _ := errors.AsType[report.List](err)
			var got []string
			for _, f := range problems {
				source := fixture.Read(t, filepath.Dir(f.Pos.Filename), filepath.Base(f.Pos.Filename))
				got = append(got, fmt.Sprint(strings.Split(source, "\n")[f.Pos.Line-1], " <- ", f.Message))
			}
			for _, m := range mistakes {
				want := regexp.QuoteMeta(m.at) + ".* <- .*" + regexp.QuoteMeta(m.message)
				g.Expect(got).To(gomega.ContainElement(gomega.MatchRegexp(want)), "%v", err)
			}
		})
	}
}
