package catalog_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/crdsmith/crdsmith/overlay/catalog"
)

const asJSON = `{"instanceTypes": [
	{"name": "small", "labels": {"example.com\/version": "1.10", "disk": ["ssd", "hdd"], "gpu": [], "note": ""},
	 "capacity": {"cpu": 2}, "nodePools": ["a"],
	 "offerings": [{"labels": {"zone": "z\u0031"}, "price": 3e-2}, {"labels": {"zone": "z1", "spot": true}, "price": 0, "available": false}]},
	{"name": "small", "nodePools": ["b"], "labels": null},
	{"name": "large"}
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
	{Name: "large"},
}}

func TestReadsEverySpellingAlike(t *testing.T) {
	var written bytes.Buffer
	if err := sample.Write(&written); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"JSON": asJSON, "YAML": asYAML, "written": written.String()} {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for variant, text := range map[string]string{"plain": text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "BOM": "\ufeff" + text, "UTF-16": utf16} {
			got, err := catalog.Read("c", strings.NewReader(text))
			if diff := cmp.Diff(sample, got); err != nil || diff != "" {
				t.Errorf("%s, %s: %v\n%s", name, variant, err, diff)
			}
		}
	}
}

func TestErrorsHaveAPositionAndACause(t *testing.T) {
	offering := func(fields string) string { return "instanceTypes:\n- name: a\n  offerings:\n  - {" + fields + "}" }
	for _, tc := range [][2]string{
		{"", "c:1: the file is empty; a catalog has a list of instanceTypes"},
		{"[]", "c:1:1: a catalog must be an object, not a list"},
		{"{}", `c:1:1: a catalog needs "instanceTypes"`},
		{"{\"instanceTypes\": [\n  {\"name\": \"a\", \"lables\": {}}]}", `c:2:17: unknown field "lables" in an instance type; did you mean "labels"?`},
		{"{\"instanceTypes\": [\n{\"name\": \"a\"}\n{\"name\": \"b\"}]}", "c:3: invalid JSON: invalid character '{' after array element"},
		{"{\"instanceTypes\": [{\"name\": \"a\",\n\"name\": \"b\"}]}", `c:2:1: "name" is already set on line 1`},
		{"instanceTypes:\n- name: a\n\tlabels: {}", "c:2: invalid YAML: found a tab character that violates indentation"},
		{"instanceTypes: []\n---\ninstanceTypes: []", "c:3: a second document; a catalog is one list of instanceTypes"},
		{"instanceTypes:\n- name: a\n- {name: a, nodePools: [p]}", `c:3:3: instance type "a" is already on line 2; to repeat a name, give each entry its own nodePools`},
		{"instanceTypes:\n- name: ''\n- labels: {k: }", "c:2:9: name is empty\nc:3:15: a label's value must be a string, not null\nc:3:3: an instance type needs \"name\""},
		{"instanceTypes:\n- {name: a, nodePools: []}", "c:2:24: nodePools is empty; leave it out to offer the type in every pool"},
		{"instanceTypes:\n- {name: a, capacity: {x: 2E6024865272343}}", `c:2:27: capacity "x" must be a quantity from 0 up, such as 2 or 8Gi, not "2E6024865272343"`},
		{offering("price: 1, labels: {k: 'spot '}"), `c:4:28: a label's value has space around it, so nothing would match it: "spot "`},
		{offering("price: null"), `c:4:5: an offering needs "price"`},
		{offering("price: -1"), `c:4:13: price must be an unquoted number from 0 up, such as 0.096, not "-1"`},
		{offering("price: .nan"), `c:4:13: price must be an unquoted number from 0 up, such as 0.096, not ".nan"`},
		{offering("price: '0,5'"), `c:4:13: price must be an unquoted number from 0 up, such as 0.096, not "0,5"`},
		{offering("price: 1, available: 1"), `c:4:27: available must be true or false, not "1"`},
		{strings.Repeat("[", 99) + strings.Repeat("]", 99), "c:1: not a catalog: nested too deeply, or more than 4194304 values"},
	} {
		if _, err := catalog.Read("c", strings.NewReader(tc[0])); fmt.Sprint(err) != tc[1] {
			t.Errorf("%q:\n got %v\nwant %s", tc[0], err, tc[1])
		}
	}
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte(" "), len(p))), nil }

func TestLimits(t *testing.T) {
	for want, r := range map[string]io.Reader{
		"the limit is 32 MiB":  spaces{},
		"expands to more than": strings.NewReader("&loop {<<: *loop}"),
		"too many problems":    strings.NewReader("instanceTypes:\n" + strings.Repeat("- {}\n", 1000)),
	} {
		if _, err := catalog.Read("c", r); !strings.Contains(fmt.Sprint(err), want) || strings.Count(err.Error(), "\n") > 20 {
			t.Errorf("got %v, want a short error with %q", err, want)
		}
	}
}

func TestWriteIsAllOrNothing(t *testing.T) {
	var out bytes.Buffer
	f := &catalog.File{InstanceTypes: []catalog.InstanceType{{Name: "a"}, {Name: "b", Offerings: []catalog.Offering{{Price: math.NaN()}}}}}
	if err := f.Write(&out); err == nil || out.Len() > 0 {
		t.Errorf("wrote %q, error %v", out.String(), err)
	}
}

func TestIndexGivesEachPoolItsTypes(t *testing.T) {
	ix := sample.Index()
	for pool, want := range map[string]string{"a": "small:2 large:0 ", "b": "small:0 large:0 ", "c": "large:0 "} {
		got := ""
		for _, typ := range ix.Types(pool) {
			got += fmt.Sprintf("%s:%d ", ix.Entry(typ).Name, len(typ.Offerings))
		}
		if got != want {
			t.Errorf("pool %s has %q, want %q", pool, got, want)
		}
	}
	if offerings := ix.Types("a")[0].Offerings; offerings[0].Get("zone") != offerings[1].Get("zone") {
		t.Error("equal labels are not shared")
	}
}

func TestAvailableDefaultsUnderEncodingJSON(t *testing.T) {
	const text = `{"instanceTypes": [{"name": "a", "offerings": [{"price": 1}, {"price": 2, "available": false}]}]}`
	var file catalog.File
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		t.Fatal(err)
	}
	if got := file.InstanceTypes[0].Offerings; !got[0].Available || got[1].Available {
		t.Errorf("got %+v, want only the first offering available", got)
	}
}
