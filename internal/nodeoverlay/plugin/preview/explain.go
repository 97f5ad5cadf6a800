package preview

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/crdsmith/crdsmith/apis/karpenter/v1alpha1"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
)

// Explanation says why one instance type has its prices and capacity in one pool.
type Explanation struct {
	NodePool  string              `json:"nodePool"`
	Offerings []ExplainedOffering `json:"offerings"`
	Capacity  []ExplainedResource `json:"capacity"`
	// Memory is set where overlays set huge pages, and the catalog has the type's memory.
	Memory *Memory `json:"memory,omitempty"`
}

// Memory is what huge pages leave of a type's memory, without overlays and with them.
type Memory struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// Stacked is an overlay that applies on top of the winner, or of the base price.
type Stacked struct {
	Overlay    string `json:"overlay"`
	Arithmetic string `json:"arithmetic"`
}

// ExplainedOffering is an offering, and what each valid overlay made of it.
type ExplainedOffering struct {
	Offering
	// Allowed reports whether the pool's own requirements let it launch the offering.
	Allowed bool `json:"allowed"`
	// Arithmetic is the winner's, and empty if there is none.
	Arithmetic string    `json:"arithmetic,omitempty"`
	Stacked    []Stacked `json:"stacked,omitempty"`
	Lost       []Loss    `json:"lost"`
	NotMatched []Miss    `json:"notMatched"`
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
	// Unknown reports that the catalog does not know the label, so that the overlay may match after all.
	Unknown bool `json:"unknown,omitempty"`
}

// Explain explains an instance type in each pool that has it.
func (r *Report) Explain(instanceType string) ([]Explanation, error) {
	if !r.HasCatalog() {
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
		at := slices.IndexFunc(pool.Types, func(t *overlay.Type) bool { return t.Name == instanceType })
		if at >= 0 {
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
		return nil, fmt.Errorf("the catalog has no instance type %q for these pools%s",
			instanceType, text.DidYouMean(instanceType, slices.Compact(others)))
	}
	return explanations, nil
}

// explainIn explains the only type of pool.
func (r *Report) explainIn(pool overlay.Pool) Explanation {
	views, why := r.views(pool), r.proposed.Explain(pool, pool.Types[0])
	view := views.proposed
	e := Explanation{NodePool: pool.Name, Offerings: []ExplainedOffering{}, Capacity: []ExplainedResource{}}
	for i, offering := range views.offerings(0) {
		o := ExplainedOffering{Offering: offering, Allowed: view.Allows(0, i), Lost: []Loss{}, NotMatched: []Miss{}}
		for step := range view.Steps(0, i, offering.BasePrice) {
			if step.Stacks {
				o.Stacked = append(o.Stacked, Stacked{step.Overlay, arithmetic(step)})
			} else {
				o.Arithmetic = arithmetic(step)
			}
		}
		for _, slot := range why.Offerings[i].Slots {
			o.Lost = losses(slot)
		}
		for _, miss := range why.Offerings[i].Misses {
			key := r.opts.Rules.StableKey(miss.Requirement.Key)
			unknown := len(miss.Found) == 0 && r.opts.Catalog.IsUnknownFor(pool.Types[0], key)
			found := append([]string{}, miss.Found...)
			o.NotMatched = append(o.NotMatched, Miss{miss.Overlay, miss.Requirement.String(), found, unknown})
		}
		e.Offerings = append(e.Offerings, o)
	}
	for _, slot := range why.Slots {
		resource := ExplainedResource{Name: slot.Slot.Key, Base: view.Entry(0).Capacity[slot.Slot.Key],
			Lost: losses(slot)}
		if slot.Winner != nil {
			resource.Value = slot.Winner.Text
			resource.Overlay = slot.Winner.Overlay
		}
		e.Capacity = append(e.Capacity, resource)
	}
	before := lessHugePages(evaluation.BaseResources(view.Entry(0)))
	after := lessHugePages(view.Resources(0))
	if !before.Memory().Equal(*after.Memory()) {
		e.Memory = &Memory{before.Memory().String(), after.Memory().String()}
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

// arithmetic writes out what one overlay does to a price.
func arithmetic(step evaluation.Step) string {
	show := func(x float64) string { return evaluation.Decimal(evaluation.Tidy(x)) }
	sign, amount := "+", evaluation.Decimal(math.Abs(step.Change.Amount))
	if step.Change.Amount < 0 {
		sign = "-"
	}
	var sum string
	switch step.Change.Op {
	case v1alpha1.PriceSet:
		return step.Field + " sets it to " + amount
	case v1alpha1.PriceScale:
		sum = fmt.Sprintf("%s * (1 %s %s/100)", show(step.Before), sign, amount)
	case v1alpha1.PriceAdd:
		sum = fmt.Sprintf("%s %s %s", show(step.Before), sign, amount)
	}
	if step.After == 0 {
		return sum + ", which stops at 0"
	}
	return sum + " = " + show(step.After)
}
