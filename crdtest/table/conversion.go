package table

// Conversion is the cases that take objects of one kind from each served version through each other.
type Conversion struct {
	Group, Plural string
	Namespaced    bool
	Versions      []Version
}

// Version is what starts in one version, and what is done there to objects of the others.
type Version struct {
	Name      string
	HasStatus bool
	// Samples go from the smallest to the fullest.
	Samples []Sample
	// Edits are made to the fullest sample of each other version, where that has a value at the path.
	Edits []Edit
	Lists []List
}

// Sample is a valid manifest.
type Sample struct{ Name, Value string }

// Edit is a new value at a path such as spec.ports[0].name. The server may refuse it, which is no failure.
type Edit struct{ Path, Value string }

// List is one whose items hold values of the version Other in the annotation. They must survive a reorder.
type List struct{ Path, Other string }
