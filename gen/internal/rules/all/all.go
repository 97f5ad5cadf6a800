// Package all lists the rules of `crdsmith check`.
package all

import (
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/celerror"
	"github.com/crdsmith/crdsmith/gen/internal/rules/conversion"
	"github.com/crdsmith/crdsmith/gen/internal/rules/deadpath"
	"github.com/crdsmith/crdsmith/gen/internal/rules/enum"
	"github.com/crdsmith/crdsmith/gen/internal/rules/format"
	"github.com/crdsmith/crdsmith/gen/internal/rules/immutable"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
	"github.com/crdsmith/crdsmith/gen/internal/rules/pattern"
	"github.com/crdsmith/crdsmith/gen/internal/rules/poison"
	"github.com/crdsmith/crdsmith/gen/internal/rules/roundtrip"
	"github.com/crdsmith/crdsmith/gen/internal/rules/unparsable"
)

//go:generate go test -vet=off -run ^TestDocsTable$ . -update

// Rules are run and reported in this order, the gravest first. The names that a waiver may use,
// SARIF's rules, the command's help and the table in docs/check.md all come from this list.
var Rules = []*rules.Rule{
	poison.Rule,
	unparsable.Rule,
	roundtrip.Rule,
	conversion.Rule,
	celerror.Rule,
	immutable.Rule,
	pattern.Rule,
	enum.Rule,
	format.Rule,
	deadpath.Rule,
	install.Rule,
	rules.UnusedWaiver,
}
