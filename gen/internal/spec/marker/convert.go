package marker

import (
	"errors"
	"fmt"
)

// ConvertsTo stands above a kind, and names the version that its conversion markers compare it with.
type ConvertsTo string

// Convert says how a field of the older version differs from its counterpart in the newer.
type Convert struct {
	// To are the counterparts. A path starts at the counterpart of the field's struct or, with a dot in front, at
	// the object or at the nearest element of a list or a map.
	To []string `marker:",optional"`
	// List is set if one version has a list where the other has a single value.
	List bool `marker:",optional"`
	// Values maps the older version's values, and Back the newer's. The empty text stands for an unset field.
	Values map[string]string `marker:",optional"`
	Back   map[string]string `marker:",optional"`
	// Up and Down name functions as a Parser does. With are more fields of the same struct that they take.
	Up   string   `marker:",optional"`
	Down string   `marker:",optional"`
	With []string `marker:",optional"`
	// Key are the fields of a list's item by which it is known.
	Key []string `marker:",optional"`
}

// HasFunctions reports whether Go code converts the field.
func (c Convert) HasFunctions() bool { return c.Up != "" }

// HasValues reports whether the marker maps values.
func (c Convert) HasValues() bool { return len(c.Values)+len(c.Back) > 0 }

// Validate refuses arguments that contradict each other.
func (c Convert) Validate() error {
	switch {
	case (c.Up == "") != (c.Down == ""):
		return errors.New("functions come in a pair: give both up and down")
	case c.HasFunctions() && (c.List || c.HasValues() || len(c.Key) > 0):
		return errors.New("functions convert the whole value, so list, values, back and key have no place beside them")
	case c.HasFunctions():
		if err := errors.Join(Parser(c.Up).Validate(), Parser(c.Down).Validate()); err != nil {
			return fmt.Errorf("up and down: %w", err)
		}
	case len(c.To) > 1 || len(c.With) > 0:
		return errors.New("only functions convert several fields together: give up and down")
	case len(c.To) == 0 && !c.List && !c.HasValues() && len(c.Key) == 0:
		return errors.New("say how the field differs, with to, list, values, back, key, or up and down")
	}
	return nil
}

// ConvertRemoved stands above a field that the newer version lacks.
type ConvertRemoved struct{}

// ConvertLacks stands above a struct, and has the paths, as in Convert, of fields that only the newer version has.
type ConvertLacks []string
