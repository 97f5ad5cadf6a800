package v1alpha1

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// PriceOp is how a PriceChange treats the provider's price.
type PriceOp int

const (
	// PriceAdd adds the amount, which may be negative.
	PriceAdd PriceOp = iota
	// PriceScale changes the price by the amount, in percent.
	PriceScale
	// PriceSet replaces the price.
	PriceSet
)

// PriceChange is a parsed price or priceAdjustment. Two are == when they have
// the same form and amount. The zero value changes nothing.
//
// +kubebuilder:object:generate=false
type PriceChange struct {
	Op     PriceOp
	Amount float64
}

var (
	priceSyntax      = regexp.MustCompile(`^\d+(\.\d+)?$`)
	adjustmentSyntax = regexp.MustCompile(`^([+-]?\d*\.?\d+|[+-]\d*\.?\d+%)$`)
)

// ParsePrice reads a value of spec.price, such as "0.096".
func ParsePrice(s string) (PriceChange, error) {
	if !priceSyntax.MatchString(s) {
		return PriceChange{}, fmt.Errorf("price %q is not a decimal number without a sign", s)
	}
	return newPriceChange(PriceSet, s)
}

// ParsePriceAdjustment reads a value of spec.priceAdjustment: "+0.05", "-10%",
// or an amount without a sign, which replaces the price.
func ParsePriceAdjustment(s string) (PriceChange, error) {
	if !adjustmentSyntax.MatchString(s) {
		return PriceChange{}, fmt.Errorf("price adjustment %q is neither an amount nor a percentage with a sign", s)
	}
	if percent, ok := strings.CutSuffix(s, "%"); ok {
		change, err := newPriceChange(PriceScale, percent)
		if change.Amount < -100 {
			return PriceChange{}, fmt.Errorf("price adjustment %q is below -100%%", s)
		}
		return change, err
	}
	if s[0] == '+' || s[0] == '-' {
		return newPriceChange(PriceAdd, s)
	}
	return newPriceChange(PriceSet, s)
}

func newPriceChange(op PriceOp, number string) (PriceChange, error) {
	amount, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return PriceChange{}, fmt.Errorf("amount %.20s... is too large", number)
	}
	if amount == 0 {
		amount = 0 // not -0, so that equal changes print alike
	}
	return PriceChange{Op: op, Amount: amount}, nil
}

// PriceChange returns what the spec does to prices; ok is false if it leaves them alone.
func (s *NodeOverlaySpec) PriceChange() (change PriceChange, ok bool, err error) {
	switch {
	case s.Price != nil && s.PriceAdjustment != nil:
		err = errors.New("both price and priceAdjustment are set")
	case s.Price != nil:
		change, err = ParsePrice(*s.Price)
	case s.PriceAdjustment != nil:
		change, err = ParsePriceAdjustment(*s.PriceAdjustment)
	default:
		return PriceChange{}, false, nil
	}
	return change, err == nil, err
}

// Apply returns the price after the change. It is never below 0.
func (c PriceChange) Apply(base float64) float64 { return max(c.ApplyUnclamped(base), 0) }

// ApplyUnclamped is Apply for the middle of a stack, where a price may be below 0 until a later fee lifts it.
func (c PriceChange) ApplyUnclamped(base float64) float64 {
	switch c.Op {
	case PriceSet:
		return c.Amount
	case PriceScale:
		return base * (1 + c.Amount/100)
	default:
		return base + c.Amount
	}
}

// StackForm returns "amount" or "percentage". Changes of one form give the same
// price in any order. A change that replaces the price cannot stack.
func (c PriceChange) StackForm() (string, error) {
	switch c.Op {
	case PriceAdd:
		return "amount", nil
	case PriceScale:
		return "percentage", nil
	default:
		return "", errors.New("only a priceAdjustment with a sign can stack")
	}
}

// String returns the change as a priceAdjustment, in its shortest spelling.
func (c PriceChange) String() string {
	s := strconv.FormatFloat(c.Amount, 'f', -1, 64)
	if c.Op != PriceSet && s[0] != '-' {
		s = "+" + s
	}
	if c.Op == PriceScale {
		s += "%"
	}
	return s
}
