package overlay_test

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/overlay"
)

// This file is the documented behaviour, written out with no index and no
// cleverness. It calls nothing in the engine.

// spot is one slot in one pool. Offering is -1 for a slot of the type.
type spot struct {
	Pool, Type string
	Offering   int
	Slot       overlay.Slot
}

type verdict struct {
	State   overlay.State
	Rivals  []string
	Matched overlay.Counts
	Wins    int
}

type answer struct {
	Verdicts map[string]verdict
	// Winners has the names of the overlays applied, in order. Each is one letter.
	Winners map[spot]string
}

var aliases = karpenterrules.Default().Aliases

func stable(key string) string { return cmp.Or(aliases[key], key) }

// side is what a pool, a type or an offering says: the values it allows for each key it mentions.
type side map[string][]string

func (s side) narrow(key string, values ...string) {
	key = stable(key)
	if earlier, ok := s[key]; ok {
		values = slices.DeleteFunc(slices.Clone(values), func(v string) bool { return !slices.Contains(earlier, v) })
	}
	s[key] = values
}

func valueMeets(r overlay.Requirement, value string) bool {
	n, err := strconv.Atoi(value)
	bound := 0
	if len(r.Values) > 0 {
		bound, _ = strconv.Atoi(r.Values[0])
	}
	return map[overlay.Operator]bool{
		overlay.In:     slices.Contains(r.Values, value),
		overlay.NotIn:  !slices.Contains(r.Values, value),
		overlay.Exists: true,
		overlay.Gt:     err == nil && n > bound,
		overlay.Lt:     err == nil && n < bound,
		overlay.Gte:    err == nil && n >= bound,
		overlay.Lte:    err == nil && n <= bound,
	}[r.Operator]
}

// keyHolds reports whether one of the values, or their absence, meets every requirement on the key.
func keyHolds(requirements []overlay.Requirement, key string, values []string) bool {
	fails := func(meets func(overlay.Requirement) bool) bool {
		return slices.ContainsFunc(requirements,
			func(r overlay.Requirement) bool { return stable(r.Key) == key && !meets(r) })
	}
	if len(values) == 0 {
		return !fails(func(r overlay.Requirement) bool {
			return r.Operator == overlay.NotIn || r.Operator == overlay.DoesNotExist
		})
	}
	return slices.ContainsFunc(values, func(v string) bool {
		return !fails(func(r overlay.Requirement) bool { return valueMeets(r, v) })
	})
}

func modelMatches(
	requirements []overlay.Requirement, pool overlay.Pool, typ *overlay.Type, offering overlay.Labels,
) bool {
	upper, own, implied := side{karpenterrules.PoolLabel: {pool.Name}}, side{}, side{}
	for key, value := range pool.Labels {
		upper.narrow(key, value)
	}
	for _, l := range typ.Labels {
		upper.narrow(l.Key, l.Values...)
	}
	for _, l := range offering {
		own.narrow(l.Key, l.Values...)
	}
	for _, r := range pool.Requirements {
		if r.Operator == overlay.In && len(r.Values) == 1 {
			implied.narrow(r.Key, r.Values...)
		}
	}
	for _, r := range requirements {
		key, mentioned := stable(r.Key), false
		for _, s := range []side{upper, own} {
			if values, ok := s[key]; ok {
				mentioned = true
				if !keyHolds(requirements, key, values) {
					return false
				}
			}
		}
		if !mentioned && !keyHolds(requirements, key, implied[key]) {
			return false
		}
	}
	return true
}

func modelInvalid(o overlay.Overlay) bool {
	return slices.ContainsFunc(o.Requirements, func(r overlay.Requirement) bool {
		return r.Key == karpenterrules.CapacityTypeLabel && r.Operator == overlay.In &&
			!valueMeets(r, "spot") && !valueMeets(r, "on-demand") && !valueMeets(r, "reserved")
	})
}

// modelClaims returns the value that an overlay gives to each spot.
func modelClaims(o overlay.Overlay, pools []overlay.Pool) (map[spot]overlay.Setting, overlay.Counts) {
	claims, inPools, ofTypes, offerings := map[spot]overlay.Setting{}, map[string]bool{}, map[string]bool{}, 0
	for _, pool := range pools {
		for _, typ := range pool.Types {
			for i, offering := range typ.Offerings {
				if !modelMatches(o.Requirements, pool, typ, offering) {
					continue
				}
				inPools[pool.Name], ofTypes[typ.Name] = true, true
				offerings++
				for _, s := range o.Settings {
					at := spot{pool.Name, typ.Name, i, s.Slot}
					if s.Slot.Scope == overlay.PerType {
						at.Offering = -1
					}
					claims[at] = s
				}
			}
		}
	}
	return claims, overlay.Counts{Pools: len(inPools), Types: len(ofTypes), Offerings: offerings}
}

func inOrder(overlays []overlay.Overlay) []overlay.Overlay {
	ordered := slices.Clone(overlays)
	slices.SortFunc(ordered, func(a, b overlay.Overlay) int {
		return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name))
	})
	slices.Reverse(ordered)
	return ordered
}

func modelEvaluate(in overlay.Input) answer {
	a := answer{Verdicts: map[string]verdict{}}
	var accepted []overlay.Overlay
	claimsOf := map[string]map[spot]overlay.Setting{}
	for _, o := range inOrder(in.Overlays) {
		if modelInvalid(o) {
			a.Verdicts[o.Name] = verdict{State: overlay.Invalid}
			continue
		}
		var v verdict
		claimsOf[o.Name], v.Matched = modelClaims(o, in.Pools)
		for _, earlier := range accepted {
			for at, value := range claimsOf[o.Name] {
				theirs, ok := claimsOf[earlier.Name][at]
				if ok && earlier.Weight == o.Weight && modelDisagree(value, theirs) {
					v.State = overlay.Conflict
					v.Rivals = append(v.Rivals, earlier.Name)
					break
				}
			}
		}
		slices.Sort(v.Rivals)
		if v.State == overlay.Accepted {
			accepted = append(accepted, o)
		}
		a.Verdicts[o.Name] = v
	}
	a.Winners = modelWinners(accepted, in.Pools)
	for _, names := range a.Winners {
		for _, name := range names {
			v := a.Verdicts[string(name)]
			v.Wins++
			a.Verdicts[string(name)] = v
		}
	}
	return a
}

// modelDisagree takes the form of a stacked value from its text.
func modelDisagree(a, b overlay.Setting) bool {
	if a.Stacks && b.Stacks {
		return strings.HasSuffix(a.Text, "%") != strings.HasSuffix(b.Text, "%")
	}
	return !a.Stacks && !b.Stacks && a.Canonical != b.Canonical
}

// modelWinners takes the accepted overlays in order.
func modelWinners(accepted []overlay.Overlay, pools []overlay.Pool) map[spot]string {
	winners, stacked := map[spot]string{}, map[spot]string{}
	for _, o := range accepted {
		claims, _ := modelClaims(o, pools)
		for at, setting := range claims {
			if setting.Stacks {
				stacked[at] += o.Name
			} else if winners[at] == "" {
				winners[at] = o.Name
			}
		}
	}
	for at, names := range stacked {
		winners[at] += names
	}
	return winners
}
