package overlay

// Launchable returns a test for whether a pool's own requirements let it launch
// an offering. A requirement on a key that neither type nor offering mentions
// is the pool's to meet, and rules nothing out. Overlays do not use this test.
func (r *Rules) Launchable(pool Pool) func(typ *Type, offering int) bool {
	requirements := make([]Requirement, 0, len(pool.Requirements)+len(pool.Labels))
	requirements = append(requirements, pool.Requirements...)
	for key, value := range pool.Labels {
		requirements = append(requirements, Requirement{Key: key, Operator: In, Values: []string{value}})
	}
	constraints := r.constraints(requirements)
	finders := make([]func(Labels) *Label, len(constraints))
	for i, c := range constraints {
		finders[i] = r.finder(c.key)
	}
	return func(typ *Type, offering int) bool {
		for i, c := range constraints {
			t, o := finders[i](typ.Labels), finders[i](typ.Offerings[offering])
			if (t != nil || o != nil) && !c.holds(poolLabel{}, t, o) {
				return false
			}
		}
		return true
	}
}
