package overlay

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/crdsmith/crdsmith/internal/text"
)

// Rules is what an API adds to the engine's own behaviour. The zero value adds nothing.
type Rules struct {
	// PoolLabel is the key under which a pool's name is one of its labels.
	PoolLabel string
	// Aliases maps a label key to the key it stands for, on every side.
	Aliases map[string]string
	// ValueAliases maps, for a key, a value to the value it stands for.
	ValueAliases map[string]map[string]string
	// OfferingKeys lists the keys in which the offerings of one type differ. Without a
	// catalog, these do not keep two overlays from meeting on a type. Nil stands for all keys.
	OfferingKeys []string
	// MultiValuedKeys lists the keys for which a type may have several values, while an offering has none of its
	// own. Without a catalog, different values of these do not keep two overlays apart, unless a pool states one.
	MultiValuedKeys []string
	// TypeMayHave, if set, reports whether a type may have a label for a key. Without a catalog, a pool's
	// label for such a key may be contradicted by a type, and its other labels are certain.
	TypeMayHave func(key string) bool
	// KnownValues makes an overlay invalid if its In on such a key lists none of them.
	KnownValues map[string][]string
	// RefusedKeys lists, for an effect, the map keys that no overlay may set.
	RefusedKeys map[string][]string
	// CheckLabel, if set, returns an error for a key that no overlay may select on.
	CheckLabel func(key string) error
}

// StableKey returns the key that an alias stands for, and any other key unchanged.
func (r *Rules) StableKey(key string) string {
	if stable, ok := r.Aliases[key]; ok {
		return stable
	}
	return key
}

func (r *Rules) stableValues(key string, values []string) []string {
	aliases := r.ValueAliases[key]
	if len(aliases) == 0 {
		return values
	}
	values = slices.Clone(values)
	for i, v := range values {
		if stable, ok := aliases[v]; ok {
			values[i] = stable
		}
	}
	return values
}

func (r *Rules) normalize(req Requirement) Requirement {
	key := r.StableKey(req.Key)
	return Requirement{Key: key, Operator: req.Operator, Values: r.stableValues(key, req.Values)}
}

// constraints groups requirements by stable key, in the order of the keys.
func (r *Rules) constraints(requirements []Requirement) []*constraint {
	byKey := map[string][]Requirement{}
	for _, req := range requirements {
		req = r.normalize(req)
		byKey[req.Key] = append(byKey[req.Key], req)
	}
	constraints := make([]*constraint, 0, len(byKey))
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		constraints = append(constraints, newConstraint(key, byKey[key]))
	}
	return constraints
}

// finder returns a function that gives what a set of labels says about a
// stable key, under any of its names, or nil.
func (r *Rules) finder(key string) func(Labels) *Label {
	names := []string{key}
	for alias, stable := range r.Aliases {
		if stable == key {
			names = append(names, alias)
		}
	}
	renames := len(r.ValueAliases[key]) > 0
	return func(labels Labels) *Label {
		var found *Label
		for _, l := range labels {
			if !slices.Contains(names, l.Key) {
				continue
			}
			if renames {
				l = &Label{Key: key, Values: r.stableValues(key, l.Values), Open: l.Open}
			}
			found = intersect(found, l)
		}
		return found
	}
}

// poolLabel is what a pool says about one key.
type poolLabel struct {
	stated  *Label // by its labels or its name
	implied *Label // by a requirement with a single value
}

func (r *Rules) poolLabels(pool Pool) map[string]poolLabel {
	labels := map[string]poolLabel{}
	state := func(key, value string) {
		key = r.StableKey(key)
		l := &Label{Key: key, Values: r.stableValues(key, []string{value})}
		labels[key] = poolLabel{stated: intersect(labels[key].stated, l)}
	}
	if r.PoolLabel != "" && pool.Name != "" {
		state(r.PoolLabel, pool.Name)
	}
	for key, value := range pool.Labels {
		state(key, value)
	}
	for _, req := range pool.Requirements {
		req = r.normalize(req)
		known := labels[req.Key]
		if known.stated == nil && req.Operator == In && len(req.Values) == 1 {
			labels[req.Key] = poolLabel{implied: intersect(known.implied, &Label{Key: req.Key, Values: req.Values})}
		}
	}
	return labels
}

// maxCauses keeps a message readable, and within a condition's size limit.
const maxCauses = 5

// validate finds what a schema should have refused, and what only Rules can know.
func (r *Rules) validate(o *Overlay) error {
	if o.Err != nil {
		return o.Err
	}
	var causes []string
	for i, req := range o.Requirements {
		if err := r.validateRequirement(r.normalize(req)); err != nil {
			causes = append(causes, fmt.Sprintf("requirement %d: %v", i+1, err))
		}
	}
	for _, s := range sortedSettings(o) {
		if slices.Contains(r.RefusedKeys[s.Slot.Effect], s.Slot.Key) {
			causes = append(causes, fmt.Sprintf("%s cannot be set by an overlay", s.Slot))
		}
	}
	if len(causes) == 0 {
		return nil
	}
	return errors.New(text.AbridgeWith(causes, maxCauses, "; "))
}

func (r *Rules) validateRequirement(req Requirement) error {
	if problems := content.IsLabelKey(req.Key); len(problems) > 0 {
		return fmt.Errorf("key %.80q: %s", req.Key, problems[0])
	}
	if r.CheckLabel != nil {
		if err := r.CheckLabel(req.Key); err != nil {
			return err
		}
	}
	for _, v := range req.Values {
		if problems := content.IsLabelValue(v); len(problems) > 0 {
			return fmt.Errorf("value %.80q: %s", v, problems[0])
		}
	}
	switch req.Operator {
	case Exists, DoesNotExist:
	case In, NotIn:
		if len(req.Values) == 0 {
			return fmt.Errorf("%s %s needs at least one value", req.Key, req.Operator)
		}
	case Gt, Lt, Gte, Lte:
		if _, err := strconv.ParseInt(strings.Join(req.Values, " "), 10, 64); err != nil {
			return fmt.Errorf("%s %s needs exactly one value, an integer from 0 up", req.Key, req.Operator)
		}
	default:
		return fmt.Errorf("operator %.80q is not one of In, NotIn, Exists, DoesNotExist, Gt, Lt, Gte, Lte",
			req.Operator)
	}
	known := r.KnownValues[req.Key]
	if req.Operator == In && len(known) > 0 && !slices.ContainsFunc(known, req.Allows) {
		return fmt.Errorf("%s In [%s] lists none of the known values: %s",
			req.Key, text.Abridge(req.Values, maxCauses), strings.Join(known, ", "))
	}
	return nil
}

func sortedSettings(o *Overlay) []Setting {
	return slices.SortedFunc(slices.Values(o.Settings), func(a, b Setting) int { return a.Slot.compare(b.Slot) })
}
