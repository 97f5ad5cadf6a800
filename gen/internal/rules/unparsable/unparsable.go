// Package unparsable holds a field to the function that its +crdsmith:parser marker names.
package unparsable

import (
	"strconv"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/install"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/decoding"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// Rule is the rule unparsable.
var Rule = &rules.Rule{
	Name:     "unparsable",
	Summary:  "The schema admits a value that the field's parser refuses.",
	Examples: "`0 0 * * sat-sun` for a cron schedule; see [Parsers](#parsers)",
	Needs:    rules.NeedsDecoders,
	Run:      run,
}

func run(pass *rules.Pass) {
	for v, n := range pass.Nodes() {
		// A parser on a list or a map is for its elements, unless it is for the keys.
		for holder := n; ; holder = holder.Parent {
			for parser, m := range marker.Parsers(holder) {
				_, keys := m.Value.(marker.Keys)
				if keys && holder == n || !keys && n.Elem == nil {
					check(v, n, parser, m, keys)
				}
			}
			if holder.Name != model.Each {
				break
			}
		}
	}
}

func check(v *rules.Version, n *model.Node, parser marker.Parser, m model.Marker, keys bool) {
	function := rules.ParserSymbol(parser, m)
	reason := v.Decoders.WhyUnusable(function)
	if reason == "" && !keys && n.Schema.Type != "string" && !n.Schema.XIntOrString {
		reason = "the field holds no string"
	}
	if reason != "" {
		v.Report(n, report.Finding{
			Rule: install.Rule.Name, Pos: m.Pos, Cause: function.String() + reason,
			Message: "the parser " + function.String() + " cannot be run: " + reason,
			Remedy: report.Remedy{
				Fix: "on a string field, name an exported func(string) whose last result is an error",
			},
		})
		return
	}

	r := decoding.Reader{
		Version: v, Node: n, Source: v.Source(n),
		Decoder: known.ForParser(function.String()), IsParser: true, ID: function.String(),
		Run: func(value known.Value) rules.Answer {
			switch value := value.(type) {
			case string:
				return v.Decoders.Parse(function, value)
			case int64: // of an int-or-string
				return v.Decoders.Parse(function, strconv.FormatInt(value, 10))
			}
			return rules.Success
		},
	}
	if keys {
		r.Keys, r.Source, r.ID = true, admitted.Keys(n), "key "+r.ID
	}
	r.Check()
}
