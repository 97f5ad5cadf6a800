package calls

import (
	"go/token"
	"regexp"
	"strings"
)

// doubts keeps track of the calls that a project makes only under other conditions than those of our reading.
type doubts struct {
	// likely are the commands that look like calls, and reached the places of all that have run.
	likely  []token.Position
	reached map[token.Position]bool
	// overrides are the variables that a command line gives to make, and inCalls those that some call depends on.
	overrides []override
	inCalls   map[string]bool
}

type override struct {
	name string
	pos  token.Position
}

var printsText = regexp.MustCompile(`^[@\s]*(echo|printf)\s`)

// noteCommand takes in a command that may never run.
func (d *doubts) noteCommand(pos token.Position, code string) {
	if likelyCall.MatchString(strings.ReplaceAll(code, "\n", " ")) && !printsText.MatchString(code) {
		d.likely = append(d.likely, pos)
	}
}

// noteMake takes in the arguments of a run of make.
func (d *doubts) noteMake(pos token.Position, args []string) {
	for _, arg := range args {
		if name, _, assigns := strings.Cut(arg, "="); assigns {
			d.overrides = append(d.overrides, override{name, pos})
		}
	}
}

// missed returns the places whose settings no call has shown.
func (d *doubts) missed() (places []token.Position) {
	for _, pos := range d.likely {
		if !d.reached[pos] {
			places = append(places, pos)
		}
	}
	for _, o := range d.overrides {
		if d.inCalls[o.name] {
			places = append(places, o.pos)
		}
	}
	return places
}
