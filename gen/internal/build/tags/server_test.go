package tags_test

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/gen/internal/suite/derive"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
	"github.com/crdsmith/crdsmith/internal/suiterun/live"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

const admitted = "admitted"

// creates has the fields of a spec, and a part of the server's reply.
var creates = [][2]string{
	{`bounds: {code: ab, text: éé, list: [a], map: {a: b}, level: 9, host: a-1, user: me}`, admitted},
	{`bounds: {code: a}`, "at least 2 chars"},
	{`bounds: {code: abcde}`, "spec.bounds.code: Too long"},
	{`bounds: {text: ééa}`, "must have at most 4 bytes"},
	{`bounds: {list: []}`, "at least 1 items"},
	{`bounds: {map: {}}`, "at least 1 properties"},
	{`bounds: {map: {a: b, c: d, e: f}}`, "spec.bounds.map: Too many"},
	{`bounds: {level: 0}`, "greater than or equal to 1"},
	{`bounds: {level: 10}`, "less than or equal to 9"},
	{`bounds: {level: 7}`, "must not be 7"},
	{`bounds: {host: A}`, "should match"},
	{`bounds: {user: root}`, "must not be 'root'"},

	{`needs: {name: a, port: 1, legacy: ""}`, admitted},
	{`needs: {port: 1}`, "spec.needs.name: Required"},
	{`needs: {name: "", port: 1}`, "at least 1 chars"},
	{`needs: {name: a, port: 0}`, "must not be 0"},
	{`needs: {name: a, port: 1, legacy: a}`, "must not be set"},

	{`constants: {speed: Warp}`, `supported values: "Eco", "Fast", "Slow"` + "\n"},
	{`constants: {some: Slow}`, `supported values: "Fast", "Eco"` + "\n"},
	{`constants: {lamp: Blue}`, `supported values: "Red", "Green"` + "\n"},
	{`lenient: {speed: Warp}`, "Unsupported value"},
	{`plain: {effect: Other}`, admitted},
	{`strict: {effect: Other}`, `"NoSchedule"`},

	{`reach: {zones: [a, b], notes: {abc: d}, bySpeed: {Eco: a}, free: Warp, both: {name: x1}}`, admitted},
	{`reach: {zones: [a, a]}`, "must not have the same item twice"},
	{`reach: {zones: [abcd]}`, "spec.reach.zones[0]: Too long"},
	{`reach: {notes: {abcd: e}}`, "each key must have at most 3 characters"},
	{`reach: {bySpeed: {Warp: a}}`, "each key must be one of"},
	{`reach: {first: {name: none}}`, "must not be 'none'"},
	{`reach: {ordered: [{name: a}, {name: a, seconds: 1}]}`, "two items with the same name"},
	{`reach: {steps: [{name: pass}, {name: wait, seconds: 1}]}`, admitted},
	{`reach: {steps: [{name: pass}, {name: fail}]}`, "at most one of these may be set"},
	{`reach: {steps: [{name: wait}]}`, "in the item with name 'wait', seconds must be set"},
	{`reach: {both: {name: a}}`, "should match '^x'"},
	{`reach: {both: {name: x!}}`, "should match"},

	{`source: {namespace: a, hosts: []}`, admitted},
	{`source: {namespace: ""}`, "exactly one of these must be set: git, hosts, namespace"},
	{`source: {git: {name: a}, hosts: [a]}`, "exactly one of these must be set"},
	{`sink: {type: Discard}`, admitted},
	{`sink: {type: File, file: ""}`, admitted},
	{`sink: {type: S3}`, "must be set when type is 'S3'"},
	{`sink: {type: S3, bucket: a, file: b}`, "may be set only when type is 'File'"},
	{`probe: {}`, admitted},
	{`probe: {http: a, tcp: 1}`, "at most one of these may be set: http, tcp"},
	{`older: {cloud: Google}`, admitted},
	{`older: {cloud: AWS}`, "must be set when cloud is 'AWS'"},
	{`older: {cloud: AWS, aws: a, gcp: b}`, "may be set only when cloud is 'Google'"},
	{`queue: {type: Limited, seats: 10}`, admitted},
	{`queue: {type: Limited}`, "must be set when type is 'Limited'"},
	{`queue: {type: Limited, seats: 11}`, "must be at most 10 when type is 'Limited'"},
	{`queue: {type: Exempt, seats: 1}`, "may be set only when type is 'Limited'"},
	{`login: {user: a, password: b}`, admitted},
	{`login: {user: a}`, "must be set when user is set"},
	{`login: {token: a, password: b}`, "must not be set when token is set"},

	{`window: {from: 1, to: 23}`, admitted},
	{`window: {from: 1, to: 24}`, "must be hours in order"},
}

// updates has the top-level fields before and after, and a part of the reply.
var updates = [][3]string{
	{`spec: {backup: {bucket: a}}`, `spec: {backup: {bucket: a, note: b}}`, admitted},
	{`spec: {backup: {bucket: a}}`, `spec: {backup: {bucket: b}}`, "field is immutable"},
	{`spec: {backup: {bucket: a}}`, `spec: {backup: {}}`, "cannot be added or removed"},
	{`spec: {backup: {bucket: a}}`, `spec: {}`, "cannot be added or removed"},
	{`spec: {backup: {bucket: a}}`, ``, "cannot be added or removed"},
	{``, `spec: {backup: {bucket: a}}`, "cannot be added or removed"},
	{`spec: {backup: {bucket: ""}}`, `spec: {backup: {}}`, admitted},
	// Go writes an empty struct where there was none.
	{`spec: {backup: {}}`, `spec: {backup: {key: {}}}`, admitted},
	{`spec: {backup: {}}`, `spec: {backup: {key: {id: a}}}`, "cannot be added or removed"},

	{`spec: {updates: {seed: a}}`, `spec: {updates: {seed: b}}`, admitted},
	{`spec: {}`, `spec: {updates: {seed: a}}`, "cannot be set once created"},
	{`spec: {updates: {owner: ""}}`, `spec: {updates: {owner: a}}`, admitted},
	{`spec: {updates: {owner: a}}`, `spec: {updates: {owner: b}}`, "cannot be modified once set"},
	{`spec: {updates: {owner: a}}`, `spec: {}`, "cannot be cleared once set"},
	{`spec: {updates: {epoch: -1}}`, `spec: {}`, admitted},
	{`spec: {updates: {epoch: 2}}`, `spec: {updates: {epoch: 1}}`, "must not decrease"},
	{`spec: {updates: {epoch: 2}}`, `spec: {}`, "must not decrease"},
	{`spec: {updates: {gates: [a, b]}}`, `spec: {updates: {gates: [b]}}`, admitted},
	{`spec: {updates: {gates: [a]}}`, `spec: {updates: {gates: [b]}}`, "cannot be added"},
	{`spec: {}`, `spec: {updates: {gates: [a]}}`, "cannot be added"},
	{`spec: {updates: {seals: {a: b}}}`, `spec: {updates: {seals: {a: c, d: e}}}`, admitted},
	{`spec: {updates: {seals: {a: b}}}`, `spec: {updates: {seals: {d: e}}}`, "cannot be removed"},
	{`spec: {updates: {seals: {a: b}}}`, `spec: {}`, "cannot be removed"},
	{
		`spec: {reach: {steps: [{name: pass}]}}`, `spec: {reach: {steps: [{name: pass, seconds: 1}]}}`,
		"the item with name 'pass' cannot be modified",
	},

	{`status: {}`, `status: {node: a}`, admitted},
	{`status: {node: a}`, `status: {node: b}`, "immutable once set"},
	{`status: {node: a}`, `status: {}`, "cannot be cleared once set"},
}

func TestTagsOnARealServer(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := fixture.Module(t, fixture.Read(t, "testdata", "tags.txtar"))
	api, problems := buildAPI(t, dir)
	g.Expect(problems).To(gomega.BeEmpty())
	kind := api.Kinds[0]
	book, err := casebook.New(kind)
	g.Expect(err).To(gomega.Succeed())
	warnings := derive.Cases(book)
	table, err := book.Table(casebook.NewSources(dir))
	g.Expect(err).To(gomega.Succeed())

	server, err := crdtest.Start()
	g.Expect(err).To(gomega.Succeed())
	t.Cleanup(func() { _ = server.Stop() })
	_, err = envtest.InstallCRDs(server.Config, envtest.CRDInstallOptions{CRDs: api.CRDs})
	g.Expect(err).To(gomega.Succeed())
	client, err := live.For(t.Context(), server.Config, &table.Suite)
	g.Expect(err).To(gomega.Succeed())
	send := func(g gomega.Gomega, w request.Write) request.Reply {
		reply, err := client.Send(t.Context(), w)
		g.Expect(err).To(gomega.Succeed(), "%v", w)
		g.Expect(client.Clean(t.Context())).To(gomega.Succeed())
		return reply
	}
	answer := func(g gomega.Gomega, w request.Write) string { return strings.Join(send(g, w).Lines(), "\n") + "\n" }

	t.Run("creates", func(t *testing.T) {
		g := gomega.NewWithT(t)
		for _, row := range creates {
			w := request.Write{Object: widget.Object("spec: {" + row[0] + "}")}
			g.Expect(answer(g, w)).To(gomega.ContainSubstring(row[1]), row[0])
		}
	})
	t.Run("updates", func(t *testing.T) {
		g := gomega.NewWithT(t)
		for _, row := range updates {
			w := request.Write{Old: widget.Object(row[0]), Object: widget.Object(row[1])}
			w.Status = strings.HasPrefix(row[1], "status")
			g.Expect(answer(g, w)).To(gomega.ContainSubstring(row[2]), "from %s to %s", row[0], row[1])
		}
	})
	t.Run("defaults", func(t *testing.T) {
		g := gomega.NewWithT(t)
		stored := send(g, request.Write{Object: widget.Object("spec: {constants: {}}")}).Stored
		g.Expect(stored["spec"]).To(gomega.Equal(widget.Value("constants: {speed: Slow, retries: 3, pause: 1m30s}")))
	})
	t.Run("a description keeps its prose, and no line of a marker", func(t *testing.T) {
		window := kind.Root.Find(model.ParsePath("spec.window"))
		gomega.NewWithT(t).Expect(window.Schema.Description).
			To(gomega.Equal("Window is a range of hours. An offset of\n+2 is east of Greenwich."))
	})
	t.Run("each rule gets derived cases, which the server agrees with", func(t *testing.T) {
		g := gomega.NewWithT(t)
		g.Expect(warnings).To(gomega.BeEmpty())
		g.Expect(table.Gaps).To(gomega.BeEmpty())
		for _, field := range table.Fields {
			for _, row := range field.Cases {
				w, want, err := cases.Build(&table.Suite, &field, &row)
				g.Expect(err).To(gomega.Succeed())
				g.Expect(want.Judge(send(g, w))).To(gomega.Succeed(), "%s: %s", field.Path, row.Name)
			}
		}
	})
}
