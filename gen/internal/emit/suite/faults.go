package suite

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/poison"
	"github.com/crdsmith/crdsmith/gen/internal/rules/roundtrip"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/suite/casebook"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/text"
)

// skipKnownFaults keeps the suite from failing on what the checker has found, and a waiver or check: warn lets pass.
// It warns of how many cases that takes away from Go.
func skipKnownFaults(ctx context.Context, pass *emit.Pass, books []*casebook.Book, findings report.List) error {
	for _, book := range books {
		addFaults(book, findings)
	}
	faulty := slices.DeleteFunc(slices.Clone(books), func(b *casebook.Book) bool { return !b.HasFaults() })
	if len(faulty) == 0 {
		return nil
	}
	decoders, err := pass.Probe(ctx)
	if err != nil {
		return err
	}
	defer decoders.Close()
	for _, book := range faulty {
		kind := book.Kind()
		skipped, admitted, err := book.SkipRoundTrips(throughGo(ctx, decoders, kind))
		if err != nil {
			return err
		}
		if skipped > 0 {
			pass.Problems.Warnf(kind.Pos(), "%s %s has Raw on %d of its %s: a known fault keeps them from the trip "+
				"through Go", kind.Name, kind.Version, skipped, text.Count(admitted, "admitted case"))
		}
	}
	return nil
}

func addFaults(book *casebook.Book, findings report.List) {
	kind := book.Kind()
	for _, f := range findings {
		failsInGo := f.Severity == report.Error && (f.Rule == poison.Rule.Name || f.Rule == roundtrip.Rule.Name)
		if failsInGo && f.Group == kind.Group && f.Kind == kind.Name && f.Version == kind.Version {
			book.AddFault(model.ParsePath(f.Path), f.Object)
		}
	}
}

func throughGo(ctx context.Context, decoders *probe.Probe, kind *model.Kind) casebook.ThroughGo {
	return func(object request.Object) (request.Object, error) {
		input, err := json.Marshal(object)
		if err != nil {
			return nil, err
		}
		result, err := decoders.Decode(ctx, probe.KindSymbol(kind), input)
		var written request.Object
		// Where Go fails, it has written nothing, or nothing that a server could read.
		readable := json.Unmarshal(result.Encoded, &written) == nil
		if !readable {
			written = nil
		}
		return written, err
	}
}
