package generate

import (
	"context"
	"sync"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/all"
	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/report"
)

// splitEmitters returns the emitters that end before the check, and those that need its findings.
func splitEmitters() (early, late []emit.Emitter) {
	for _, emitter := range all.Emitters {
		if emitter.NeedsFindings {
			late = append(late, emitter)
		} else {
			early = append(early, emitter)
		}
	}
	return early, late
}

// background runs emitters that need the check's findings. They start before it, since most of their work does not.
type background struct {
	// findings and ok are the check's answer. They are set before release lets the emitters read them.
	findings report.List
	ok       bool
	release  func()

	// The rest is the emitters' result, which is set once running is done.
	running  sync.WaitGroup
	files    output.Files
	problems report.List
	err      error
}

func startInBackground(ctx context.Context, pass emit.Pass, emitters []emit.Emitter) *background {
	checked := make(chan struct{})
	b := &background{release: sync.OnceFunc(func() { close(checked) })}
	pass.Findings = func() (report.List, bool) {
		<-checked
		return b.findings, b.ok
	}
	b.running.Go(func() { b.files, b.problems, b.err = emit.Run(ctx, pass, emitters...) })
	return b
}

// finish hands the findings over, and waits for the result. If the run has failed, ok is false.
func (b *background) finish(findings report.List, ok bool) (output.Files, report.List, error) {
	b.findings, b.ok = findings, ok
	b.release()
	b.running.Wait()
	return b.files, b.problems, b.err
}

// abandon tells the emitters that the run has failed, unless finish came first. It does not wait for them.
func (b *background) abandon() { b.release() }
