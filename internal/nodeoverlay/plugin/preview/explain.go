package preview

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
)

// Explanation says why one instance type has its prices and capacity in one pool.
type Explanation struct {
	NodePool  string              `json:"nodePool"`
	Offerings []ExplainedOffering `json:"offerings"`
	Capacity  []ExplainedResource `json:"capacity"`
}

// ExplainedOffering is an offering, and what each valid overlay made of it.
type ExplainedOffering struct {
	Offering
	// Allowed reports whether the pool's own requirements let it launch the offering.
	Allowed    bool   `json:"allowed"`
	Arithmetic string `json:"arithmetic,omitempty"`
	Lost       []Loss `json:"lost"`
	NotMatched []Miss `json:"notMatched"`
}

// ExplainedResource is a resource that some matching overlay sets.
type ExplainedResource struct {
	Name string `json:"name"`
	// Base is empty if the type has none. Value and Overlay are empty if every overlay lost.
	Base    string `json:"base,omitempty"`
	Value   string `json:"value,omitempty"`
	Overlay string `json:"overlay,omitempty"`
	Lost    []Loss `json:"lost"`
}

// Loss is an overlay that matches, but whose value is not in force.
type Loss struct {
	Overlay string `json:"overlay"`
	Value   string `json:"value"`
	Why     string `json:"why"`
}

// Miss is the first requirement that keeps an overlay from matching.
type Miss struct {
	Overlay     string `json:"overlay"`
	Requirement string `json:"requirement"`
	// Found has the values in view for the requirement's key.
	Found []string `json:"found"`
}

// Explain explains an instance type in each pool that has it.
func (r *Report) Explain(instanceType string) ([]Explanation, error) {
	if r.index == nil {
		return nil, errors.New("explain needs a catalog: give one with --catalog")
	}
	if len(r.shown) == 0 {
		return nil, errors.New("explain needs a NodePool that can be read")
	}
	var (
		explanations []Explanation
		others       []string
	)
	for _, pool := range r.shown {
		if at := slices.IndexFunc(pool.Types, func(t *overlay.Type) bool { return t.Name == instanceType }); at >= 0 {
			pool.Types = pool.Types[at : at+1]
			explanations = append(explanations, r.explainIn(pool))
			continue
		}
		for _, t := range pool.Types {
			others = append(others, t.Name)
		}
	}
	if len(explanations) == 0 {
		slices.Sort(others)
		return nil, fmt.Errorf("the catalog has no instance type %q for these pools%s", instanceType, text.DidYouMean(instanceType, slices.Compact(others)))
	}
	return explanations, nil
}

// explainIn explains the only type of pool.
func (r *Report) explainIn(pool overlay.Pool) Explanation {
	typ := pool.Types[0]
	why, launchable := r.proposed.snapshot.Explain(pool, typ), r.proposed.input.Rules.Launchable(pool)
	e := Explanation{NodePool: pool.Name, Offerings: []ExplainedOffering{}, Capacity: []ExplainedResource{}}
	for i, offering := range r.views(pool).offerings(0) {
		o := ExplainedOffering{Offering: offering, Allowed: launchable(typ, i), Lost: []Loss{}, NotMatched: []Miss{}}
		for _, slot := range why.Offerings[i].Slots {
			if o.Lost = losses(slot); slot.Winner != nil {
				o.Arithmetic = arithmetic(slot.Winner.Setting, o.BasePrice, o.Price)
			}
		}
		for _, miss := range why.Offerings[i].Misses {
			o.NotMatched = append(o.NotMatched, Miss{miss.Overlay, miss.Requirement.String(), append([]string{}, miss.Found...)})
		}
		e.Offerings = append(e.Offerings, o)
	}
	for _, slot := range why.Slots {
		resource := ExplainedResource{Name: slot.Slot.Key, Base: r.index.Entry(typ).Capacity[slot.Slot.Key], Lost: losses(slot)}
		if slot.Winner != nil {
			resource.Value, resource.Overlay = slot.Winner.Text, slot.Winner.Overlay
		}
		e.Capacity = append(e.Capacity, resource)
	}
	return e
}

func losses(slot overlay.SlotExplanation) []Loss {
	lost := make([]Loss, len(slot.Losers))
	for i, l := range slot.Losers {
		lost[i] = Loss{l.Overlay, l.Text, l.Why}
	}
	return lost
}

// arithmetic writes out how a setting took base to price.
func arithmetic(s overlay.Setting, base, price float64) string {
	amount := strings.TrimLeft(s.Text, "+-")
	if amount == s.Text {
		return s.Field + " sets it to " + amount
	}
	sum := fmt.Sprintf("%s %s %s", Decimal(base), s.Text[:1], amount)
	if percent, ok := strings.CutSuffix(amount, "%"); ok {
		sum = fmt.Sprintf("%s * (1 %s %s/100)", Decimal(base), s.Text[:1], percent)
	}
	if price == 0 {
		return sum + ", which stops at 0"
	}
	return sum + " = " + Decimal(price)
}
