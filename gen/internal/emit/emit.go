// Package emit says what an emitter is, and holds what all emitters share. Each is a package below
// this one that turns the model into files in memory. Package all lists them.
package emit

import (
	"context"
	"fmt"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/report"
)

// Emitter makes one kind of output.
type Emitter struct {
	// Name is how messages call it.
	Name string
	// NeedsFindings lets Run call Pass.Findings. Such an emitter works in the background, beside the
	// others and the check, which therefore does not see its files.
	NeedsFindings bool
	// Run returns the files, each with a stamp from package output, or none if its output is switched off.
	// An error means that it could not run. A fault in the user's files belongs in Pass.Problems.
	Run func(context.Context, *Pass) (output.Files, error)
}

// Run runs the emitters in order, each on a copy of pass, and returns all their files and problems.
func Run(ctx context.Context, pass Pass, emitters ...Emitter) (output.Files, report.List, error) {
	files := output.Files{}
	var problems report.List
	for _, emitter := range emitters {
		own := pass
		emitted, err := emitter.Run(ctx, &own)
		problems = append(problems, own.Problems...)
		if err != nil {
			return nil, problems, err
		}
		for name, content := range emitted {
			// The next run would take such a file for the user's own, and refuse to overwrite it.
			if !output.Stamped(content) {
				return nil, problems, fmt.Errorf("the emitter %s left the stamp out of %s", emitter.Name, name)
			}
		}
		if err := files.Add(emitted); err != nil {
			return nil, problems, err
		}
	}
	return files, problems, nil
}
