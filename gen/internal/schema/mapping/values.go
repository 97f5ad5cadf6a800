package mapping

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// pairValues plans two nodes that have no parts to pair.
func (s *scope) pairValues(r *Rule, older, newer *model.Node, m markers) {
	pos := m.pos(older)
	areAlike := describeType(older) == describeType(newer)
	canMap := older.IsLeaf() && newer.IsLeaf() && (areAlike || members(older) != nil && members(newer) != nil)
	if !areAlike && !m.HasValues() || m.HasValues() && !canMap {
		s.problems.Errorf(pos, "%s is %s, and %s of %s is %s; convert it with %s", older.Path, describeType(older),
			newer.Path, s.Newer.Version, describeType(newer), remedyFor(older, newer))
		return
	}
	up, upErr := valuesAsJSON(m.Values, older, newer)
	down, downErr := valuesAsJSON(m.Back, newer, older)
	if err := cmp.Or(upErr, downErr); err != nil {
		s.problems.Errorf(pos, "+crdsmith:convert: %v", err)
		return
	}
	if value, sources := addInverse(down, up, older); sources != nil {
		s.problems.Errorf(pos, "%s all become %s; say which it comes back as, with back={%s: VALUE}",
			strings.Join(sources, " and "), value, strings.Trim(value, `"`))
		return
	}
	for _, way := range []struct {
		from, to          *model.Node
		mapped            map[string]string
		version, argument string
	}{{older, newer, up, s.Newer.Version, "values"}, {newer, older, down, s.Older.Version, "back"}} {
		if lacked := unmapped(way.from, way.to, way.mapped); len(lacked) > 0 {
			s.problems.Errorf(pos, "%s: %s lacks %s; say what it shows there, with +crdsmith:convert:%s={%s: VALUE}, "+
				`in which "" stands for an unset field`, older.Path, way.version, strings.Join(lacked, ", "),
				way.argument, strings.Trim(lacked[0], `"`))
		}
	}
	r.Older.Values, r.Newer.Values = up, down
	r.differs = m.HasValues()
	r.loses = r.differs && (!comesBack(older, up, down) || !comesBack(newer, down, up))
}

func describeType(n *model.Node) string {
	switch kind := n.Schema.Type; {
	case n.Schema.XIntOrString:
		return "an integer or a string"
	case n.IsList():
		return "a list"
	case n.IsMap():
		return "a map"
	case kind == "":
		return "any value"
	case kind == "object":
		return "a struct"
	case kind == "integer":
		return "an integer"
	default:
		return "a " + kind
	}
}

func remedyFor(older, newer *model.Node) string {
	switch {
	case older.IsList() != newer.IsList():
		return "+crdsmith:convert:list=true, or up and down"
	case members(older) != nil && members(newer) != nil:
		return "+crdsmith:convert:values"
	}
	return "+crdsmith:convert:up=FUNC,down=FUNC"
}

// members returns every value of n as JSON, or nil if they are not listed.
func members(n *model.Node) (all []string) {
	for _, member := range n.Schema.Enum {
		all = append(all, canonical(model.Decode(member)))
	}
	if all == nil && n.Schema.Type == "boolean" {
		return []string{"false", "true"}
	}
	return all
}

// canonical writes JSON as the runtime does.
func canonical(value any) string {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // raw JSON always encodes
	return strings.TrimSpace(b.String())
}

func valuesAsJSON(written map[string]string, from, to *model.Node) (map[string]string, error) {
	mapped := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		source, err := asJSON(key, from)
		mapped[source] = ""
		if err == nil && written[key] != "" {
			mapped[source], err = asJSON(written[key], to)
		}
		if err != nil {
			return nil, err
		}
	}
	return mapped, nil
}

func asJSON(word string, n *model.Node) (string, error) {
	value := canonical(word)
	number, err := strconv.ParseInt(word, 10, 64)
	switch {
	case n.IsNumber() && err == nil:
		value = canonical(number)
	case n.Schema.Type == "boolean" && (word == "true" || word == "false"):
		value = word
	case !n.IsString():
		return "", fmt.Errorf("%s is %s, which %q is not", n.Path, describeType(n), word)
	}
	if all := members(n); all != nil && !slices.Contains(all, value) {
		return "", fmt.Errorf("%s has no value %s, only %s", n.Path, value, strings.Join(all, ", "))
	}
	return value, nil
}

// addInverse completes down from up. If it cannot tell what a value comes back as, it returns that and its sources.
func addInverse(down, up map[string]string, older *model.Node) (string, []string) {
	sources := map[string][]string{}
	for _, from := range slices.Sorted(maps.Keys(up)) {
		sources[up[from]] = append(sources[up[from]], from)
	}
	for _, to := range slices.Sorted(maps.Keys(sources)) {
		_, isGiven := down[to]
		_, moves := up[to]
		switch staysItself := !moves && slices.Contains(members(older), to); {
		case to == "" || isGiven || staysItself:
		case len(sources[to]) > 1:
			return to, sources[to]
		default:
			down[to] = sources[to][0]
		}
	}
	return "", nil
}

func image(mapped map[string]string, value string) string {
	if to, ok := mapped[value]; ok {
		return to
	}
	return value
}

// unmapped returns the values of from that are none of to's. Where either has no list of them, check looks for some.
func unmapped(from, to *model.Node, mapped map[string]string) []string {
	targets := members(to)
	return slices.DeleteFunc(members(from), func(value string) bool {
		return targets == nil || image(mapped, value) == "" || slices.Contains(targets, image(mapped, value))
	})
}

// comesBack reports whether each value of n is known to survive the way there and back.
func comesBack(n *model.Node, there, back map[string]string) bool {
	return members(n) != nil && !slices.ContainsFunc(members(n), func(value string) bool {
		return image(back, image(there, value)) != value
	})
}
