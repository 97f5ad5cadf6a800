package admitted

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdsmith/crdsmith/gen/internal/schema/automata"
)

// DatePattern matches the dates of the calendar, as YYYY-MM-DD. It has no anchors.
const DatePattern = `(?:[0-9]{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])` +
	`|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)` +
	`|(?:[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)-02-29)`

// formats brackets each format that the apiserver enforces between two patterns.
// A missing lower pattern means that the upper one is exact.
var formats = map[string]struct{ upper, lower string }{
	"date": {upper: `^` + DatePattern + `$`},
	// The server lowers the case, takes any character for the decimal point, and stops at a second T.
	"datetime": {upper: `^` + DatePattern + `[Tt](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:[^Tt\n][0-9]+)?` +
		`(?:[Zz]|[+-][0-9]{2}:[0-9]{2})(?:[Tt](?s:.*))?$`},
	"byte":         {upper: `^(?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}(?:==|[A-Za-z0-9+/]=|[A-Za-z0-9+/]{2})$`},
	"uuid":         {upper: strfmt.UUIDPattern},
	"uuid3":        {upper: strfmt.UUID3Pattern},
	"uuid4":        {upper: strfmt.UUID4Pattern},
	"uuid5":        {upper: strfmt.UUID5Pattern},
	"bsonobjectid": {upper: `^[0-9a-fA-F]{24}$`},
	"hexcolor":     {upper: `^#?(?:[0-9a-fA-F]{3}){1,2}$`},
	"duration":     {`^[+-]?0$|[0-9]\.?\s*[A-Za-zµμ]`, `^(?:[0-9]{1,18}(?:ns|us|ms|s|m|h|d|w))+$`},
	"uri":          {`[:/*]`, `^https://[a-z]+\.[a-z]+(?:/[a-z0-9]*)*$`},
	"email":        {`@`, `^[a-z]+@[a-z]+\.[a-z]+$`},
	"hostname":     {`.`, `^[a-z]{1,20}(?:\.[a-z]{2,20})?$`},
	"ipv4":         {`^[0-9a-fA-F:]*(?:\.[0-9]+){3}$`, `^[1-9][0-9]?(?:\.[1-9]?[0-9]){3}$`},
	"ipv6":         {`^[0-9a-fA-F]*:[0-9a-fA-F:.]+$`, `^(?:[0-9a-f]{1,4})?::[0-9a-f]{1,4}$`},
	"cidr":         {`^[0-9a-fA-F:.]+/[0-9]+$`, `^[1-9][0-9]?(?:\.[1-9]?[0-9]){3}/[12]?[0-9]$`},
	"mac":          {`^[0-9a-fA-F:.-]{12,}$`, `^[0-9a-f]{2}(?::[0-9a-f]{2}){5}$`},
	"isbn":         {`[0-9]`, `^(?:0321751043|9780321751041)$`},
	"isbn10":       {`[0-9]`, `^0321751043$`},
	"isbn13":       {`[0-9]`, `^9780321751041$`},
	"creditcard":   {`[0-9]`, `^4111111111111111$`},
	"ssn":          {`[0-9]`, `^[0-9]{3}-[0-9]{2}-[0-9]{4}$`},
	"rgbcolor":     {`^rgb\(`, `^rgb\([0-9],[0-9],[0-9]\)$`},
	// Servers without release.NameFormats ignore these two.
	"k8sshortname": {``, `^[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?$`},
	"k8slongname":  {``, `^[a-z0-9]{1,63}(?:[-.][a-z0-9]{1,63})?$`},
}

// FormatNames returns the formats of strings that some server enforces, as people write them.
func FormatNames() (names []string) {
	dashed := map[string]string{
		"datetime": "date-time", "k8sshortname": "k8s-short-name", "k8slongname": "k8s-long-name",
	}
	for _, name := range slices.Sorted(maps.Keys(formats)) {
		names = append(names, cmp.Or(dashed[name], name))
	}
	return names
}

// FormatPattern returns a pattern that matches every string that the apiserver admits under a format, and for
// some formats more. It is empty if the format admits all.
func FormatPattern(name string) string { return formats[strings.ReplaceAll(name, "-", "")].upper }

// stringsOfFormat returns the strings that the apiserver admits under a format. It ignores a
// format that it does not know, which therefore admits all.
func stringsOfFormat(name string) Strings {
	format, enforced := formats[strings.ReplaceAll(name, "-", "")]
	switch {
	case !enforced:
		return allStrings()
	case format.lower == "":
		return Exactly(automata.MustRegexp(format.upper))
	}
	return Strings{Upper: automata.MustRegexp(format.upper), Lower: automata.MustRegexp(format.lower)}
}
