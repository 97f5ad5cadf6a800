package overlay

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Operator relates a label to a requirement's values.
type Operator string

// The operators. Only NotIn and DoesNotExist hold for an absent key. Gt, Lt, Gte
// and Lte take one integer, and hold only for a value that is an integer.
const (
	In           Operator = "In"
	NotIn        Operator = "NotIn"
	Exists       Operator = "Exists"
	DoesNotExist Operator = "DoesNotExist"
	Gt           Operator = "Gt"
	Lt           Operator = "Lt"
	Gte          Operator = "Gte"
	Lte          Operator = "Lte"
)

// Requirement is one condition on one label.
type Requirement struct {
	Key      string
	Operator Operator
	Values   []string
}

// String returns the requirement as in "zone In [a, b]" or "cpu Gt 4".
func (r Requirement) String() string {
	switch r.Operator {
	case Exists, DoesNotExist:
		return fmt.Sprintf("%s %s", r.Key, r.Operator)
	case Gt, Lt, Gte, Lte:
		return fmt.Sprintf("%s %s %s", r.Key, r.Operator, strings.Join(r.Values, ", "))
	default:
		return fmt.Sprintf("%s %s [%s]", r.Key, r.Operator, strings.Join(r.Values, ", "))
	}
}

// Allows reports whether a label with this value meets the requirement.
func (r Requirement) Allows(value string) bool {
	switch r.Operator {
	case In:
		return slices.Contains(r.Values, value)
	case NotIn:
		return !slices.Contains(r.Values, value)
	case Exists:
		return true
	default:
		lo, hi := r.interval()
		return within(value, lo, hi)
	}
}

// interval returns the integers that a comparison allows. It is empty (lo > hi)
// for any other operator, and for a malformed bound.
func (r Requirement) interval() (lo, hi int64) {
	if len(r.Values) != 1 {
		return 1, 0
	}
	n, err := strconv.ParseInt(r.Values[0], 10, 64)
	switch {
	case err != nil:
		return 1, 0
	case r.Operator == Gt && n < math.MaxInt64:
		return n + 1, math.MaxInt64
	case r.Operator == Gte:
		return n, math.MaxInt64
	case r.Operator == Lt && n > math.MinInt64:
		return math.MinInt64, n - 1
	case r.Operator == Lte:
		return math.MinInt64, n
	default:
		return 1, 0
	}
}

func within(value string, lo, hi int64) bool {
	n, err := strconv.ParseInt(value, 10, 64)
	return err == nil && lo <= n && n <= hi
}

// constraint is all the requirements on one key, which one value must meet together.
type constraint struct {
	key          string
	requirements []Requirement
	needsKey     bool
	only         sets.Set[string] // nil: any value
	except       sets.Set[string]
	bounded      bool
	lo, hi       int64
}

func newConstraint(key string, requirements []Requirement) *constraint {
	c := &constraint{key: key, requirements: requirements, lo: math.MinInt64, hi: math.MaxInt64}
	for _, r := range requirements {
		c.needsKey = c.needsKey || r.Operator != NotIn && r.Operator != DoesNotExist
		switch r.Operator {
		case Exists:
		case DoesNotExist:
			c.only = sets.New[string]()
		case In:
			listed := sets.New(r.Values...)
			if c.only != nil {
				listed = listed.Intersection(c.only)
			}
			c.only = listed
		case NotIn:
			c.except = c.except.Union(sets.New(r.Values...))
		default:
			lo, hi := r.interval()
			c.bounded = true
			c.lo, c.hi = max(c.lo, lo), min(c.hi, hi)
		}
	}
	return c
}

func (c *constraint) allows(value string) bool {
	return (c.only == nil || c.only.Has(value)) && !c.except.Has(value) && (!c.bounded || within(value, c.lo, c.hi))
}

// admits reports whether the label meets the constraint. Nil is an absent key.
func (c *constraint) admits(l *Label) bool {
	switch {
	case l == nil || l.absent():
		return !c.needsKey
	case len(l.Open) > 0:
		return c.and(l.Open).satisfiable()
	default:
		return slices.ContainsFunc(l.Values, c.allows)
	}
}

func (c *constraint) and(more []Requirement) *constraint {
	return newConstraint(c.key, slices.Concat(c.requirements, more))
}

// satisfiable reports whether some label, or the lack of one, meets the constraint.
func (c *constraint) satisfiable() bool { return !c.needsKey || c.allowsSomeValue() }

func (c *constraint) allowsSomeValue() bool {
	if c.only != nil {
		return slices.ContainsFunc(c.only.UnsortedList(), c.allows)
	}
	// A label's value has no minus sign. Each turn uses up an exception, so the loop is short.
	for n := max(c.lo, 0); n <= c.hi; n++ {
		if !c.except.Has(strconv.FormatInt(n, 10)) {
			return true
		}
		if n == c.hi {
			break
		}
	}
	return false
}

// holds decides one key for one offering. The pool and the type narrow each
// other, and the offering must agree with what is left.
func (c *constraint) holds(pool poolLabel, typ, offering *Label) bool {
	upper := intersect(pool.stated, typ)
	if upper == nil && offering == nil {
		return c.admits(pool.implied)
	}
	return (upper == nil || c.admits(upper)) && (offering == nil || c.admits(offering))
}

func joinText[T fmt.Stringer](items []T, sep string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, sep)
}
