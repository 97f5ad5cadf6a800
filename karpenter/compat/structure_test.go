package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	resourceLists = `\.(capacity|allocatable|requests|limits|status\.resources)`
	// What users write has limits that a NodeClaim and a status must not have.
	byUsers = `^Node(Pool|Overlay)\.spec.*`
	taints  = `\.(taints|startupTaints)`
)

// differences is everything in which our schemas differ from Karpenter's, but
// for descriptions and messages. A keyword is added (+), removed (-) or changed (~).
var differences = []struct{ path, keywords, reason string }{
	{
		`^NodeOverlay\.status\.matched(NodePools|InstanceTypes|Offerings)`, "+field",
		"Departure 10: status counts what an overlay matches.",
	},
	{
		`^NodeOverlay\.spec\.resolutionPolicy`, "+field",
		"Departure 11: an overlay may ask to stack.",
	},
	{
		`^NodeOverlay\.spec`, "~rules",
		"One more rule, that only a signed adjustment stacks.",
	},
	{
		`\.spec\.price`, "-pattern +rules +maxLength",
		"The same form, with a readable refusal. A price of 310 digits panics when it is applied.",
	},
	{
		`\.spec\.priceAdjustment`, "-pattern +rules +maxLength",
		"As for price. Departure 4 also admits an amount without a sign.",
	},
	{
		`\.(expireAfter|terminationGracePeriod|consolidateAfter|duration)`, "-pattern +rules +maxLength",
		"The same forms, but only up to what a time.Duration holds: 2562048h fails every LIST.",
	},
	{
		resourceLists + `\[\*\]`, "~pattern +allOf +maxLength",
		"The stock pattern admits 1e1.5, which does not decode, and exponents on which the parser hangs.",
	},
	{
		byUsers + resourceLists + `\[\*\]`, "+minimum",
		"An amount below 0 has no use.",
	},
	{
		resourceLists + `\[\*\]|\.(requests|status\.(capacity|allocatable|resources|conditions))|` +
			`\.(weight|replicas|minValues|status\.nodes|nodeClassObservedGeneration)`, "+rules",
		"The server stores 30.000000000000004 for an integer, unless a rule reads it.",
	},
	{
		byUsers + resourceLists, "+maxProperties +rules ~rules",
		"A resource's name must be a qualified name. The bound keeps that rule within the cost budget.",
	},
	{
		`\.(lastTransitionTime|lastPodEventTime|timeAdded)`, "+pattern +minItems +maxItems",
		"The date-time format admits a list, and a lower-case t and z, which metav1.Time does not decode.",
	},
	{
		`^NodeClaim\.spec` + taints + `\[\*\]\.timeAdded`, "+allOf",
		"Go drops a fraction of a second, so no later update would pass the rule that spec is immutable.",
	},
	{
		`\.requirements`, "-rules",
		"The rules move to the list's items.",
	},
	{
		`\.requirements\[\*\]`, "+rules",
		"On an item, a refusal names its index. They also guard against absent values, which were evaluation errors.",
	},
	{
		`\.requirements\[\*\]\.values`, "-pattern -maxLength",
		"On an array these check nothing.",
	},
	{
		byUsers + `\.requirements\[\*\]\.values\[\*\]`, "+pattern +maxLength",
		"Here they do: each value must be a label value.",
	},
	{
		`^NodeClaim\.spec(\.requirements|` + taints + `)\[\*\]\.(key|value)`, "~pattern ~rules -minLength",
		"The same strings, in other words.",
	},
	{
		byUsers + `(\.requirements\[\*\]\.key|\.metadata\.labels)`, "-pattern ~rules",
		"The same reserved keys, with readable refusals, and the length limits of a qualified name.",
	},
	{
		byUsers + taints + `\[\*\]\.(key|value)`, "-pattern -minLength +rules +maxLength",
		"The same form with a readable refusal, and the length limits that Karpenter checks only at run time.",
	},
	{
		byUsers + taints, "+maxItems",
		"The bound keeps the rules on each taint within the cost budget.",
	},
	{
		`\.nodeClassRef\.(group|kind|name)`, "-rules +minLength",
		"The same check, without CEL.",
	},
	{
		`^NodeClaim\.status\.conditions\[\*\]\.reason`, "~pattern",
		"The same strings, spelt without an empty alternative.",
	},
	{
		`^NodePool\.spec`, "~rules",
		"The same limits on a static pool, in other words.",
	},
	{
		`\.budgets(\[\*\])?`, "-rules +rules",
		"The rule that pairs schedule with duration moves to the item, so a refusal names its index.",
	},
	{
		`\.budgets\[\*\]\.nodes`, "-pattern +rules +maxLength",
		"The same form, but only counts that fit the int32 which Karpenter turns them into.",
	},
	{
		`\.budgets\[\*\]\.schedule`, "-pattern +rules +maxLength",
		"Karpenter admits any five words. We admit what its cron parser takes.",
	},
}

func TestSchemasDifferOnlyForAReason(t *testing.T) {
	used := sets.New[string]()
	for kind, k := range kinds {
		compareSchemas(kind, k.theirs.schema(), k.ours.schema(), func(path, keyword string) {
			at := slices.IndexFunc(differences, func(d struct{ path, keywords, reason string }) bool {
				return slices.Contains(strings.Fields(d.keywords), keyword) &&
					regexp.MustCompile("("+d.path+")$").MatchString(path)
			})
			if at < 0 {
				t.Errorf("%s: %s has no reason in the table of differences", path, keyword)
				return
			}
			used.Insert(differences[at].path + keyword)
			t.Logf("%s: %s: %s", path, keyword, differences[at].reason)
		})
	}
	for _, d := range differences {
		for keyword := range strings.FieldsSeq(d.keywords) {
			if !used.Has(d.path + keyword) {
				t.Errorf("%s: %s is in the table, but is no longer a difference", d.path, keyword)
			}
		}
	}
}

// Names, scope, versions, subresources and printer columns.
func TestAllButTheSchemaIsEqual(t *testing.T) {
	outline := func(d definition) *apiextv1.CustomResourceDefinitionSpec {
		spec := d.crd.Spec.DeepCopy()
		for i := range spec.Versions {
			spec.Versions[i].Schema = nil
		}
		return spec
	}
	for kind, k := range kinds {
		if diff := cmp.Diff(outline(k.theirs), outline(k.ours)); diff != "" {
			t.Errorf("%s (-Karpenter +crdsmith):\n%s", kind, diff)
		}
	}
}

func children(s *apiextv1.JSONSchemaProps) map[string]*apiextv1.JSONSchemaProps {
	all := map[string]*apiextv1.JSONSchemaProps{}
	for name, child := range s.Properties {
		all["."+name] = &child
	}
	if s.Items != nil {
		all["[*]"] = s.Items.Schema
	}
	if s.AdditionalProperties != nil {
		all["[*]"] = s.AdditionalProperties.Schema
	}
	return all
}

// keywords returns what one schema says about its own value, with sets in order.
func keywords(s *apiextv1.JSONSchemaProps) map[string]json.RawMessage {
	s = s.DeepCopy()
	var rules []string
	for _, rule := range s.XValidations {
		rules = append(rules, rule.Rule)
	}
	s.Description, s.Properties, s.Items, s.AdditionalProperties, s.XValidations = "", nil, nil, nil, nil
	slices.Sort(s.Required)
	slices.SortFunc(s.Enum, func(a, b apiextv1.JSON) int { return slices.Compare(a.Raw, b.Raw) })
	var all map[string]json.RawMessage
	all = *must(&all, json.Unmarshal(must(json.Marshal(s)), &all))
	if len(rules) > 0 {
		all["rules"] = fmt.Append(nil, slices.Sorted(slices.Values(rules)))
	}
	return all
}

func compareSchemas(path string, theirs, ours *apiextv1.JSONSchemaProps, differs func(path, keyword string)) {
	switch {
	case theirs == nil:
		differs(path, "+field")
		return
	case ours == nil:
		differs(path, "-field")
		return
	}
	was, is := keywords(theirs), keywords(ours)
	for _, name := range sets.List(sets.KeySet(was).Union(sets.KeySet(is))) {
		switch {
		case was[name] == nil:
			differs(path, "+"+name)
		case is[name] == nil:
			differs(path, "-"+name)
		case !slices.Equal(was[name], is[name]):
			differs(path, "~"+name)
		}
	}
	theirChildren, ourChildren := children(theirs), children(ours)
	for _, step := range slices.Sorted(maps.Keys(sets.KeySet(theirChildren).Union(sets.KeySet(ourChildren)))) {
		compareSchemas(path+step, theirChildren[step], ourChildren[step], differs)
	}
}
