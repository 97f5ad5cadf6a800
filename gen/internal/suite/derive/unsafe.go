package derive

import (
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/schema/constraint"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// unsafeValues makes a case of each value that is known to break the node's Go type or its parser.
func (d *deriver) unsafeValues() {
	decoders := []*known.Decoder{known.For(d.node)}
	for declared, m := range model.Markers[marker.Parser](d.node) {
		pkg, name := declared.Resolve(m)
		decoders = append(decoders, known.ForParser(pkg+"."+name))
	}
	for _, decoder := range decoders {
		if decoder == nil || decoder.Custom {
			continue
		}
		withoutPackage := decoder.Name[strings.LastIndex(decoder.Name, ".")+1:]
		for _, value := range decoder.Unsafe {
			d.unsafeValue(value, withoutPackage)
		}
	}
}

// unsafeValue makes no case of a value that is admitted: that is a finding of the checker.
func (d *deriver) unsafeValue(value any, decoder string) {
	if known.IsCostlyQuantity(value) && celexpr.ParsesQuantities(d.node) {
		return // the rule would not return
	}
	tc := d.try(synth.Candidate{Value: value})
	if tc == nil || isAdmitted(tc) {
		return
	}
	for _, c := range d.constraints {
		if c.Keyword != constraint.Type && d.expectRefusal(c, tc) {
			tc.Name = "unsafe for " + decoder + ": refuses " + d.describe(tc)
			tc.Pos = c.Pos()
			d.book.Add(tc)
			return
		}
	}
}
