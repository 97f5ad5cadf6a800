package catalog_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/crdsmith/crdsmith/overlay/catalog"
)

const asJSON = `{"instanceTypes": [
	{"name": "small", "labels": {"example.com\/version": "1.10", "disk": ["ssd", "hdd"], "gpu": [], "note": ""},
	 "capacity": {"cpu": 2}, "nodePools": ["a"],
	 "offerings": [{"labels": {"zone": "z\u0031"}, "price": 3e-2},
	               {"labels": {"zone": "z1", "spot": true}, "price": 0, "available": false}]},
	{"name": "small", "nodePools": ["b"], "labels": null},
	{"name": "large", "unknownLabels": ["arch"], "openLabels": [{"key": "rack", "operator": "Gt", "values": [1]}]}
]}
`

const asYAML = `# Prices of today
---
instanceTypes:
  - name: small
    labels: {example.com/version: 1.10, disk: [ssd, hdd], gpu: [], note: ""}
    capacity: {cpu: "2"}
    nodePools: [a]
    offerings:
      - labels: &zone {zone: z1}
        price: 0.03
      - labels: {<<: *zone, spot: true}
        price: 0
        available: false
  - {name: small, nodePools: [b]}
  - name: large
    unknownLabels: [arch]
    openLabels: [{key: rack, operator: Gt, values: [1]}]
---
`

var sample = &catalog.File{InstanceTypes: []catalog.InstanceType{
	{
		Name:      "small",
		Labels:    catalog.Labels{"example.com/version": {"1.10"}, "disk": {"ssd", "hdd"}, "gpu": {}, "note": {""}},
		Capacity:  map[string]string{"cpu": "2"},
		NodePools: []string{"a"},
		Offerings: []catalog.Offering{
			{Labels: catalog.Labels{"zone": {"z1"}}, Price: 0.03, Available: true},
			{Labels: catalog.Labels{"zone": {"z1"}, "spot": {"true"}}},
		},
	},
	{Name: "small", NodePools: []string{"b"}},
	{
		Name:          "large",
		UnknownLabels: []string{"arch"},
		OpenLabels:    []catalog.Requirement{{Key: "rack", Operator: "Gt", Values: []string{"1"}}},
	},
}}

func TestReadsEverySpellingAlike(t *testing.T) {
	g := gomega.NewWithT(t)
	var written strings.Builder
	g.Expect(sample.Write(&written)).To(gomega.Succeed())
	for name, text := range map[string]string{"JSON": asJSON, "YAML": asYAML, "written": written.String()} {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		var packed strings.Builder
		w := gzip.NewWriter(&packed)
		_, err = io.WriteString(w, text)
		g.Expect(errors.Join(err, w.Close())).To(gomega.Succeed())
		for variant, text := range map[string]string{
			"plain": text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "BOM": "\ufeff" + text,
			"UTF-16": utf16, "gzip": packed.String(),
		} {
			g.Expect(catalog.Read("c", strings.NewReader(text))).To(gomega.Equal(sample), "%s, %s", name, variant)
		}
	}
}

func TestStoredCatalogsOpenWhole(t *testing.T) {
	g := gomega.NewWithT(t)
	zone := catalog.Labels{"zone": {"z1"}}
	first := catalog.InstanceType{
		Name: "1.10",
		Labels: catalog.Labels{
			"version": {"1.10"}, "y": {"no"}, "on": {"010"}, "day": {"2026-01-01"}, "big": {"1e3"}, "none": {},
		},
		Capacity: map[string]string{"cpu": "0.50", "memory": "8Gi"},
		Offerings: []catalog.Offering{
			{Labels: zone, Price: 1000},
			{Labels: zone, Price: 0.5},
			{Labels: catalog.Labels{"zone": {"z1"}, "rack": {"r1"}}, Price: 2, Available: true},
		},
	}
	second := catalog.InstanceType{Name: "second", Labels: first.Labels, Capacity: first.Capacity}
	g.Expect(catalog.ReadFile("testdata/stored.yaml")).To(
		gomega.Equal(&catalog.File{InstanceTypes: []catalog.InstanceType{first, second}}))
	g.Expect(catalog.ReadFile("testdata/stored.json")).To(
		gomega.Equal(&catalog.File{InstanceTypes: []catalog.InstanceType{{
			Name:      "a/b\U0001F600",
			Labels:    catalog.Labels{"version": {"1.10"}, "spot": {"true"}, "disk": {"ssd", ""}},
			Capacity:  map[string]string{"cpu": "5e-1"},
			NodePools: []string{"p"},
			Offerings: []catalog.Offering{{Price: 0.01}},
		}}}))
}

func offering(fields string) string {
	return "instanceTypes:\n- name: a\n  offerings:\n  - {" + fields + "}"
}

// faults pairs a file with its error.
var faults = [][2]string{
	{"", "c:1: the file is empty; a catalog has a list of instanceTypes"},
	{"[]", "c:1:1: the file must hold an object, with keys and values"},
	{"{}", `c:1:1: a catalog needs "instanceTypes"`},
	{
		"{\"instanceTypes\": [{\"name\": \"\\/\"},\n  {\"name\": \"a\", \"lables\": {}}]}",
		`c:2:17: unknown field "lables" in an instance type; did you mean "labels"?`,
	},
	{
		"{\"instanceTypes\": [\n{\"name\": \"a\"}\n{\"name\": \"b\"}]}",
		"c:3: invalid JSON: invalid character '{' after array element",
	},
	{"{\"instanceTypes\": [{\"name\": \"a\",\n\"name\": \"b\"}]}", `c:2:1: "name" repeats the key on line 1`},
	{"instanceTypes:\n- name: a\n  name: b", `c:3:3: "name" repeats the key on line 2`},
	{"instanceTypes:\n- name: a\n\tlabels: {}", "c:3: invalid YAML: found a tab character that violates indentation"},
	{"instanceTypes: []\n---\ninstanceTypes: []", "c:3: a second document; the file holds one"},
	{
		"instanceTypes:\n- name: a\n- {name: a, nodePools: [p]}",
		`c:3:3: instance type "a" is already on line 2; to repeat a name, give each entry its own nodePools`,
	},
	{
		"instanceTypes:\n- name: ''\n- labels: {k: }",
		"c:2:3: name is empty\nc:3:12: a label's value must be a string, not null\n" +
			"c:3:3: an instance type needs \"name\"",
	},
	{
		"instanceTypes:\n- {name: a, nodePools: []}",
		"c:2:13: nodePools is empty; leave it out to offer the type in every pool",
	},
	{
		"instanceTypes:\n- {name: a, capacity: {x: 2E6024865272343}}",
		`c:2:24: capacity "x" must be a quantity from 0 up, such as 2 or 8Gi, not "2E6024865272343"`,
	},
	{
		offering("price: 1, labels: {k: 'spot '}"),
		`c:4:25: a label's value has space around it, so nothing would match it: "spot "`,
	},
	{
		offering("price: 1, openLabels: [{key: k, operator: In}]"),
		`c:4:29: an open label's operator must be one of [Exists NotIn Gt Gte Lt Lte], not "In"`,
	},
	{offering("price: null"), `c:4:5: an offering needs "price"`},
	{offering("price: ''"), `c:4:6: price must be a number from 0 up, such as 0.096, not ""`},
	{offering("price: -1"), `c:4:6: price must be a number from 0 up, such as 0.096, not "-1"`},
	{offering("price: .nan"), `c:4:6: price must be a number from 0 up, such as 0.096, not ".nan"`},
	{offering("price: '0,5'"), `c:4:6: price must be a number from 0 up, such as 0.096, not "0,5"`},
	{offering("price: 1, available: 1"), `c:4:16: available must be true or false, not "1"`},
}

func TestErrorsHaveAPositionAndACause(t *testing.T) {
	for _, fault := range faults {
		t.Run("", func(t *testing.T) {
			_, err := catalog.Read("c", strings.NewReader(fault[0]))
			gomega.NewWithT(t).Expect(err).To(gomega.MatchError(fault[1]))
		})
	}
}

// FuzzRead wants a placed error, or a catalog that reads the same once it has been written.
func FuzzRead(f *testing.F) {
	f.Add(asJSON)
	f.Add(asYAML)
	for _, fault := range faults {
		f.Add(fault[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		g := gomega.NewWithT(t)
		file, err := catalog.Read("c", strings.NewReader(text))
		if err != nil {
			g.Expect(err.Error()).To(gomega.MatchRegexp(`^(c:\d+|reading c|c, unpacked)`))
			return
		}
		var first, second bytes.Buffer
		g.Expect(file.Write(&first)).To(gomega.Succeed())
		again, err := catalog.Read("c", bytes.NewReader(first.Bytes()))
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(again.Write(&second)).To(gomega.Succeed())
		g.Expect(second.String()).To(gomega.Equal(first.String()))
	})
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte(" "), len(p))), nil }

func TestLimits(t *testing.T) {
	g := gomega.NewWithT(t)
	for want, r := range map[string]io.Reader{
		"the limit is 32 MiB":         spaces{},
		"aliases expand to is 32 MiB": strings.NewReader("&loop {<<: *loop}"),
		"too many problems":           strings.NewReader("instanceTypes:\n" + strings.Repeat("- {}\n", 1000)),
	} {
		_, err := catalog.Read("c", r)
		g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring(want)))
		g.Expect(strings.Count(err.Error(), "\n")).To(gomega.BeNumerically("<=", 20))
	}
}

func TestWriteIsAllOrNothing(t *testing.T) {
	g := gomega.NewWithT(t)
	var out strings.Builder
	types := []catalog.InstanceType{{Name: "a"}, {Name: "b", Offerings: []catalog.Offering{{Price: math.NaN()}}}}
	g.Expect((&catalog.File{InstanceTypes: types}).Write(&out)).NotTo(gomega.Succeed())
	g.Expect(out.String()).To(gomega.BeEmpty())
}

func TestAvailableDefaultsUnderEncodingJSON(t *testing.T) {
	g := gomega.NewWithT(t)
	var offerings []catalog.Offering
	g.Expect(json.Unmarshal([]byte(`[{"price": 1}, {"price": 2, "available": false}]`), &offerings)).To(
		gomega.Succeed())
	g.Expect(offerings).To(gomega.Equal([]catalog.Offering{{Price: 1, Available: true}, {Price: 2}}))
}
