package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// samples gives the strings for the paths with an ending. Karpenter can use the
// usual ones, and writes them back as they are. Of the odd ones it refuses most.
var samples = []struct {
	endings    string
	usual, odd []string
}{
	{".price", []string{"0", "0.109", "12"}, []string{"-1", "+1", ".5", "1e3", ""}},
	{".priceAdjustment", []string{"+0.5", "-.5", "+150%", "-99.9%", "-100%"},
		[]string{"10%", "-101%", "-.5%", "+", "+1.", ""}},
	{".expireAfter .consolidateAfter", []string{"Never", "0s", "720h", "30m1h", "876000h"},
		[]string{"1hr", "1d", "1.5h", "-1s", "1ms", "never", ""}},
	{".terminationGracePeriod", []string{"30s", "24h0m0s"}, []string{"Never", "1hr", "1.5h", ""}},
	{".duration", []string{"23h55m0s", "10m0s"}, []string{"30s", "30m1h", "1h0m1s", "Never"}},
	{".schedule", []string{"@daily", "0 9 * * mon-fri", "*/15 0-6 1,15 jan *"},
		[]string{"@every 1h", "* * * *", "@Daily", ""}},
	{".budgets[*].nodes", []string{"0", "10%", "100%", "5000"}, []string{"101%", "-1", "1.5", ""}},
	{".requirements[*].key", []string{"team", "kubernetes.io/arch", "karpenter.sh/capacity-type",
		"karpenter.k8s.aws/instance-cpu"}, oddKeys},
	{".labels{key}", []string{"team", "example.com/tier", "karpenter.sh/capacity-type"}, oddKeys},
	{".key .annotations{key}", []string{"dedicated", "example.com/gpu"}, oddKeys},
	{"{key}", []string{"nodes", "nvidia.com/gpu", "hugepages-2Mi", "memory"},
		[]string{"cpu", "pods", "ephemeral-storage"}},
	{".values[*] .labels[*] .value", []string{"4", "16", "m5.large"},
		[]string{"", "-1", "not valid", "9223372036854775808", strings.Repeat("x", 64)}},
	{".capacity[*] .allocatable[*] .requests[*] .limits[*] .resources[*]", []string{"0", "1", "500m", "1536Mi", "1e3"},
		[]string{"1GB", "1K", "one", ""}},
	{"Time .timeAdded", []string{"2026-01-02T03:04:05Z"}, []string{"2026-01-02", "2026-13-02T03:04:05Z"}},
	{".conditions[*].type", []string{"Ready", "Launched", "example.com/Custom"}, []string{"not ready", ""}},
	{".reason", []string{"Ready", "Some_Reason"}, []string{"", "two words", "1st"}},
	{"", []string{"default", "a.b"}, []string{"", "a/b"}},
}

var oddKeys = []string{
	"", "a b", "/a", "A.com/a", "a/b/c", "kubernetes.io/hostname", "karpenter.sh/nodepool", "karpenter.sh/other",
	"a.karpenter.sh/other", "notkarpenter.sh/other", "karpenter.sh",
}

// generator draws objects from a schema. It knows nothing of the CEL rules, so many are not admitted.
type generator struct {
	*rand.Rand
	// oddOneIn is how rare odd values are, or 0 for none.
	oddOneIn int
}

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

func (g generator) odd() bool { return g.oddOneIn > 0 && g.IntN(g.oddOneIn) == 0 }

func (g generator) object(d definition) request.Object {
	object := request.Object{
		"apiVersion": d.crd.Spec.Group + "/" + d.crd.Spec.Versions[0].Name,
		"kind":       d.crd.Spec.Names.Kind,
		"metadata":   map[string]any{"name": "random"},
	}
	for _, name := range []string{"spec", "status"} {
		object[name] = g.value("."+name, new(d.schema().Properties[name]))
	}
	return object
}

func (g generator) value(path string, s *apiextv1.JSONSchemaProps) any {
	switch {
	case len(s.Enum) > 0 && !g.odd():
		var value string
		return *must(&value, json.Unmarshal(pick(g, s.Enum).Raw, &value))
	case s.Type == "integer" && g.odd():
		return pick(g, []int64{-1, 0, 51, 101, 10001})
	case s.Type == "integer":
		return int64(1 + g.IntN(2))
	case s.Type == "array":
		items := []any{}
		for range pick(g, []int{1, 1, 1, 2}) {
			if !g.odd() {
				items = append(items, g.value(path+"[*]", s.Items.Schema))
			}
		}
		return items
	case s.AdditionalProperties != nil:
		entries := map[string]any{}
		for range 1 + g.IntN(2) {
			entries[g.text(path+"{key}")] = g.value(path+"[*]", s.AdditionalProperties.Schema)
		}
		return entries
	case s.Type == "object":
		fields := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
			if slices.Contains(s.Required, name) && !g.odd() || g.IntN(5) < 3 {
				fields[name] = g.value(path+"."+name, new(s.Properties[name]))
			}
		}
		return fields
	default:
		return g.text(path)
	}
}

func (g generator) text(path string) string {
	for _, s := range samples {
		endsPath := func(ending string) bool { return strings.HasSuffix(path, ending) }
		if !slices.ContainsFunc(strings.Split(s.endings, " "), endsPath) {
			continue
		}
		if g.odd() {
			return pick(g, s.odd)
		}
		return pick(g, s.usual)
	}
	panic(fmt.Sprint("no sample for ", path))
}
