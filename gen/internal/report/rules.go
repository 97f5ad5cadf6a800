package report

// The names of check's rules.
const (
	Poison     = "poison"
	Unparsable = "unparsable"
	RoundTrip  = "round-trip"
	CELError   = "cel-error"
	Pattern    = "pattern"
	Install    = "install"
	// Waiver reports a waiver that is of no use. It cannot be waived itself.
	Waiver = "waiver"
)

// Waivable lists the rules that a waiver may name.
var Waivable = []string{Poison, Unparsable, RoundTrip, CELError, Pattern, Install}

// Rules describes check's rules.
var Rules = []Rule{
	{Poison, "The schema admits a value that Go cannot decode."},
	{Unparsable, "The schema admits a value that the field's parser refuses."},
	{RoundTrip, "An admitted value does not survive being decoded and written back."},
	{CELError, "A CEL rule fails to evaluate on an object that fits the schema."},
	{Pattern, "A constraint does not check what it appears to."},
	{Install, "The CRD does not install as it was meant to."},
	{Waiver, "A waiver matches no finding."},
}
