package install

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// grammar has the ways to write an expression of each type. <T> stands for an expression of type T, and
// <v:T> declares a variable of type T for the rest of the text. A way without either is a leaf.
var grammar = map[string][]string{
	"bool": {
		"true", "self.flag", "has(self.short)", "has(self.namespace)", "has(self.__namespace__)", "has(self.`short`)",
		"self == oldSelf", "!(<bool>)", "(<bool> && <bool>)", "(<bool> || <bool>)", "(<bool> ? <bool> : <bool>)",
		"(has(self.long) == <bool>)", "(<string> == <string>)", "(<string> != <string>)", "(<string> < <string>)",
		"(<int> == <int>)", "(<int> <= <int>)", "(<int> < 1.5)", "(<list> == <list>)", "(<map> != <map>)",
		"(<item> == <item>)", "(<bytes> == <bytes>)", "(<dyn> == <string>)", "(<string> in <list>)",
		"(<string> in <map>)", "<string>.contains(<string>)", "<string>.startsWith(<string>)",
		"<string>.endsWith(<string>)", "<string>.matches('^[a-z]+(-[a-z]+)*$')", "<string>.matches(<string>)",
		"<string>.matches('(')", "matches(<string>, '^a+$')", "<dyn>.matches('^[0-9]+%$')", "(type(<dyn>) == int)",
		"<list>.all(<v:string>, <bool>)", "<list>.exists(<v:string>, <bool>)", "<list>.exists_one(<v:string>, <bool>)",
		"<list>.existsOne(<v:string>, <bool>)", "<map>.all(<v:string>, <bool>)", "<items>.all(<v:item>, <bool>)",
		"<items>.exists(<v:item>, <bool>)", "<ints>.all(<v:int>, <bool>)", "<list>.all(<v:int>, <v:string>, <bool>)",
		"<map>.exists(<v:string>, <v:string>, <bool>)", "<list>.isSorted()", "<list>.includes(<string>)",
		"sets.contains(<list>, <list>)", "sets.intersects(<list>, <list>)", "sets.equivalent(<ints>, <ints>)",
		"<optional>.hasValue()", "(<optional> == <optional>)", "(self.?count == optional.of(<int>))",
		"(type(<optional>) == optional_type)", "<optional>.optMap(<v:string>, <bool>).orValue(true)",
		"isQuantity(<string>)", "(<quantity> == <quantity>)", "(<quantity> != <quantity>)", "<quantity>.isInteger()",
		"<quantity>.isLessThan(<quantity>)", "isURL(<string>)", "(url(<string>) == url(<string>))",
		"isIP(<string>)", "(ip(<string>) == ip(<string>))", "ip(<string>).isLoopback()", "ip.isCanonical(<string>)",
		"cidr(<string>).containsIP(<string>)", "cidr(<string>).containsCIDR(<string>)", "isCIDR(<string>)",
		"isSemver(<string>)", "(semver(<string>) == semver(<string>))", "format.named(<string>).hasValue()",
		"format.dns1123Label().validate(<string>).hasValue()", "(<duration> < <duration>)",
		"(<duration> == <duration>)", "(<time> > <time>)", "(<bool> == <bool>)",
	},
	"string": {
		"''", "'a'", "'a longer piece of text'", "self.short", "self.long", "self.word", "oldSelf.short", "self.kind",
		"self.metadata.name", "self.metadata.generateName", "self.namespace", "self.__namespace__",
		"(<string> + <string>)", "(<bool> ? <string> : <string>)", "<list>[<int>]", "<map>[<string>]", "<map>.key",
		"<item>.name", "<item>.note", "<string>.lowerAscii()", "<string>.trim()", "<string>.substring(<int>)",
		"<string>.charAt(<int>)", "<string>.replace(<string>, <string>)", "<string>.find('[0-9]+')",
		"<string>.reverse()", "strings.quote(<string>)", "<list>.join(<string>)", "<list>.join()", "<list>.max()",
		"string(<int>)", "string(<bytes>)", "string(<dyn>)", "string(<string>)", "<optional>.orValue(<string>)",
		"<optional>.value()", "'%s: %d'.format([<string>, <int>])", "'%d'.format([<string>])",
		"'%s %s'.format([<string>])", "url(<string>).getHost()",
	},
	"int": {
		"0", "3", "self.count", "size(<string>)", "<list>.size()", "size(<map>)", "size(<items>)", "(<int> + <int>)",
		"(<int> % <int>)", "int(<string>)", "<ints>[<int>]", "<ints>.sum()", "<item>.port",
		"<list>.indexOf(<string>)", "<string>.indexOf(<string>)", "<quantity>.compareTo(<quantity>)",
		"<quantity>.asInteger()", "sign(<quantity>)", "<time>.getFullYear()", "ip(<string>).family()",
		"semver(<string>).major()",
	},
	"list": {
		"self.list", "oldSelf.list", "['a', 'bb']", "[]",
		"[<string>, <string>]", "[?<optional>]", "(<list> + <list>)",
		"(<bool> ? <list> : <list>)", "<string>.split(<string>)", "<string>.split(',', 4)", "<string>.findAll('a+')",
		"<list>.filter(<v:string>, <bool>)", "<list>.map(<v:string>, <string>)", "<items>.map(<v:item>, <string>)",
		"<map>.map(<v:string>, <bool>, <string>)", "<list>.transformList(<v:int>, <v:string>, <string>)", "<item>.tags",
		"self.?list.orValue(<list>)", "optional.unwrap([<optional>])", "[<optional>].unwrapOpt()", "<list>.distinct()",
		"<list>.sort()", "<list>.slice(0, 2)", "[<list>, <list>].flatten()",
	},
	"ints":  {"self.ints", "[1, 2]", "[<int>]", "<list>.map(<v:string>, <int>)", "lists.range(8)"},
	"items": {"self.items", "oldSelf.items", "<items>.filter(<v:item>, <bool>)", "[<item>]"},
	"item":  {"self.item", "oldSelf.item", "<items>[<int>]"},
	"map": {
		"self.labels", "oldSelf.labels", "{}", "{'key': 'a'}", "{<string>: <string>}",
		"<map>.transformMap(<v:string>, <v:string>, <string>)",
	},
	"optional": {
		"self.?short", "self.?long", "optional.of(<string>)", "optional.ofNonZeroValue(<string>)", "<item>.?name",
		"<list>[?<int>]", "<map>[?<string>]", "<optional>.or(<optional>)", "<list>.first()", "<list>.last()",
		"<optional>.optMap(<v:string>, <string>)", "<optional>.optFlatMap(<v:string>, <optional>)", "optional.none()",
	},
	"dyn":      {"self.port", "dyn(<string>)", "dyn(<int>)"},
	"bytes":    {"self.data", "b'ab'", "bytes(<string>)"},
	"quantity": {"quantity('1Gi')", "quantity(<string>)", "<quantity>.add(<int>)"},
	"duration": {
		"self.wait", "duration('1h')", "duration('1hr')", "duration(<string>)", "duration(<int>)", "(<time> - <time>)",
	},
	"time": {"self.at", "timestamp(<string>)", "timestamp(<int>)", "(<time> + <duration>)"},
}

var placeholder = regexp.MustCompile(`<(v:)?([a-z]+)>`)

// variable is one that a loop declares.
type variable struct{ name, sort string }

// randomExpression returns CEL of a type of the grammar, nested at most depth deep.
func randomExpression(random *rand.Rand, sort string, depth int, scope []variable) string {
	if random.IntN(60) == 0 {
		sort = pick(random, "string", "int", "dyn") // a slip of the author's
	}
	for _, v := range slices.Backward(scope) {
		if v.sort == sort && random.IntN(2) == 0 {
			return v.name
		}
	}
	ways := grammar[sort]
	if depth == 0 || sort != "bool" && random.IntN(3) == 0 {
		ways = slices.DeleteFunc(slices.Clone(ways), placeholder.MatchString)
	}
	return placeholder.ReplaceAllStringFunc(pick(random, ways...), func(text string) string {
		parts := placeholder.FindStringSubmatch(text)
		if parts[1] == "" {
			return randomExpression(random, parts[2], depth-1, scope)
		}
		declared := variable{fmt.Sprint("v", len(scope)), parts[2]}
		scope = append(slices.Clip(scope), declared)
		return declared.name
	})
}

// randomFields returns the properties that the grammar reads. Each <keyword> gets a bound, or now and then none.
func randomFields(random *rand.Rand) string {
	const item = `{type: object, properties: {name: {<maxLength> type: string}, note: {<maxLength> type: string},
    port: {type: integer}, tags: {<maxItems> type: array, items: {<maxLength> type: string}}}}`
	const fields = `flag: {type: boolean}, count: {type: integer}, word: {type: string, enum: [left, right]},
    short: {type: string, maxLength: 12}, long: {<maxLength> type: string}, namespace: {<maxLength> type: string},
    port: {<maxLength> x-kubernetes-int-or-string: true}, data: {<maxLength> type: string, format: byte},
    wait: {type: string, format: duration}, at: {type: string, format: date-time},
    list: {<maxItems> type: array, items: {<maxLength> type: string}},
    ints: {<maxItems> type: array, items: {type: integer}},
    labels: {<maxProperties> type: object, additionalProperties: {<maxLength> type: string}},
    item: ` + item + `, items: {<maxItems> type: array, items: ` + item + `}`
	return regexp.MustCompile(`<\w+>`).ReplaceAllStringFunc(fields, func(keyword string) string {
		if random.IntN(8) == 0 {
			return ""
		}
		return fmt.Sprintf("%s: %d,", strings.Trim(keyword, "<>"), 1+random.IntN(pick(random, 8, 64, 300)))
	})
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }
