package format

const (
	dnsLabel       = `[a-z0-9]([-a-z0-9]*[a-z0-9])?`
	optionalPrefix = `(` + dnsLabel + `(\.` + dnsLabel + `)*/)?`
)

// QualifiedName is the syntax of a label key, a taint key or a resource name.
func QualifiedName() Format {
	return Format{MaxLength: 253 + 1 + 63, Rules: []Rule{
		{
			Pattern: whole(optionalPrefix + labelName),
			Message: "must be a qualified name such as example.com/my-name: an optional DNS prefix and '/', " +
				"then up to 63 letters, digits, '-', '_' or '.' with a letter or digit at each end",
		},
		{When: `/`, Pattern: `^[^/]{0,253}/`, Message: "must have a prefix of at most 253 characters before the '/'"},
	}}
}

// QualifiedNameSyntax is QualifiedName without its limits on length. It uses no CEL, so it fits lists of any length.
func QualifiedNameSyntax() Format {
	return Format{Patterns: []string{whole(optionalPrefix + `[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?`)}}
}

// LabelValue is the syntax of a label's value. It uses no CEL, so it fits lists of any length.
func LabelValue() Format {
	return Format{MaxLength: 63, Patterns: []string{`^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$`}}
}
