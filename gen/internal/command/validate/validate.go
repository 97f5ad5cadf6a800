// Package validate judges manifests as an apiserver would, without one.
package validate

import (
	"context"
	"errors"
	"go/token"
	"io"
	"iter"
	"runtime"

	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/manifest"
)

// Options say what to judge, and how.
type Options struct {
	// Files and Old are files, or manifest.Stdin. An object that is in both is judged as an update.
	Files, Old []string
	Stdin      io.Reader
	Release    release.Release
	// Namespace is that of the objects that name none. If it is empty, they go to default.
	Namespace string
	// Status judges a write to the status subresource too.
	Status bool
	// Decode runs the projects' Go types on each object that is admitted.
	Decode bool
}

// Verdict is the judgement of one object, or of a document that holds none because it does not parse.
type Verdict struct {
	Pos                               token.Position
	APIVersion, Kind, Namespace, Name string
	// Skipped is set for a kind that has no CRD.
	Skipped bool
	// Update is set if the object has an old one.
	Update bool
	// Admitted is the server's answer. An object that Go cannot decode is admitted, and has errors.
	Admitted bool
	Errors   []Error
}

// Error is one fault of an object.
type Error struct {
	// Rule is one of the names in rules.
	Rule          string
	Pos           token.Position
	Path, Message string
}

// Run passes the verdicts to take, in the order of the files. It holds only a few objects of Files at a time.
func Run(ctx context.Context, projects []*project.Project, opts Options, take func(Verdict) error) error {
	j, err := newJudge(projects, opts)
	if err != nil {
		return err
	}
	defer j.close()

	type result struct {
		verdict Verdict
		err     error
	}
	// Each object is judged in a goroutine of its own. The queue keeps their order, and bounds their number.
	var queue []chan result
	defer func() {
		for _, pending := range queue {
			<-pending
		}
	}()
	takeUntil := func(left int) error {
		for len(queue) > left {
			r := <-queue[0]
			queue = queue[1:]
			if err := errors.Join(r.err, ctx.Err()); err != nil {
				return err
			}
			if err := take(r.verdict); err != nil {
				return err
			}
		}
		return nil
	}
	isEmpty := true
	for object, err := range objectsOf(opts.Files, opts.Stdin) {
		isEmpty = false
		pending := make(chan result, 1)
		queue = append(queue, pending)
		if fault, inText := errors.AsType[*manifest.Error](err); inText {
			pending <- result{verdict: Verdict{Pos: fault.Pos, Errors: []Error{{syntax, fault.Pos, "", fault.Message}}}}
		} else if err != nil {
			pending <- result{err: err}
		} else {
			go func() {
				verdict, err := j.judge(ctx, object)
				pending <- result{verdict, err}
			}()
		}
		if err := takeUntil(8 * runtime.GOMAXPROCS(0)); err != nil {
			return err
		}
	}
	if isEmpty {
		// A command that fails before a pipe writes nothing, which must not pass for valid manifests.
		return errors.New("the input holds no object")
	}
	return takeUntil(0)
}

// objectsOf reads files one after the other.
func objectsOf(files []string, stdin io.Reader) iter.Seq2[manifest.Object, error] {
	return func(yield func(manifest.Object, error) bool) {
		for _, file := range files {
			if !yieldFile(file, stdin, yield) {
				return
			}
		}
	}
}

func yieldFile(file string, stdin io.Reader, yield func(manifest.Object, error) bool) bool {
	name, r, err := manifest.Open(file, stdin)
	if err != nil {
		return yield(manifest.Object{}, err)
	}
	defer func() { _ = r.Close() }()
	for object, err := range manifest.Stream(name, r) {
		if !yield(object, err) {
			return false
		}
	}
	return true
}
