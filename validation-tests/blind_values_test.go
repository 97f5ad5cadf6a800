package validation_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The parts of the seeds: the valid objects that the blind test starts from.
const (
	seedTime       = `"2024-05-06T07:08:09Z"`
	seedTaints     = `[{key: a, value: b, effect: NoSchedule, timeAdded: ` + seedTime + `}]`
	seedClass      = `{group: example.com, kind: NodeClass, name: default}`
	seedNode       = `nodeClassRef: ` + seedClass + `, requirements: []`
	seedPool       = `template: {spec: {` + seedNode + `}}`
	seedConditions = `conditions: [{type: Ready, status: "True", reason: Ready, message: ok, observedGeneration: 30, ` +
		`lastTransitionTime: ` + seedTime + `}]`
)

// Between them, a kind's seeds must have each of its fields. A field is probed in the first seed that has it.
// Seeds are small, since the server's time goes with an object's size.
var (
	nodeSeeds = []string{
		seedNode,
		seedNode + `, terminationGracePeriod: 1h, expireAfter: 2h`,
		seedNode + `, taints: ` + seedTaints,
		seedNode + `, startupTaints: ` + seedTaints,
		`nodeClassRef: ` + seedClass + `, requirements: [{key: a, operator: In, values: ["1"], minValues: 1}]`,
	}
	claimSeeds = slices.Concat(
		within(`spec: {%s}`, nodeSeeds...),
		within(`spec: {`+seedNode+`, %s}`, `resources: {requests: {cpu: 30}}`),
		within(`spec: {`+seedNode+`}, status: {%s}`,
			`nodeName: a, providerID: a, imageID: a`, `lastPodEventTime: `+seedTime,
			`capacity: {cpu: 30}`, `allocatable: {cpu: 30}`, seedConditions),
	)
	poolSeeds = slices.Concat(
		within(`spec: {template: {spec: {%s}}}`, nodeSeeds...),
		within(`spec: {template: {spec: {`+seedNode+`}, metadata: {%s}}}`, `labels: {a: b}`, `annotations: {a: b}`),
		within(`spec: {`+seedPool+`, %s}`,
			`replicas: 30`, `weight: 30`, `limits: {cpu: 30}`,
			`disruption: {consolidateAfter: 1h, consolidationPolicy: WhenEmpty}`,
			`disruption: {budgets: [{nodes: "1", reasons: [Empty]}]}`,
			`disruption: {budgets: [{schedule: "@daily", duration: 1h}]}`),
		within(`spec: {`+seedPool+`}, status: {%s}`,
			`nodes: 30, nodeClassObservedGeneration: 30`, `resources: {cpu: 30}`, seedConditions),
	)
	overlaySeeds = slices.Concat(
		within(`spec: {requirements: [], %s}`,
			`price: "1", weight: 30`, `priceAdjustment: "+1", resolutionPolicy: Stack`, `capacity: {a.io/gpu: 30}`),
		within(`spec: {requirements: [%s]}`, `{key: a, operator: In, values: ["1"]}`),
		within(`spec: {requirements: []}, status: {%s}`,
			`matchedNodePools: 30, matchedInstanceTypes: 30, matchedOfferings: 30`, seedConditions),
	)
)

func within(frame string, parts ...string) []string {
	seeds := make([]string, len(parts))
	for i, part := range parts {
		seeds[i] = fmt.Sprintf(frame, part)
	}
	return seeds
}

// everyType goes to every node. These and the values below are JSON text, so that a number keeps its spelling.
var everyType = strings.Fields(`null true 0 1 1.5 1.0000000001 "" "a" [] [null] ["a"] [[]] {} {"a":null} {"a":"a"}`)

// oddNumbers go to each node that takes a number.
var oddNumbers = strings.Fields(`-1 -0 -0.0 1.0 1e0 1e2 1.0000000000000002 0.9999999999999999 -1.0000000001 1e-320
	30.000000000000004 29.999999999999996 2147483647 2147483648 -2147483649 2147483646.5 4294967296.5
	9007199254740993 9007199254740992.0 9223372036854775807 9223372036854775808 -9223372036854775808 1e19 1e308`)

// oddStrings go to each node that takes free text.
var oddStrings = quoted(
	" ", "\x00", "a\n", "é\u2028<", "null", "Never", "0", "-1", "+1", "1.5", "1e3", "0x10", "١", "99999999999999999999",
	"1h", "0s", "1.5h", "-1h", "1d", "1h\n", "60m", "1999999h", "2562048h", "1999999h1999999h",
	"1.5Gi", "1e1.5", "1e999", "1000E", "999E", "0.0000000001", "9999999Ei", ".", "1K", strings.Repeat("9", 64),
	"2562047h47m16s", "2562047h47m17s", "100e9998", "1000e9999", "1.5E+999",
)

// oddTimes go to each node whose seed is a time.
var oddTimes = quoted(
	"2024-05-06t07:08:09z", "2024-05-06T07:08:09", "2024-05-06", "2024-05-06 07:08:09Z", "2024-05-06T07:08:09Z\n",
	"2024-05-06T07:08:09.5Z", "2024-05-06T07:08:09,5Z", "2024-05-06T07:08:09x5Z", "2024-05-06T07:08:09.0123456789012Z",
	"2024-05-06T07:08:09+02:00", "2024-05-06T07:08:09-00:00", "2024-05-06T07:08:09+24:00", "2024-05-06T07:08:09+99:99",
	"2024-05-06T24:00:00Z", "2016-12-31T23:59:60Z", "2023-02-29T00:00:00Z", "2024-05-06T07:08:09ZT",
	"0000-01-01T00:00:00Z", "0001-01-01T00:00:00Z", "0001-01-01T01:00:00+01:00", "1000-01-01T00:00:00+23:59",
	"1970-01-01T00:00:00Z", "8999-12-31T23:59:59-23:59", "9999-12-31T23:59:59Z", "9999-12-31T23:59:59-01:00",
	"0001-01-01T00:00:00.5Z", "0001-01-01T00:00:01Z", "0002-01-01T00:00:00+23:59", "9998-12-31T23:59:59-23:59",
)

// oddKeys are given to every map.
var oddKeys = []string{"", " ", "a.b/c", "a__b__c", "\x00", "é", strings.Repeat("k", 400)}

func quoted(texts ...string) []string {
	values := make([]string, len(texts))
	for i, text := range texts {
		encoded, _ := json.Marshal(text) // any string can be encoded
		values[i] = string(encoded)
	}
	return values
}

// justAbove returns the next float after a seed's number, which is within the field's bounds if the number is.
func justAbove(number float64) string {
	return strconv.FormatFloat(math.Nextafter(number, math.Inf(1)), 'f', -1, 64)
}
