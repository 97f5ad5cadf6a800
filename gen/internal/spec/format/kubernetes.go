package format

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/text"
)

const (
	subdomain    = dnsLabel + `(\.` + dnsLabel + `)*`
	labelName    = `[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?`
	caselessPart = `[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?`
)

// kubernetesFormats are the values of +k8s:format. They use no CEL, so they fit lists of any length.
var kubernetesFormats = map[string]Format{
	"k8s-short-name":         {MaxLength: 63, Patterns: []string{whole(dnsLabel)}},
	"k8s-long-name":          {MaxLength: 253, Patterns: []string{whole(subdomain)}},
	"k8s-long-name-caseless": {MaxLength: 253, Patterns: []string{whole(caselessPart + `(\.` + caselessPart + `)*`)}},
	"k8s-label-value":        LabelValue(),
	"k8s-label-key": {
		MaxLength: 253 + 1 + 63,
		Patterns:  []string{whole(optionalPrefix + labelName), `^[^/]{0,253}(/|$)`},
	},
	"k8s-prefixed-label-key": {
		MaxLength: 253 + 1 + 63,
		Patterns:  []string{whole(subdomain + "/" + labelName), `^[^/]{0,253}/`},
	},
	// With "requests." in front, such a name must still be a label key.
	"k8s-extended-resource-name": {MaxLength: 244 + 1 + 63, Patterns: []string{
		whole(subdomain + "/" + labelName), `^[^/]{0,244}/`,
		notStartingWith("requests."), notEndingWith("kubernetes.io") + "/",
	}},
	"k8s-resource-fully-qualified-name": {
		MaxLength: 63 + 1 + 32,
		Patterns:  []string{whole(subdomain + `/[A-Za-z_][A-Za-z0-9_]{0,31}`), `^[^/]{0,63}/`},
	},
	"k8s-resource-pool-name": {MaxLength: 253, Patterns: []string{whole(dnsLabel + `([./]` + dnsLabel + `)*`)}},
	// Anything without / and %, but for . and ..
	"k8s-path-segment-name": {Patterns: []string{`^(\.?[^/%.][^/%]*|\.\.[^/%]+)?$`}},
	"k8s-uuid":              {MaxLength: 36, Patterns: []string{`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`}},
	"k8s-ip":                {MaxLength: 45, Patterns: []string{ipAddress()}},
}

// Kubernetes returns the format that a value of +k8s:format names.
func Kubernetes(name string) (Format, error) {
	if f, ok := kubernetesFormats[name]; ok {
		return f, nil
	}
	names := slices.Sorted(maps.Keys(kubernetesFormats))
	if near, ok := text.Nearest(name, names); ok {
		return Format{}, fmt.Errorf("unknown format %q; did you mean %s?", name, near)
	}
	return Format{}, fmt.Errorf("unknown format %q; the formats are %s", name, strings.Join(names, ", "))
}

// notStartingWith matches a string that differs from word in one of its first characters: ^([^a]|a[^b]) for ab.
func notStartingWith(word string) string {
	var branches []string
	for i := range len(word) {
		branches = append(branches, regexp.QuoteMeta(word[:i])+"[^"+word[i:i+1]+"]")
	}
	return "^" + anyOf(branches...)
}

// notEndingWith matches up to each place that word does not lead up to: ((^|[^a])b|(^|[^b])) for ab.
func notEndingWith(word string) string {
	var branches []string
	for i := range len(word) {
		branches = append(branches, "(^|[^"+word[i:i+1]+"])"+regexp.QuoteMeta(word[i+1:]))
	}
	return anyOf(branches...)
}

// ipAddress matches IPv4 and IPv6 addresses. An octet may have leading zeros within its three digits.
func ipAddress() string {
	const octet = `(25[0-5]|2[0-4][0-9]|[01]?[0-9]{1,2})`
	return whole(anyOf(ipv4(octet), ipv6(octet)))
}
