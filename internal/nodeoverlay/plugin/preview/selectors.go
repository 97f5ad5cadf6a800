package preview

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/vocabulary"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
)

// suggestionBudget is how many values one report compares with misspelt ones, which takes about a third of a
// second. It is enough for some 400 misspelt instance types on AWS; later ones are reported without a suggestion.
const suggestionBudget = 500_000

// speller finds the keys and values in requirements that nothing has.
type speller struct {
	*Report
	known  vocabulary.Vocabulary
	sorted map[string][]string
	spent  int
}

// misspelling is a requirement that names something which nothing has.
type misspelling struct {
	code, message string
	// fatal reports that the requirement alone keeps the overlay from matching.
	fatal bool
}

// warnOfSelectors reports keys and values that nothing has, and says why an overlay matches nothing.
func (r *Report) warnOfSelectors() {
	s := speller{Report: r, known: vocabulary.Of(r.proposed.Input()), sorted: map[string][]string{}}
	nothing := "matches nothing"
	if len(r.uncoveredPools()) > 0 {
		nothing += " in the pools that the catalog covers"
	}
	var unexplained []int
	for _, result := range r.proposed.Results() {
		if result.State == overlay.Invalid || len(result.Contradictions) > 0 {
			continue
		}
		o := r.byIndex[result.Index]
		explained := o.MatchedOfferings > 0 || o.UnknownOfferings > 0
		for _, requirement := range r.proposed.Overlays[result.Index].Requirements {
			m, found := s.check(requirement)
			switch {
			case found && m.fatal && !explained:
				explained = true
				r.warnAbout(o, warnNoMatch, "%s: %s", nothing, m.message)
				if slices.Contains(o.Warnings, warnNoMatch) {
					o.addCode(m.code)
				}
			case found:
				r.warnAbout(o, m.code, "%s", m.message)
			}
		}
		if !explained {
			unexplained = append(unexplained, result.Index)
		}
	}
	for index, cause := range r.deadEnds(unexplained) {
		r.warnAbout(r.byIndex[index], warnNoMatch, "%s: %s", nothing, cause)
	}
}

func (s *speller) check(r overlay.Requirement) (m misspelling, found bool) {
	key := s.opts.Rules.StableKey(r.Key)
	values := s.known.Values[key]
	switch {
	case s.known.Open.Has(key):
		return m, false
	case values == nil:
		needsKey := r.Operator != overlay.NotIn && r.Operator != overlay.DoesNotExist
		return misspelling{warnUnknownLabel, s.missingKey(key), needsKey}, true
	case r.Operator != overlay.In && r.Operator != overlay.NotIn:
		return m, false
	}
	missing := slices.DeleteFunc(slices.Clone(r.Values), values.Has)
	if len(missing) == 0 {
		return m, false
	}
	if s.sorted[key] == nil {
		s.sorted[key] = sets.List(values)
	}
	fatal := r.Operator == overlay.In && len(missing) == len(r.Values)
	hint, searched := s.suggest(missing[0], s.sorted[key])
	if searched && hint == "" && !fatal {
		return m, false // a list may well name more than this catalog has
	}
	if hint == "" {
		hint = "; its values are " + text.Abridge(s.sorted[key], 6)
	}
	message := fmt.Sprintf("nothing has %s=%s%s", r.Key, text.Abridge(missing, 3), hint)
	return misspelling{warnUnknownValue, message, fatal}, true
}

func (s *speller) suggest(value string, candidates []string) (hint string, searched bool) {
	if s.spent >= suggestionBudget {
		return "", false
	}
	s.spent += len(candidates)
	return text.DidYouMean(value, candidates), true
}

// missingKey says why nothing has a label.
func (s *speller) missingKey(key string) string {
	leavesOpen := func(r overlay.Requirement) bool {
		return s.opts.Rules.StableKey(r.Key) == key && r.Operator != overlay.DoesNotExist
	}
	for _, pool := range s.proposed.Pools {
		if !s.known.InCatalog.Has(key) && slices.ContainsFunc(pool.Requirements, leavesOpen) {
			return fmt.Sprintf("pool %s leaves the value of %s open, and an overlay cannot follow a pod's choice; "+
				"make one pool for each value, with the label in its template", pool.Name, key)
		}
	}
	suggestion := karpenterrules.NearestKey(key, slices.Sorted(maps.Keys(s.known.Values)))
	return "neither the catalog nor a pool has the label " + key + suggestion
}

// deadEnds says, for the overlays at some indexes, which is the first requirement that leaves no offering.
func (r *Report) deadEnds(indexes []int) map[int]string {
	if len(indexes) == 0 {
		return nil
	}
	// Each probe has the first few requirements of one overlay.
	var (
		probes []overlay.Overlay
		owners []int
	)
	causes := map[int]string{}
	for _, index := range indexes {
		causes[index] = "no pool has an offering"
		requirements := r.proposed.Overlays[index].Requirements
		for i := range requirements {
			probes = append(probes, overlay.Overlay{Name: strconv.Itoa(len(probes)), Requirements: requirements[:i+1]})
			owners = append(owners, index)
		}
	}
	isDead := make([]bool, len(probes))
	for _, result := range r.proposed.Probe(probes).Results() {
		isDead[result.Index] = result.Matched != nil && result.Matched.Offerings == 0
	}
	// Backwards, so that an overlay's shortest probe has the last word.
	for i, probe := range slices.Backward(probes) {
		if !isDead[i] {
			continue
		}
		last := len(probe.Requirements) - 1
		causes[owners[i]] = "no offering meets " + probe.Requirements[last].String()
		if last > 0 {
			causes[owners[i]] += " and the requirements before it"
		}
	}
	return causes
}
