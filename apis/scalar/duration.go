// Package scalar holds field types that write back exactly what they read, so
// that a Go client never fights a GitOps tool or trips an immutability rule.
//
// +kubebuilder:object:generate=true
package scalar

import (
	"encoding/json"
	"math"
	"time"
)

const (
	neverText = "Never"
	// The longest duration, so that code which forgets IsNever waits rather than acts at once.
	neverValue = time.Duration(math.MaxInt64)
)

// Duration is a length of time, or Never.
//
// +kubebuilder:validation:Type=string
type Duration struct {
	time.Duration
	// Spelling is the text that the value was parsed from. It is written back
	// for as long as it still means Duration.
	Spelling string
}

// NewDuration returns d, spelt as Go prints it.
func NewDuration(d time.Duration) Duration { return Duration{Duration: d} }

// Never returns the duration that does not end.
func Never() Duration { return Duration{Duration: neverValue, Spelling: neverText} }

// ParseDuration reads "Never" or anything that time.ParseDuration does.
func ParseDuration(s string) (Duration, error) {
	if s == neverText {
		return Never(), nil
	}
	d, err := time.ParseDuration(s)
	if err != nil {
		return Duration{}, err
	}
	return Duration{Duration: d, Spelling: s}, nil
}

// MustParseDuration is ParseDuration for constants. It panics on an error.
func MustParseDuration(s string) Duration {
	d, err := ParseDuration(s)
	if err != nil {
		panic(err)
	}
	return d
}

// IsNever reports whether d is Never.
func (d Duration) IsNever() bool { return d.Duration == neverValue }

// String returns the text that d is written as.
func (d Duration) String() string {
	if parsed, err := ParseDuration(d.Spelling); err == nil && parsed.Duration == d.Duration {
		return d.Spelling
	}
	if d.IsNever() {
		return neverText
	}
	return d.Duration.String()
}

// MarshalJSON implements json.Marshaler.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(data []byte) error {
	var s *string
	if err := json.Unmarshal(data, &s); err != nil || s == nil {
		return err
	}
	parsed, err := ParseDuration(*s)
	if err == nil {
		*d = parsed
	}
	return err
}
