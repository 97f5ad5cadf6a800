package install

import (
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/schema/synth"
)

// checkRoom reports a node that asks for more than a request can hold.
func checkRoom(v *rules.Version) {
	if n := synth.Oversized(v.Root); n != nil {
		v.Report(n, report.Finding{
			Message: synth.NoRoom,
			Remedy:  report.Remedy{Fix: "lower the MinItems, MinProperties or MinLength here or below"},
		})
	}
}
